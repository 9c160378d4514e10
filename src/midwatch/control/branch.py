"""The goal's branch: creating it, moving it, and noticing when someone else has."""

from pathlib import Path

from midwatch.control.checking import pin
from midwatch.control.controller import Controller
from midwatch.control.judging import judge_outside_commits
from midwatch.control.routines import next_tick
from midwatch.core.commit_messages import TASK_TRAILER
from midwatch.core.ids import goal_of
from midwatch.core.records import Goal, Outside
from midwatch.core.text import some
from midwatch.core.verdicts import Ruling
from midwatch.errors import Obstacle
from midwatch.git.following import fast_forward
from midwatch.git.repository import Branch, Repository
from midwatch.lifecycle import tasks
from midwatch.system import crash
from midwatch.system.crash import Step
from midwatch.wording.findings import reason


async def follow_branch(controller: Controller) -> Branch:
    """The branch, once the store agrees with git on its head and that head is checked."""
    call, repository, store = controller.routines.call, controller.repository, controller.store
    while True:
        goal = controller.goal
        await pin(controller, goal.head)
        branch = await call(repository.branch, goal.branch)
        if branch is None and controller.goal.head == goal.head:
            await move_branch(controller, goal.head, "", Step.CREATE_BRANCH)
            return Branch(goal.head, "")
        if branch and branch.commit == goal.head:
            return branch
        if branch is None or controller.goal.head != goal.head:
            continue
        if store.candidates.any_landing(goal.id) or store.drops.is_moving(goal.id):
            await next_tick()  # the move is probably Midwatch's own, and about to be recorded
            continue
        moved = f"Someone moved {goal.branch} from {goal.head[:8]} to {branch.commit[:12]}"
        subject = f"{goal.head[:8]} {branch.commit[:12]}"
        await pin(controller, branch.commit)
        lost = await call(_lost_tasks, repository, goal, branch.commit)
        if lost and _answer(controller, f"lost {subject}") != "drop":
            await _put_back(controller, branch, moved, lost, f"lost {subject}")
            continue
        verdict = await judge_outside_commits(controller, goal.head, branch.commit)
        held = verdict.ruling is Ruling.HELD
        if not (verdict.ruling.may_land or (held and _answer(controller, subject) == "approve")):
            raise Obstacle(
                f"{moved}, and nothing can build on that: {reason(verdict)}. Fix it there, or "
                f"put it back with `git branch -f {goal.branch} {goal.head[:12]}`.",
                retry_after=5,
                choices=["approve" if held else "retry"],
                subject=subject,
            )
        if await call(repository.contains, branch.commit, goal.head):
            outside = [*goal.outside, Outside(goal.head, branch.commit)]
        else:  # after a rewrite, nothing tells who made which commit
            outside = [Outside(goal.start, branch.commit)]
        if controller.goal.head != goal.head:
            continue
        with store.transaction(Step.FOLLOW_BRANCH):
            store.goals.update(goal, head=branch.commit, outside=outside)
            store.log(goal.id, "notice", f"{moved}; work goes on from there")
            for task in filter(None, map(store.tasks.find, lost)):
                tasks.lose_work(store, task)


def _lost_tasks(repository: Repository, goal: Goal, tip: str) -> list[str]:
    """Those that landed, and that `tip` has neither as they were, nor amended, nor squashed."""
    if not repository.adds_to(tip, goal.head):
        return []
    left = set(repository.named_in_trailers(TASK_TRAILER, tip, goal.head))
    gone = repository.named_in_trailers(TASK_TRAILER, goal.head, tip)
    return [id for id in dict.fromkeys(gone) if goal_of(id) == goal.id and id not in left]


def _answer(controller: Controller, subject: str) -> str | None:
    question = controller.store.questions.answer_on(controller.goal_id, subject)
    return question.answer if question else None


async def _put_back(
    controller: Controller, branch: Branch, moved: str, lost: list[str], subject: str
) -> None:
    """If the operator says so. Where the branch was stays pinned."""
    goal = controller.goal
    if _answer(controller, subject) != "restore":
        raise Obstacle(
            f"{moved}, which lacks the work of {some(lost)}. Answer restore to put the branch "
            "back, or drop to go on without that work.",
            retry_after=5,
            choices=["restore", "drop"],
            subject=subject,
        )
    if branch.checked_out_at:
        about = Path(branch.checked_out_at), goal.branch, branch.commit, goal.head
        await controller.routines.call(fast_forward, *about)
    await move_branch(controller, goal.head, branch.commit, Step.MOVE_BRANCH)


async def move_branch(controller: Controller, new: str, old: str, step: Step) -> None:
    goal = controller.goal
    intent = controller.home.goal(goal.id) / "branch.intent"
    with crash.around(step):
        await controller.routines.call(
            controller.repository.move, f"refs/heads/{goal.branch}", new, old, intent
        )
    controller.moved_in_tick = controller.ticks

"""The goal's branch: creating it, moving it, and noticing when someone else has."""

from midwatch.control.controller import Controller
from midwatch.control.judging import judge_outside_commits
from midwatch.control.routines import next_tick
from midwatch.core.records import Outside
from midwatch.core.verdicts import Ruling
from midwatch.errors import Obstacle
from midwatch.git.repository import Branch
from midwatch.system import crash
from midwatch.system.crash import Step
from midwatch.wording.findings import reason


async def follow_branch(controller: Controller) -> Branch:
    """The branch, once the store agrees with git on its head and that head is checked."""
    call, repository, store = controller.routines.call, controller.repository, controller.store
    while True:
        goal = controller.goal
        branch = await call(repository.branch, goal.branch)
        if branch is None and controller.goal.head == goal.head:
            await move_branch(controller, goal.head, "", Step.CREATE_BRANCH)
            return Branch(goal.head, "")
        if branch and branch.commit == goal.head:
            return branch
        if branch is None or controller.goal.head != goal.head:
            continue
        if store.candidates.any_landing(goal.id):
            await next_tick()  # the move is probably Midwatch's own, and about to be recorded
            continue
        moved = f"Someone moved {goal.branch} from {goal.head[:8]} to {branch.commit[:12]}"
        verdict = await judge_outside_commits(controller, goal.head, branch.commit)
        subject = f"{goal.head[:8]} {branch.commit[:12]}"
        held = verdict.ruling is Ruling.HELD

        if not (
            verdict.ruling.may_land or (held and store.questions.is_approved(goal.id, subject))
        ):
            raise Obstacle(
                f"{moved}, and nothing can build on that: {reason(verdict)}. Fix it there, or "
                f"put it back with `git branch -f {goal.branch} {goal.head[:12]}`.",
                retry_after=5,
                choice="approve" if held else "retry",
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


async def move_branch(controller: Controller, new: str, old: str, step: Step) -> None:
    goal = controller.goal
    intent = controller.home.goal(goal.id) / "branch.intent"
    with crash.around(step):
        await controller.routines.call(
            controller.repository.move, f"refs/heads/{goal.branch}", new, old, intent
        )
    controller.moved_in_tick = controller.ticks

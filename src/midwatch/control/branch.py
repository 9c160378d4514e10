"""The goal's branch: creating it, moving it, and noticing when someone else has."""

from midwatch.control.checking import revision
from midwatch.control.context import Context
from midwatch.control.judging import Case, judge
from midwatch.control.routines import next_tick
from midwatch.core.verdicts import Ruling
from midwatch.errors import Obstacle
from midwatch.git.repository import Branch
from midwatch.system import crash
from midwatch.system.crash import Step


async def follow_branch(context: Context) -> Branch:
    """The branch, once the store agrees with git on its head and that head is checked."""
    call, repository, store = context.routines.call, context.repository, context.store
    while True:
        goal = context.goal
        branch = await call(repository.branch, goal.branch)
        if branch is None and context.goal.head == goal.head:
            await move_branch(context, goal.head, "", Step.CREATE_BRANCH)
            return Branch(goal.head, "")
        if branch and branch.commit == goal.head:
            return branch
        if branch is None or context.goal.head != goal.head:
            continue
        if store.candidates.count("goal = ? AND state = 'landing'", goal.id):
            await next_tick()  # the move is probably Midwatch's own, and about to be recorded
            continue
        moved = f"Someone moved {goal.branch} from {goal.head[:8]} to {branch.commit[:12]}"
        case = Case(await revision(context, branch.commit), await revision(context, goal.head))
        verdict = await judge(context, case)
        held = verdict.ruling is Ruling.HELD
        approval = "goal = ? AND topic = 'obstacle' AND answer = 'approve' AND instr(text, ?) = 1"
        if not (
            verdict.ruling.may_land or (held and store.questions.count(approval, goal.id, moved))
        ):
            raise Obstacle(
                f"{moved}, and nothing can build on that: {verdict.reason}. Mend it there, or "
                f"put it back with `git branch -f {goal.branch} {goal.head[:12]}`.",
                retry_after=5,
                choice="approve" if held else "retry",
            )
        if context.goal.head != goal.head:
            continue
        with store.transaction(Step.FOLLOW_BRANCH):
            store.goals.update(goal, head=branch.commit)
            store.log(goal.id, "notice", f"{moved}; work goes on from there")


async def move_branch(context: Context, new: str, old: str, step: Step) -> None:
    goal = context.goal
    intent = context.home.goal(goal.id) / "branch.intent"
    with crash.around(step):
        await context.routines.call(
            context.repository.move, f"refs/heads/{goal.branch}", new, old, intent
        )
    context.moved_in_tick = context.ticks

"""`drop`: asking the goal's controller to take tasks off the branch, and waiting for its answer."""

import time
from collections.abc import Sequence

from msgspec import Struct

from midwatch.core.findings import Kind
from midwatch.core.records import Drop, Goal, Task
from midwatch.core.states import DropState, GoalState
from midwatch.core.text import clip, some
from midwatch.errors import InputError, MidwatchError
from midwatch.lifecycle.dropping import ref_of
from midwatch.operations import staleness
from midwatch.operations.context import Context
from midwatch.operations.starting.drive import catch_up
from midwatch.operations.upkeep.tidying import remove_worktrees
from midwatch.system.locks import locked
from midwatch.wording import findings


class Dropped(Struct, frozen=True):
    goal: str
    tasks: list[str]
    dropped: bool  # now or earlier; otherwise nothing has changed
    message: str
    head: str  # of the branch, now
    exit_code: int
    reverted: bool = False  # the history was kept, and a revert added
    needed_by: list[str] = []  # later tasks, or commits that are no task's
    output: str = ""  # of the checks that failed, or the conflicts


def drop(context: Context, ids: Sequence[str], versions: Sequence[str] = ()) -> Dropped:
    """`versions` has one for each id, or none."""
    tasks = _tasks(context, ids)
    if len(versions) not in (0, len(ids)):
        raise InputError("Give one version for each task, or none.", field="versions")
    seen = {context.subject(id).id: version for id, version in zip(ids, versions, strict=False)}
    goal = tasks[0].goal
    earlier = context.store.drops.open(goal)
    if earlier:  # its command may have been killed
        _see_through(context, earlier)
    wish = request(context, [task.id for task in tasks], seen)
    if wish is None and earlier and earlier.tasks == [task.id for task in tasks]:
        wish = earlier
    if wish is None:
        names, head = [task.id for task in tasks], context.store.goals.get(goal).head
        return Dropped(goal, names, True, f"Already dropped: {some(names)}.", head, 0)
    wish = _see_through(context, wish)
    return _outcome(context.store.goals.get(goal), wish)


def request(
    context: Context, ids: Sequence[str], versions: dict[str, str] | None = None
) -> Drop | None:
    """Store the wish. None if all of them are dropped already."""
    store, id = context.store, context.store.tasks.get(ids[0]).goal
    context.refuse_inside_turn()
    folder = context.home.goal(id)
    with locked(folder / "merge.lock"), locked(folder / "pr.lock"), context.changing(id):
        if store.goals.get(id).state is GoalState.ARCHIVED:
            raise InputError(f"{id} is archived, so its branch is left alone. Use git.")
        if other := store.drops.open(id):
            raise InputError(f"{some(other.tasks)} is being dropped. Try again after that.")
        tasks = [task for task in map(store.tasks.get, ids) if task.landings or not task.dropped]
        for task in tasks:
            staleness.require(store, task, (versions or {}).get(task.id))
            _need_landed(task)
        wish = Drop(id=store.drops.next_id(id), goal=id, tasks=[task.id for task in tasks])
        return store.drops.insert(wish) if tasks else None


def _tasks(context: Context, ids: Sequence[str]) -> list[Task]:
    tasks = {}
    for subject in map(context.subject, ids):
        if not isinstance(subject, Task) or subject.number < 1:
            raise InputError(f"{subject.id} is not a task. Name one, such as t1.")
        tasks[subject.id] = subject
    if len({task.goal for task in tasks.values()}) != 1:
        raise InputError("Name one or more tasks of one goal.")
    return sorted(tasks.values(), key=lambda task: task.number)


def _need_landed(task: Task) -> None:
    if not task.landings:
        how = f" To stop it, use `midwatch cancel {task.id}`." if task.state.open else ""
        raise InputError(f"{task.id} has landed nothing, so there is nothing to drop.{how}")
    if task.state.open:
        raise InputError(f"{task.id} is not finished. First run `midwatch cancel {task.id}`.")


def _see_through(context: Context, wish: Drop) -> Drop:
    store = context.store

    def is_over() -> bool:
        return not store.drops.get(wish.id).state.open

    while not is_over():
        if context.has_controller(wish.goal):
            time.sleep(0.05)
            continue
        catch_up(context, wish.goal, until=is_over)
        if not (is_over() or context.has_controller(wish.goal)):
            raise MidwatchError(
                f"The drop of {some(wish.tasks)} is held up, and `midwatch status {wish.goal}` "
                "says by what. Then run this again."
            )
    if (goal := store.goals.get(wish.goal)).best:
        catch_up(context, goal.id)  # which measures what remains
    if not (goal.state.open or context.has_controller(goal.id) or store.jobs.of(goal.id)):
        remove_worktrees(context.home, goal)
    return store.drops.get(wish.id)


def _outcome(goal: Goal, wish: Drop) -> Dropped:
    names, about = some(wish.tasks), (goal.id, wish.tasks)
    if wish.state is DropState.DONE and wish.rewrite:
        how = f"Took {names} off {goal.branch}."
        if reverts := wish.rewrite.reverts:
            how = f"Reverted {names} on {goal.branch}, as {wish.rewrite.new[:8]}."
            is_followed = goal.pull and goal.state.open
            how += "" if is_followed else " Merge or push again to pass that on."
        how += " That closes no pull request." if goal.flags.pr_each else ""
        checked = " What remains was checked." if goal.settings.checks else ""
        kept = f" The work is kept in {some([ref_of(id) for id in wish.tasks])}."
        return Dropped(*about, True, how + checked + kept, goal.head, 0, reverts)
    if wish.fault or wish.verdict is None:
        return Dropped(*about, False, f"Nothing was dropped. {wish.fault}", goal.head, 1)
    verdict, needy = wish.verdict, wish.needed_by
    why = "later work conflicts" if verdict.find(Kind.MERGE_CONFLICT) else findings.reason(verdict)
    message = f"Nothing was dropped: without {names}, {why}."
    if not needy:
        message += " No later task is the cause."
    else:
        message += f" It is needed by {', '.join(needy)}."
        if all(each.startswith(f"{goal.id}/") for each in needy):
            message += f" To drop them too: midwatch drop {' '.join([*wish.tasks, *needy])}"
    output = clip(findings.evidence_text(verdict.findings), 6_000)
    return Dropped(*about, False, message, goal.head, 1, False, needy, output)

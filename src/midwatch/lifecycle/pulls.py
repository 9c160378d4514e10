"""What a pull request's fate changes, and whose move it is."""

from midwatch.core.notifications import NotificationKind
from midwatch.core.records import Goal, Task
from midwatch.core.states import GoalState
from midwatch.lifecycle import closing, goals, tasks
from midwatch.notify import queue
from midwatch.store.store import Store

_LOOKAHEAD = 200


def merged(store: Store, goal: Goal, into: str, commit: str) -> None:
    """`commit` is the pull request's last, which may be somebody else's."""
    head = commit if commit == goal.head else goal.pushed_head or goal.head
    store.goals.update(goal, merged_head=head, merged_into=into, pull=None)
    store.log(goal.id, "merged", f"its pull request is merged into {into}")
    if not goal.is_standing:
        for task in store.tasks.open(goal.id):
            if task.number > 0:
                tasks.cancel(store, task, quietly=True)
        lacks = "" if head == goal.head else f", but not the latest of {goal.branch}"
        finish(store, goal, f"done: its pull request is merged{lacks}")


def closed(store: Store, goal: Goal) -> None:
    store.goals.update(goal, pull=None, pushed_head="")
    goals.cancel(store, goal, "its pull request was closed")
    _tell(store, goal, "its pull request was closed")


def finish(store: Store, goal: Goal, why: str, *, met: bool = True) -> None:
    """End a goal that has lingered."""
    for duty in store.tasks.open_duties(goal.id):
        tasks.stand_down(store, duty)
    goals.close(store, goal, GoalState.DONE if met else GoalState.CANCELLED, why)
    _tell(store, goal, why)


def _tell(store: Store, goal: Goal, why: str) -> None:
    if goal.parent:
        store.log(goal.parent_task, "notice", f"{goal.id}: {why}")
    else:
        queue.add(store, goal, NotificationKind.END, str(store.goals.get(goal.id).closed_at))


def next_to_carry(store: Store, goal: Goal) -> Task | None:
    """With --pr-each: the task whose turn it is to get its pull request.

    They go one at a time, since a later one may turn out to need an earlier one's branch.
    """
    if not (waiting := store.tasks.to_carry(goal.id, _LOOKAHEAD)):
        return None
    unopened = [child for child in store.goals.open_children(goal.id) if not child.pushed_head]
    if any(not (child.paused or store.questions.awaited(child.id)) for child in unopened):
        return None
    stuck = {child.parent_task for child in unopened}
    for task in waiting:
        if stuck.isdisjoint([task.id, *(each.id for each in store.tasks.comes_after(task.id))]):
            return task
        stuck.add(task.id)
    return None


def awaits_forge(store: Store, goal: Goal) -> bool:
    """Whether something will happen to it without the operator, for its pull requests' sake."""
    if goal.placing:
        return True
    if not goal.has_pulls or store.questions.awaited(goal.id):
        return False
    if goal.flags.pr_each and next_to_carry(store, goal):
        return True
    has_children = goal.flags.pr_each and store.goals.open_children(goal.id)
    return closing.is_idle(store, goal) and not has_children

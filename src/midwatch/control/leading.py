"""Waking the leader when it has something to decide."""

from midwatch.control.controller import Controller
from midwatch.core.ids import leader_of
from midwatch.core.records import Goal, Task
from midwatch.core.states import TaskState
from midwatch.lifecycle import inbox
from midwatch.lifecycle.leading import is_stuck
from midwatch.store.store import Store
from midwatch.system.crash import Step

_NOTHING_LEFT = (
    "No task is left that can run. If the goal is met, finish. Otherwise add what is missing, "
    "deal with the tasks that are stuck, or ask the operator."
)


def lead(controller: Controller) -> None:
    """However many messages have come, they make one wake."""
    if _is_needed(store := controller.store, controller.goal):
        with store.transaction(Step.WAKE_LEADER):
            if leader := _is_needed(store, controller.goal):
                if not store.messages.unclaimed(leader.id):
                    inbox.add(store, leader.id, _NOTHING_LEFT)
                store.tasks.update(leader, state=TaskState.READY)
                store.goals.update(controller.goal, finishing=False)


def _is_needed(store: Store, goal: Goal) -> Task | None:
    leader = store.tasks.find(leader_of(goal.id)) if goal.settings.leader else None
    if leader is None or not goal.state.open or leader.state.open:
        return None
    if store.turns.unsettled_of_task(leader.id):
        return None
    unplanned = leader.landings == 0  # no task starts before its first plan, not even a ready one
    due = unplanned or store.messages.unclaimed(leader.id) or is_stuck(store, goal)
    return leader if due else None

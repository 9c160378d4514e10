"""Closing a goal that has no open task left. That takes a passing branch, and no agent's word."""

from midwatch.core.ids import leader_of
from midwatch.core.notifications import NotificationKind
from midwatch.core.records import Goal
from midwatch.core.states import GoalState, TaskState
from midwatch.core.verdicts import Verdict
from midwatch.lifecycle import adding, experiments, goals
from midwatch.notify import queue
from midwatch.store.store import Store
from midwatch.wording import findings


def is_due(store: Store, goal: Goal) -> bool:
    if goal.state is not GoalState.ACTIVE or store.tasks.any_open(goal.id):
        return False
    if goals.is_at_work(store, goal.id) or (goal.lingers and goal.idle_at == goal.head):
        return False
    if experiments.goes_on(goal):
        return False
    if goal.settings.leader:
        return goal.finishing and not store.messages.any_unread(leader_of(goal.id))
    return True


def is_idle(store: Store, goal: Goal) -> bool:
    """It lingers, with no task open and a branch that has passed."""
    is_active = goal.state is GoalState.ACTIVE and goal.idle_at == goal.head
    is_active = is_active and not experiments.goes_on(goal)
    return is_active and not (store.tasks.any_open(goal.id) or goals.is_at_work(store, goal.id))


def close(store: Store, goal: Goal, verdict: Verdict | None) -> None:
    """`verdict` is on the branch's head, and is None if every task was cancelled."""
    source = f"make {goal.head} pass"
    earlier = store.tasks.by_source(goal.id, source)
    is_given_up = goal.is_standing and earlier
    if goal.lingers and (verdict is None or verdict.ruling.may_land or is_given_up):
        store.goals.update(goal, idle_at=goal.head)
    elif verdict is None:
        goals.close(store, goal, GoalState.CANCELLED, "every task was cancelled")
    elif verdict.ruling.may_land:
        why = experiments.outcome(goal) if goal.settings.objective else findings.reason(verdict)
        goals.close(store, goal, GoalState.DONE, f"done: {why}")
    elif earlier and earlier.state is TaskState.CANCELLED:
        why = f"{findings.reason(verdict)}, and the task to fix that was cancelled"
        goals.close(store, goal, GoalState.CANCELLED, why)
    else:
        if earlier:
            store.tasks.update(earlier, source=None)
        store.goals.update(goal, finishing=False)
        details = f"Every other task is closed, but on the branch {findings.reason(verdict)}."
        task = adding.add(store, goal, adding.NewTask("Make the checks pass", details, source))
        store.tasks.update(task, feedback=findings.evidence_text(verdict.findings))
        store.log(task.id, "added", f"added: {details}")
    if closed_at := store.goals.get(goal.id).closed_at:
        queue.add(store, goal, NotificationKind.END, str(closed_at))

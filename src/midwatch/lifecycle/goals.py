"""Starting, closing and reopening a goal."""

from midwatch.core.jobs import Stop
from midwatch.core.records import Goal
from midwatch.core.states import GoalState, TaskState
from midwatch.errors import InputError
from midwatch.lifecycle import jobs, questions
from midwatch.store.store import Store


def start(store: Store, goal: Goal) -> None:
    """Approve a draft."""
    if goal.state is not GoalState.DRAFT:
        raise InputError(f"{goal.id} is {goal.state}, not a draft. Use `midwatch run`.")
    store.goals.update(goal, state=GoalState.ACTIVE, unapproved=False)
    store.log(goal.id, "notice", "the plan is approved")


def reopen(store: Store, goal: Goal) -> None:
    if goal.state is GoalState.ARCHIVED:
        raise InputError(f"{goal.id} is archived. Start a new goal with `midwatch run`.")
    store.goals.update(goal, finishing=False)
    if not goal.state.open:
        state = GoalState.DRAFT if goal.unapproved else GoalState.ACTIVE
        store.goals.update(goal, state=state, closed_at=None, met=False)
        store.log(goal.id, "reopened", "reopened")


def close(store: Store, goal: Goal, state: GoalState, why: str) -> None:
    met = goal.met or state is GoalState.DONE
    store.goals.update(goal, state=state, closed_at=store.now(), paused=False, met=met)
    for question in store.questions.open(goal.id):
        questions.withdraw(store, goal.id, question.key)
    store.log(goal.id, state, why)


def cancel(store: Store, goal: Goal, why: str = "cancelled") -> None:
    close(store, goal, GoalState.CANCELLED, why)
    for child in store.goals.open_children(goal.id):
        cancel(store, child)
    jobs.request_stop(store, goal.id, Stop.OPERATOR)
    for task in store.tasks.open(goal.id):
        store.tasks.update(
            task,
            state=TaskState.CANCELLED,
            wake_at=None,
            note="cancelled with the goal",
            cancelled_with_goal=True,
        )


def archive(store: Store, goal: Goal) -> None:
    if is_at_work(store, goal.id) or store.jobs.of(goal.id):
        raise InputError(
            f"{goal.id} has work that is not settled. Let `midwatch run` finish it, or "
            f"`midwatch cancel {goal.id}` first."
        )
    close(store, goal, GoalState.ARCHIVED, "archived")


def is_at_work(store: Store, goal: str) -> bool:
    return bool(
        store.turns.any_unsettled(goal) or store.candidates.any_open(goal) or store.drops.open(goal)
    )

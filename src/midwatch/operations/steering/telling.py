"""Messages from the operator: for the next turn, into the running one, or instead of it."""

import time
from enum import Enum, auto

from msgspec.structs import replace

from midwatch.agents import DRIVERS
from midwatch.core.ids import goal_of, leader_of, notes_of
from midwatch.core.jobs import Steer, Stop
from midwatch.core.observations import Delivered
from midwatch.core.records import Delivery, Goal, Message, Task
from midwatch.core.states import DeliveryState, Phase, TaskState
from midwatch.errors import InputError
from midwatch.executor.local import LocalExecutor
from midwatch.lifecycle import goals, inbox, jobs
from midwatch.operations.context import Context
from midwatch.operations.starting.drive import catch_up
from midwatch.operations.steering.commands import Change, changed, goal_or_task, typed
from midwatch.store.store import Store

_RECEIPT_WAIT = 5


class When(Enum):
    NEXT_TURN = auto()
    NOW = auto()
    INTERRUPT = auto()


def tell(context: Context, id: str | None, words: str, when: When = When.NEXT_TURN) -> Change:
    store, subject = context.store, goal_or_task(context, id)
    goal = store.goals.get(goal_of(subject.id))
    said, delivery = f"The operator says: {typed(goal, words, 'message')}", None
    with context.changing(goal.id):
        goal = store.goals.get(goal.id)
        task = _recipient(store, goal) if isinstance(subject, Goal) else store.tasks.get(subject.id)
        if "cancelled" in (goal.state, task and task.number > 0 and task.state):
            raise InputError(
                f"{subject.id} is cancelled, so nothing was sent. `midwatch retry` brings it back."
            )
        if task is None:
            outcome = _note(store, goal, said, when)
        else:
            goals.reopen(store, goal)
            message = inbox.add(store, task.id, said)
            store.log(task.id, "told", said)
            outcome, delivery = _send(store, task, message, when)
    if delivery:
        outcome = _receipt(context, delivery, said)
    elif when is When.INTERRUPT:
        catch_up(context, goal.id, winding_down=True)
    return changed(context, task or goal, outcome)


def _recipient(store: Store, goal: Goal) -> Task | None:
    if goal.settings.leader:
        return store.tasks.get(leader_of(goal.id))
    only = store.tasks.of(goal.id, limit=2)
    return only[0] if len(only) == 1 else None


def _note(store: Store, goal: Goal, said: str, when: When) -> str:
    if when is not When.NEXT_TURN or not goal.state.open:
        raise InputError(
            f"{goal.id} has no leader. Name a task, such as {goal.id}/t1, or use `midwatch add`."
        )
    inbox.add(store, notes_of(goal.id), said)
    store.log(goal.id, "told", said)
    return f"{goal.id} has no leader, so every later brief will carry this."


def _send(store: Store, task: Task, message: Message, when: When) -> tuple[str, Delivery | None]:
    queued = f"Queued for the next turn of {task.id}."
    if task.state is TaskState.DONE:
        store.tasks.update(task, state=TaskState.READY, note="reopened by a message")
        return f"{task.id} was done, and reopens for this.", None
    if task.state is TaskState.PARKED:
        return f"{queued} It is parked until `midwatch retry {task.id}`.", None
    running = [
        t for t in store.turns.unsettled_of_task(task.id) if not t.phase.reached(Phase.REPORTED)
    ]
    if when is When.NEXT_TURN:
        return queued, None
    if not running or running[0].launch.attached:
        why = "The operator holds the session." if running else "No turn is running."
        return f"{why} {queued}", None
    if when is When.INTERRUPT:
        jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
        return f"Stopping {running[0].id}. Its work is kept, and the next turn gets this.", None
    agent = running[0].launch.agent
    if running[0].lane or not DRIVERS[agent.kind].steers:
        who = "Lanes" if running[0].lane else f"The agent {agent.name}"
        return f"{who} cannot be steered within a turn; --interrupt stops it. {queued}", None
    return "", inbox.steer(store, message, running[0])


def _receipt(context: Context, delivery: Delivery, said: str) -> str:
    """Only the agent's own receipt counts as delivered."""
    turn, executor = context.store.turns.get(delivery.turn), LocalExecutor(context.home)
    executor.send(turn.job, Steer(delivery.id, said))  # so may a controller; it is taken once
    deadline, offset, in_time = time.monotonic() + _RECEIPT_WAIT, turn.offset, True
    while delivery.state is DeliveryState.SUBMITTING and in_time:
        time.sleep(0.05)
        in_time = time.monotonic() < deadline
        delivery = context.store.deliveries.get(delivery.id)
        for seen in executor.read(turn.job, offset):  # without a controller, the store lags
            offset = seen.offset
            if isinstance(seen.fact, Delivered) and seen.fact.delivery == delivery.id:
                delivery = replace(delivery, state=seen.fact.state, reason=seen.fact.reason)
    if delivery.state is DeliveryState.ACCEPTED:
        return f"{turn.launch.agent.name} has taken it, in {turn.id}."
    if delivery.state is DeliveryState.SUBMITTING:
        return (
            f"Sent to {turn.id}, with no receipt yet: an agent reads it after its current step. "
            f"`midwatch show {turn.id}` will tell."
        )
    return f"{turn.id} did not confirm it ({delivery.reason}). The next turn gets it."

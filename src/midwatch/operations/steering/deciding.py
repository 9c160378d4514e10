"""A decision on an item of a review. It holds for the item as it was shown, or is refused."""

from msgspec import Struct

from midwatch.errors import InputError
from midwatch.operations.context import Context
from midwatch.operations.handover import offers
from midwatch.operations.reading.review import Action, Item
from midwatch.operations.reading.status import task_statuses
from midwatch.operations.steering import commands, dropping


class Outcome(Struct, frozen=True):
    applied: bool
    message: str
    output: str = ""  # of the checks that refused a drop


def decide(context: Context, item: Item, action: Action, text: str = "") -> Outcome:
    """`text` is the answer, or the remark with which it is sent back."""
    if action is Action.KEEP:
        return _keep(context, item)
    _refuse_if_changed(context, item)
    match action:
        case Action.DROP:
            dropped = dropping.drop(context, [item.id])
            return Outcome(dropped.dropped, dropped.message, dropped.output)
        case Action.APPROVE:
            commands.answer(context, item.id, "approve")
            return Outcome(True, f"Approved {item.id}.")
        case Action.ANSWER:
            change = commands.answer(context, item.id, text)
        case Action.SEND_BACK if item.question:
            commands.answer(context, item.id, f"reject: {text}")
            return Outcome(True, f"Sent {item.question.task} back.")
        case Action.SEND_BACK:
            assert item.task
            change = commands.retry(context, item.id, because=text)
            with context.changing(change.goal):
                context.store.tasks.update(context.store.tasks.get(item.id), seen=item.task.turns)
        case Action.RETRY:
            change = commands.retry(context, item.id)
        case Action.CANCEL:
            change = commands.cancel(context, item.id)
    return Outcome(True, change.message)


def _keep(context: Context, item: Item) -> Outcome:
    store = context.store
    with context.changing(store.tasks.get(item.id).goal):
        _refuse_if_changed(context, item)
        task = store.tasks.get(item.id)
        store.tasks.update(task, seen=task.turns)
        offers.approve_flags(store, item.unapproved)
    return Outcome(True, f"Kept {item.id}{', and approved its flags' if item.unapproved else ''}.")


def _refuse_if_changed(context: Context, item: Item) -> None:
    """A drop of another task rewrites this one's commits, so only their number is compared."""
    store, shown = context.store, item.task
    if item.question or shown is None:  # a question takes only one answer anyway
        return
    task = store.tasks.get(shown.id)
    [now] = task_statuses(store, task.goal, [task])
    if (now.state, now.turns, len(now.commits)) != (shown.state, shown.turns, len(shown.commits)):
        raise InputError(f"{task.id} has changed since it was shown. Read it again, then decide.")

"""A decision on an item of a review. It holds for the item as it was shown, or is refused."""

from msgspec import Struct

from midwatch.operations.context import Context
from midwatch.operations.reading.review import Action, Item
from midwatch.operations.steering import commands, dropping, noting


class Outcome(Struct, frozen=True):
    applied: bool
    message: str
    output: str = ""  # of the checks that refused a drop


def decide(context: Context, item: Item, action: Action, text: str = "") -> Outcome:
    """`text` is the answer, or the remark with which it is sent back."""
    if item.note:
        act = noting.keep_note if action is Action.KEEP else noting.drop_note
        return Outcome(True, act(context, item.id).message)
    version = item.task.version if item.task and not item.question else None
    match action:
        case Action.KEEP:
            commands.keep(context, item.id, version, item.unapproved)
            approved = ", and approved its flags" if item.unapproved else ""
            return Outcome(True, f"Kept {item.id}{approved}.")
        case Action.DROP:
            dropped = dropping.drop(context, [item.id], [version] if version else [])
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
            change = commands.retry(context, item.id, because=text, version=version)
            with context.changing(change.goal):
                context.store.tasks.update(context.store.tasks.get(item.id), seen=item.task.turns)
        case Action.RETRY:
            change = commands.retry(context, item.id, version=version)
        case Action.CANCEL:
            change = commands.cancel(context, item.id, version=version)
    return Outcome(True, change.message)

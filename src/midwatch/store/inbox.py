"""An inbox holds messages until a turn has carried them. Call these inside a transaction."""

from midwatch.core.records import Message
from midwatch.store.store import Store


def post(store: Store, inbox: str, key: str, text: str) -> None:
    if store.messages.find(key) is None:
        store.messages.insert(Message(id=key, inbox=inbox, text=text, created_at=store.now()))


def messages(store: Store, inbox: str) -> list[Message]:
    return store.messages.where("inbox = ? ORDER BY rowid", inbox)


def has_unread(store: Store, inbox: str) -> bool:
    return store.messages.count("inbox = ? AND NOT consumed", inbox) > 0


def claim(store: Store, inbox: str, turn: str) -> None:
    for message in store.messages.where("inbox = ? AND turn IS NULL", inbox):
        store.messages.update(message, turn=turn)


def settle(store: Store, inbox: str, turn: str, *, arrived: bool) -> None:
    """Consume the batch that the turn carried, or release it for the next one."""
    for message in store.messages.where("inbox = ? AND turn = ?", inbox, turn):
        store.messages.update(message, consumed=arrived, turn=turn if arrived else None)

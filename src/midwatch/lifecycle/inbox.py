"""An inbox holds messages until a turn has carried them. Call these inside a transaction.

The unclaimed messages are the pending batch. A claim freezes them as one turn's batch.
"""

import uuid
from collections.abc import Iterator

from midwatch.core.jobs import Steer
from midwatch.core.records import Delivery, Message, Turn
from midwatch.core.states import DeliveryState
from midwatch.store.store import Store


def post(store: Store, inbox: str, key: str, text: str) -> Message:
    new = Message(id=key, inbox=inbox, text=text, created_at=store.now())
    return store.messages.find(key) or store.messages.insert(new)


def add(store: Store, inbox: str, text: str) -> Message:
    """For a message that has no key by which to tell a repeat."""
    return post(store, inbox, store.messages.next_id(inbox), text)


def claim(store: Store, turn: Turn) -> None:
    for message in store.messages.unclaimed(turn.task):
        store.messages.update(message, turn=turn.id, delivery=turn.fence.delivery)


def steer(store: Store, message: Message, turn: Turn) -> Delivery:
    """Claim one message for a turn that is running, under a delivery of its own."""
    id = str(uuid.uuid4())
    delivery = Delivery(id=id, turn=turn.id, session=turn.fence.session, prompt=False)
    store.deliveries.insert(delivery)
    store.messages.update(message, turn=turn.id, delivery=id)
    return delivery


def open_steers(store: Store, goal: str) -> Iterator[tuple[Steer, str]]:
    """Each steer without a receipt, and the key of its job."""
    for delivery in store.deliveries.open_steers(goal):
        turn = store.turns.get(delivery.turn)
        for message in store.messages.carried_by(turn.task, delivery.id):
            yield Steer(delivery.id, message.text), turn.job


def settle(store: Store, turn: Turn) -> None:
    """Consume what reached the agent, and release the rest for the next turn.

    A leader acts only through its result, so without one it has not dealt with its messages.
    """
    dealt_with = turn.result is not None or turn.role == "worker"
    for message in store.messages.claimed_by(turn):
        state = store.deliveries.get(message.delivery or "").state
        if state is DeliveryState.ACCEPTED and dealt_with:
            store.messages.update(message, consumed=True)
        else:
            store.messages.update(message, turn=None, doubt=state is DeliveryState.UNKNOWN)

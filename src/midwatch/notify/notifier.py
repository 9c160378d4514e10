"""Sending a goal's notifications, without ever waiting for a service.

Each destination has at most one sender at a time, and its own back-off. Whatever has queued up for
it meanwhile goes as one message. The tries are stored; the pauses belong to this run.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from midwatch.core.notifications import Destination, back_off
from midwatch.core.records import Notification
from midwatch.core.secrets import Masker
from midwatch.notify import messages, queue
from midwatch.notify.sender import Sender
from midwatch.store.store import Store
from midwatch.system.crash import Step

LAST_CHANCE = 10  # seconds
_BURST, _BURST_WINDOW = 5, 300  # at most so many messages in so many seconds


@dataclass
class _Outbox:
    to: Destination
    sender: Sender | None = None
    carried: list[str] = field(default_factory=list)
    failures: int = 0  # in a row
    sent_at: list[float] = field(default_factory=list)
    not_before: float = 0


class Notifier:
    def __init__(
        self,
        store: Store,
        goal: str,
        masker: Masker,
        destinations: list[Destination],
        wake: Callable[[], None],
    ) -> None:
        self._store, self._goal, self._masker, self._wake = store, goal, masker, wake
        self._outboxes = [_Outbox(destination) for destination in destinations]

    def step(self, by: float = 0) -> bool:
        """Says whether a message is on its way, or will be by that monotonic time."""
        self._collect()
        store, busy, queued = self._store, False, self._queued()
        for box in self._outboxes:
            due = [each for each in queued if not queue.sending(each, box.to).over]
            if due and not box.sender and time.monotonic() >= box.not_before:
                note = messages.note(store, store.goals.get(self._goal), due, self._masker)
                box.sender = Sender([box.to.url], note, self._wake)
                box.carried = [each.id for each in due]
            busy |= bool(box.sender or (due and box.not_before < by))
        return busy

    def hurry(self) -> None:
        """The run is over, so what is waiting out a pause goes now."""
        for box in self._outboxes:
            box.not_before = 0

    def give_up_for_now(self) -> None:
        self.close()
        self._collect()
        self._queued()

    def close(self) -> None:
        for box in self._outboxes:
            if box.sender:
                box.sender.kill()

    def _collect(self) -> None:
        store = self._store
        for box in self._outboxes:
            if box.sender and box.sender.ended:
                [fault], box.sender, now = box.sender.result(), None, time.monotonic()
                with store.transaction(Step.RECORD_SENDING):
                    queue.record(store, box.carried, box.to, fault)
                box.failures = box.failures + 1 if fault else 0
                if fault:
                    box.not_before = now + back_off(box.failures)
                else:
                    box.sent_at = [*box.sent_at, now][-_BURST:]
                    if len(box.sent_at) == _BURST:
                        box.not_before = box.sent_at[0] + _BURST_WINDOW

    def _queued(self) -> list[Notification]:
        """Those that are still to go somewhere. The others are closed."""
        store = self._store
        if not (pending := store.notifications.pending(self._goal)):
            return []
        wanted = [
            each
            for each in messages.still_true(store, store.goals.get(self._goal), pending)
            if not all(queue.sending(each, box.to).over for box in self._outboxes)
        ]
        kept = {each.id for each in wanted}
        kept.update(id for box in self._outboxes if box.sender for id in box.carried)
        if over := [each for each in pending if each.id not in kept]:
            with store.transaction(Step.CLOSE_NOTIFICATION):
                for notification in over:
                    queue.close(store, notification)
        return wanted

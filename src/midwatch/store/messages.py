"""Queries on the messages in inboxes, and the deliveries that carry them."""

from midwatch.core.records import Delivery, Message, Turn
from midwatch.store.table import Table


class Messages(Table[Message]):
    _name, _record = "messages", Message

    def of(self, inbox: str) -> list[Message]:
        return self._where("inbox = ? ORDER BY rowid", inbox)

    def next_id(self, inbox: str) -> str:
        return f"{inbox}/m{self._count('inbox = ?', inbox) + 1}"

    def any_unread(self, inbox: str) -> bool:
        return self._any("inbox = ? AND NOT consumed", inbox)

    def unclaimed(self, inbox: str) -> list[Message]:
        return self._where("inbox = ? AND turn IS NULL", inbox)

    def claimed_by(self, turn: Turn) -> list[Message]:
        return self._where("inbox = ? AND turn = ?", turn.task, turn.id)

    def carried_by(self, inbox: str, delivery: str) -> list[Message]:
        return self._where("inbox = ? AND delivery = ? ORDER BY rowid", inbox, delivery)


class Deliveries(Table[Delivery]):
    _name, _record = "deliveries", Delivery

    def of_turn(self, turn: str) -> list[Delivery]:
        return self._where("turn = ? ORDER BY rowid", turn)

    def open_steers(self, goal: str) -> list[Delivery]:
        """The inputs to running turns that have no receipt yet."""
        every = self._where("state = 'submitting' AND prompt = 0 ORDER BY rowid")
        return [each for each in every if each.turn.startswith(f"{goal}/")]

"""Queries on drops."""

from midwatch.core.records import Drop
from midwatch.store.table import GoalTable


class Drops(GoalTable[Drop]):
    _name, _record, _json = "drops", Drop, ("tasks", "rewrite", "verdict", "needed_by")

    def open(self, goal: str) -> Drop | None:
        return self._first("goal = ? AND state IN ('checking', 'moving')", goal)

    def done(self, goal: str) -> list[Drop]:
        return self._where("goal = ? AND state = 'done' ORDER BY rowid", goal)

    def is_moving(self, goal: str) -> bool:
        return self._any("goal = ? AND state = 'moving'", goal)

    def next_id(self, goal: str) -> str:
        return f"{goal}/d{self.count_of(goal) + 1}"

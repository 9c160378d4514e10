"""Queries on what agents have learned."""

from midwatch.core.records import LearnedNote
from midwatch.store.table import GoalTable


class Notes(GoalTable[LearnedNote]):
    _name, _record = "notes", LearnedNote

    def has(self, goal: str, words: str) -> bool:
        return self._any("goal = ? AND words = ?", goal, words)

    def undropped(self, goal: str) -> list[LearnedNote]:
        """Oldest first."""
        return self._where("goal = ? AND NOT dropped ORDER BY rowid", goal)

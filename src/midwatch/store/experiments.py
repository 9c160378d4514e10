"""Queries on the experiments of goals that move a number."""

from midwatch.core.records import Experiment
from midwatch.store.table import GoalTable


class Experiments(GoalTable[Experiment]):
    _name, _record, _json = "experiments", Experiment, ("comparison",)

    def last_kept(self, goal: str) -> Experiment | None:
        return self._first("goal = ? AND kept ORDER BY rowid DESC", goal)

    def count_kept(self, goal: str) -> int:
        return self._count("goal = ? AND kept", goal)

"""Queries on the jobs that are under way."""

from midwatch.core.records import LiveJob
from midwatch.store.table import GoalTable


class Jobs(GoalTable[LiveJob]):
    _name, _record, _json = "jobs", LiveJob, ("job",)

    def of_task(self, task: str) -> list[LiveJob]:
        return self._where("task = ?", task)

    def on_nodes(self) -> list[LiveJob]:
        return self._where("node != ''")

    def worktrees(self, goal: str) -> set[str]:
        return set(self._texts("worktree", "goal = ?", goal))

    def ports(self) -> set[int]:
        """Of every goal."""
        return {port for (port,) in self._select("port", "1")}

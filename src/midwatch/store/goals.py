"""Queries on goals."""

from msgspec import json

from midwatch.core.records import Goal
from midwatch.core.usage import Usage
from midwatch.store.table import Table
from midwatch.store.turns import UNSETTLED


class Goals(Table[Goal]):
    _name, _record, _json = (
        "goals",
        Goal,
        ("flags", "settings", "usage", "outside", "baselines", "best"),
    )

    def ids(self) -> list[str]:
        return self._texts("id", "1 ORDER BY rowid")

    def unarchived_ids(self) -> list[str]:
        return self._texts("id", "state != 'archived'")

    def open(self) -> list[Goal]:
        """Newest first."""
        return self._where("closed_at IS NULL ORDER BY rowid DESC")

    def closed_ids(self) -> list[str]:
        """The latest to close first, and archived ones last."""
        return self._texts("id", "closed_at NOT NULL ORDER BY state = 'archived', closed_at DESC")

    def open_children(self, goal: str) -> list[Goal]:
        return self._where("parent = ? AND closed_at IS NULL ORDER BY rowid", goal)

    def closed_children(self, goal: str) -> list[Goal]:
        """Other than archived ones."""
        return self._where("parent = ? AND closed_at NOT NULL AND state != 'archived'", goal)

    def children(self, goal: str, limit: int = -1) -> list[Goal]:
        """Newest first."""
        return self._where("parent = ? ORDER BY rowid DESC LIMIT ?", goal, limit)

    def child_for(self, task: str) -> Goal | None:
        return self._first("parent_task = ? ORDER BY rowid DESC", task)

    def spent_by_children(self, goal: str) -> list[tuple[int, Usage]]:
        """The turns and the usage of those that have had a turn."""
        rows = self._select("turns, usage", "parent = ? AND turns > 0", goal)
        return [(turns, json.decode(usage, type=Usage)) for turns, usage in rows]

    def closed_with_loose_ends(self) -> list[str]:
        """Those with an open question, or an unmerged flag that nobody has seen. Latest first."""
        asked = "SELECT 1 FROM questions WHERE goal = goals.id AND state = 'open'"
        flagged = (
            "SELECT 1 FROM candidates c JOIN tasks t ON t.id = c.task WHERE c.goal = goals.id "
            "AND c.state = 'landed' AND c.flagged AND t.seen IS NOT t.turns"
        )
        loose = f"EXISTS ({asked}) OR merged_head != head AND EXISTS ({flagged})"
        closed = "closed_at NOT NULL AND state != 'archived'"
        return self._texts("id", f"{closed} AND ({loose}) ORDER BY closed_at DESC")

    def checkouts(self) -> list[str]:
        """One for each goal, newest first."""
        return self._texts("checkout", "1 ORDER BY rowid DESC")

    def in_repository(self, git_dir: str) -> list[Goal]:
        return self._where("git_dir = ? ORDER BY rowid", git_dir)

    def unarchived_in(self, git_dir: str) -> list[Goal]:
        return self._where("git_dir = ? AND state != 'archived' ORDER BY rowid", git_dir)

    def unfinished_in(self, git_dir: str) -> list[Goal]:
        """A cancelled goal is unfinished for as long as one of its turns is unsettled.

        So is any goal with a drop under way.
        """
        unsettled = f"EXISTS (SELECT 1 FROM turns WHERE goal = goals.id AND {UNSETTLED})"
        dropping = "SELECT goal FROM drops WHERE state IN ('checking', 'moving')"
        unfinished = f"closed_at IS NULL OR {unsettled} OR id IN ({dropping})"
        return self._where(f"git_dir = ? AND ({unfinished}) ORDER BY rowid", git_dir)

    def latest_from(self, git_dir: str, source: str) -> Goal | None:
        same = "git_dir = ? AND source = ? AND state != 'archived' ORDER BY rowid DESC"
        return self._first(same, git_dir, source)

    def piped(self, git_dir: str, objective_ends: str, limit: int) -> list[Goal]:
        """Those whose task list came on standard input, newest first."""
        piped = "git_dir = ? AND source GLOB 'input *' AND objective GLOB ? AND state != 'archived'"
        latest = f"{piped} ORDER BY rowid DESC LIMIT ?"
        return self._where(latest, git_dir, f"*{objective_ends}", limit)

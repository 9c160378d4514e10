"""Queries on candidates and the checks that judged them."""

from typing import NamedTuple

from msgspec import json

from midwatch.core.findings import Finding
from midwatch.core.records import Candidate, Check
from midwatch.core.states import CandidateState
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.store.table import AMONG, GoalTable, among

_LANDED = "goal = ? AND state = 'landed'"
_FLAGGED = f"{_LANDED} AND flagged"


class LandedCommit(NamedTuple):
    task: str
    commit: str
    flags: list[Finding]


class Judged(NamedTuple):
    task: str
    turn: str | None
    state: CandidateState
    ruling: Ruling


class Candidates(GoalTable[Candidate]):
    _name, _record = "candidates", Candidate
    _json = ("work", "approved", "remarks", "verdict", "original")

    def of_task(self, task: str) -> list[Candidate]:
        return self._where("task = ? ORDER BY rowid", task)

    def of_turn(self, task: str, turn: str | None) -> list[Candidate]:
        """Without a turn, those of `sync`."""
        return self._where("task = ? AND turn IS ? ORDER BY rowid", task, turn)

    def latest(self, task: str) -> Candidate | None:
        return self._first("task = ? ORDER BY rowid DESC", task)

    def next_id(self, task: str) -> str:
        return f"{task}/c{self._count('task = ?', task) + 1}"

    def open(self, goal: str) -> list[Candidate]:
        """In the order of the landing queue."""
        return self._where("goal = ? AND closed_at IS NULL ORDER BY created_at, rowid", goal)

    def open_of_task(self, task: str) -> list[Candidate]:
        return self._where("task = ? AND closed_at IS NULL ORDER BY rowid", task)

    def waiting_of_task(self, task: str) -> list[Candidate]:
        return [each for each in self.open_of_task(task) if each.state is CandidateState.WAITING]

    def waiting_tasks(self, goal: str) -> list[str]:
        return self._texts("DISTINCT task", "goal = ? AND state = 'waiting'", goal)

    def any_open(self, goal: str) -> bool:
        return self._any("goal = ? AND closed_at IS NULL", goal)

    def any_landing(self, goal: str) -> bool:
        return self._any("goal = ? AND state = 'landing'", goal)

    def closed_turns(self, goal: str, task: str | None = None) -> dict[str, str | None]:
        """The turn of each closed candidate of a goal or of one task, oldest first."""
        whose = "task = ?" if task else "goal = ?"
        closed = f"{whose} AND closed_at NOT NULL ORDER BY rowid"
        return dict(self._select("id, turn", closed, task or goal))

    def landed(self, goal: str) -> list[Candidate]:
        return self._where(f"{_LANDED} ORDER BY rowid", goal)

    def landed_of_task(self, task: str) -> list[Candidate]:
        return self._where("task = ? AND state = 'landed' ORDER BY rowid", task)

    def landed_commits(self, goal: str, tasks: list[str] | None = None) -> list[LandedCommit]:
        """Of the goal, or only of those of its tasks."""
        whose, value = ("goal = ?", goal) if tasks is None else (f"task {AMONG}", among(tasks))
        landed = f"{whose} AND state = 'landed' ORDER BY rowid"
        columns = 'task, "commit", iif(flagged, verdict, NULL)'
        return [
            LandedCommit(task, commit, json.decode(verdict, type=Verdict).flags if verdict else [])
            for task, commit, verdict in self._select(columns, landed, value)
        ]

    def latest_messages(self, goal: str, limit: int) -> list[str]:
        """Of the commits that have landed, newest first."""
        return self._texts("message", f"{_LANDED} ORDER BY closed_at DESC LIMIT ?", goal, limit)

    def flagged(self, goal: str) -> list[Candidate]:
        return self._where(f"{_FLAGGED} ORDER BY rowid", goal)

    def judged(self, goal: str, latest_turns: int | None = None) -> list[Judged]:
        """Those that landed or were refused, oldest first: all, or those of the latest turns."""
        condition, values = "goal = ? AND state IN ('landed', 'refused')", list[object]([goal])
        if latest_turns is not None:
            turns = "SELECT id FROM turns WHERE goal = ? ORDER BY rowid DESC LIMIT ?"
            condition, values = f"{condition} AND turn IN ({turns})", [goal, goal, latest_turns]
        columns = "task, turn, state, json_extract(verdict, '$.ruling')"
        return [
            Judged(task, turn, CandidateState(state), Ruling(ruling))
            for task, turn, state, ruling in self._select(
                columns, f"{condition} AND verdict NOT NULL ORDER BY rowid", *values
            )
        ]


class Checks(GoalTable[Check]):
    _name, _record, _json = "checks", Check, ("run",)

    def by_fingerprint(self, goal: str, fingerprint: str) -> Check | None:
        return self._first("goal = ? AND fingerprint = ?", goal, fingerprint)

    def of_tree(self, goal: str, tree: str) -> list[Check]:
        return self._where("goal = ? AND tree = ? AND run NOT NULL", goal, tree)

    def ids_with_test_results(self, goal: str) -> list[str]:
        return self._texts("id", """goal = ? AND instr(run, '"tests":{')""", goal)

"""Queries on turns, their sessions and their charges."""

from typing import NamedTuple

from msgspec import json

from midwatch.core.ids import goal_of
from midwatch.core.records import Charge, Session, Turn
from midwatch.core.results import ReviewResult, Role
from midwatch.core.secrets import Spot
from midwatch.core.usage import Usage
from midwatch.store.table import GoalTable, Table

UNSETTLED = "phase != 'settled'"  # SQLite uses the partial index only for these very words
_AGENT = "json_extract(launch, '$.agent.name')"
_USAGE = json.Decoder(Usage)


class TurnOutline(NamedTuple):
    """A turn without its brief, which makes a whole row slow to read."""

    id: str
    task: str
    role: Role
    agent: str
    created_at: float
    settled_at: float | None
    usage: Usage
    failed: bool


class TurnStart(NamedTuple):
    id: str
    at: float


class Review(NamedTuple):
    turn: str
    task: str  # the review's own id
    agent: str
    result: ReviewResult
    candidates: list[str]


class Turns(GoalTable[Turn]):
    _name, _record = "turns", Turn
    _json = (
        "confinement",
        *("fence", "launch", "reviews", "children", "usage"),
        *("result", "failure", "exit", "capture"),
    )

    def of_task(self, task: str, after: int = 0) -> list[Turn]:
        return self._where("task = ? AND number > ? ORDER BY number", task, after)

    def latest(self, task: str) -> Turn | None:
        return self._first("task = ? ORDER BY number DESC", task)

    def latest_with_result(self, task: str) -> Turn | None:
        return self._first("task = ? AND result NOT NULL ORDER BY number DESC", task)

    def credentials(self, goal: str) -> list[Spot]:
        listed = "json_extract(capture, '$.credentials')"
        texts = self._texts(f"DISTINCT {listed}", f"goal = ? AND {listed} != '[]'", goal)
        return [spot for text in texts for spot in json.decode(text, type=list[Spot])]

    def latest_on_a_node(self, task: str) -> Turn | None:
        return self._first("task = ? AND node != '' ORDER BY number DESC", task)

    def any_result_since(self, goal: str, at: float) -> bool:
        return self._any("goal = ? AND result NOT NULL AND created_at > ?", goal, at)

    def unsettled(self, goal: str) -> list[Turn]:
        return self._where(f"goal = ? AND {UNSETTLED}", goal)

    def unsettled_of_task(self, task: str) -> list[Turn]:
        unsettled = f"goal = ? AND task = ? AND {UNSETTLED} ORDER BY lane"
        return self._where(unsettled, goal_of(task), task)

    def unsettled_of_agent(self, agent: str) -> list[Turn]:
        """In every goal."""
        return self._where(f"{UNSETTLED} AND {_AGENT} = ?", agent)

    def any_unsettled(self, goal: str, role: Role | None = None) -> bool:
        return self._any(f"goal = ? AND {UNSETTLED} AND role = coalesce(?, role)", goal, role)

    def is_in_lanes(self, task: str) -> bool:
        return self._count(f"goal = ? AND task = ? AND {UNSETTLED}", goal_of(task), task) > 1

    def running(self, goal: str) -> list[Turn]:
        """Those whose agent has not reported yet."""
        return self._where("goal = ? AND phase IN ('stored', 'started')", goal)

    def any_unchecked(self, goal: str) -> bool:
        phases = "phase IN ('stored', 'started', 'reported', 'captured')"
        return self._any(f"goal = ? AND {phases}", goal)

    def checked_ids(self, goal: str) -> list[str]:
        return self._texts("id", "goal = ? AND phase = 'checked'", goal)

    def silent_since(self, goal: str, at: float) -> list[Turn]:
        """Those that are not yet marked as stalled."""
        silent = "goal = ? AND phase = 'started' AND NOT stalled AND active_at <= ?"
        return self._where(silent, goal, at)

    def starts(self, goal: str, tasks: tuple[str, str] | None = None) -> list[TurnStart]:
        """Of a whole goal, or of two of its tasks. Oldest first."""
        condition, values = ("task IN (?, ?)", tasks) if tasks else ("goal = ?", (goal,))
        rows = self._select("id, created_at", f"{condition} ORDER BY rowid", *values)
        return [TurnStart(*row) for row in rows]

    def outlines(self, goal: str, latest: int = -1) -> list[TurnOutline]:
        """Oldest first."""
        columns = f"id, task, role, {_AGENT}, created_at, settled_at, usage"
        chosen = "SELECT rowid FROM turns WHERE goal = ? ORDER BY rowid DESC LIMIT ?"
        rows = self._select(
            f"{columns}, failure NOTNULL OR fault != ''",
            f"rowid IN ({chosen}) ORDER BY rowid",
            *(goal, latest),
        )
        return [
            TurnOutline(id, task, Role(role), agent, start, end, _USAGE.decode(used), bool(failed))
            for id, task, role, agent, start, end, used, failed in rows
        ]

    def reviews(self, goal: str) -> list[Review]:
        """The reviewers' turns that gave a result, oldest first."""
        given = "goal = ? AND role = 'reviewer' AND result NOT NULL ORDER BY rowid"
        rows = self._select(f"id, task, {_AGENT}, result, reviews", given, goal)
        return [
            Review(id, task, agent, json.decode(result, type=ReviewResult), json.decode(shown))
            for id, task, agent, result, shown in rows
        ]


class Sessions(Table[Session]):
    _name, _record = "sessions", Session

    def resumable_worktrees(self, goal: str) -> set[str]:
        """Where the sessions of the tasks that have begun could go on."""
        begun = "state IN ('ready', 'running', 'sleeping', 'asking', 'parked') AND (turns = 0) = 0"
        owners = f"SELECT session FROM tasks WHERE goal = ? AND {begun}"
        return set(self._texts("worktree", f"handle NOT NULL AND id IN ({owners})", goal))


class TimedUsage(NamedTuple):
    at: float
    usage: Usage


class Charges(GoalTable[Charge]):
    _name, _record, _json = "charges", Charge, ("usage",)

    def since(self, agent: str, at: float) -> list[Charge]:
        """In every goal, oldest first."""
        return self._where("agent = ? AND at > ? ORDER BY at", agent, at)

    def usages(self, goal: str) -> list[TimedUsage]:
        rows = self._select("at, usage", "goal = ?", goal)
        return [TimedUsage(at, _USAGE.decode(usage)) for at, usage in rows]

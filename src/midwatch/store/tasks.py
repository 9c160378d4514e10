"""Queries on tasks and their dependencies.

The table also holds duties: leading a goal has number 0, and a review has minus its task's number.
A query leaves them out unless it says otherwise.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from midwatch.core.records import Dependency, Passage, Task
from midwatch.core.states import TaskState
from midwatch.store.table import AMONG, GoalTable, Table, among

_OPEN = "state IN ({})".format(", ".join(f"'{state}'" for state in TaskState if state.open))
_READY = "goal = ? AND state = 'ready' AND NOT paused AND reserved_until <= ?"
_ASLEEP = "goal = ? AND state = 'sleeping' AND wake_at <= ?"
_EARLIER = "id IN (SELECT after FROM dependencies WHERE task = ?)"
_LATER = "id IN (SELECT task FROM dependencies WHERE after = ?)"
_MOVING = "state IN ('ready', 'running', 'sleeping')"


class Assignment(NamedTuple):
    task: str
    state: TaskState
    agent: str


class Tasks(Table[Task]):
    _name, _record = "tasks", Task
    _json = ("checks", "scope", "steps", "context", "merge", "work", "counts")

    def of(self, goal: str, limit: int = -1, skip: int = 0) -> list[Task]:
        numbered = "goal = ? AND number > 0 ORDER BY number LIMIT ? OFFSET ?"
        return self._where(numbered, goal, limit, skip)

    def recent(self, goal: str, limit: int) -> list[Task]:
        """All open ones, the last so many, and as many with a flag that nobody has seen."""
        last = "SELECT id FROM tasks WHERE goal = ?1 AND number > 0 ORDER BY number DESC LIMIT ?2"
        flagged = (
            "SELECT task FROM candidates c INDEXED BY unapproved_flags "
            "JOIN tasks t ON t.id = c.task WHERE c.goal = ?1 AND c.state = 'landed' AND flagged "
            "AND NOT flags_approved AND t.seen IS NOT t.turns ORDER BY c.rowid DESC LIMIT ?2"
        )
        ids = (
            f"SELECT id FROM tasks WHERE goal = ?1 AND {_OPEN} AND role = 'worker' "
            f"UNION SELECT * FROM ({last}) UNION SELECT * FROM ({flagged})"
        )
        return self._where(f"id IN ({ids}) ORDER BY number", goal, limit)

    def with_duties(self, goal: str) -> list[Task]:
        return self._where("goal = ? ORDER BY number", goal)

    def ids_with_duties(self, goal: str) -> list[str]:
        return self._texts("id", "goal = ? ORDER BY rowid", goal)

    def next_number(self, goal: str) -> int:
        return int(self._select("coalesce(max(number), 0) + 1", "goal = ?", goal)[0][0])

    def count_of(self, goal: str) -> int:
        return self._count("goal = ? AND number > 0", goal)

    def count_done(self, goal: str) -> int:
        return self._count("goal = ? AND state = 'done'", goal)

    def count_open(self, goal: str, at_most: int = -1) -> int:
        some = f"goal = ? AND {_OPEN} AND role = 'worker' LIMIT ?"
        return len(self._select("1", some, goal, at_most))

    def closed_states(self, goal: str) -> dict[str, TaskState]:
        closed = self._select("id, state", "goal = ? AND state IN ('done', 'cancelled')", goal)
        return {id: TaskState(state) for id, state in closed}

    def summaries(self, goal: str) -> dict[str, str]:
        return dict(self._select("id, summary", "goal = ?", goal))

    def titles(self, goal: str, state: TaskState, but: str, limit: int) -> list[str]:
        others = "goal = ? AND state = ? AND role = 'worker' AND id != ? LIMIT ?"
        return self._texts("title", others, goal, state, but, limit)

    def by_source(self, goal: str, source: str) -> Task | None:
        return self._first("goal = ? AND source = ?", goal, source)

    def listed(self, goal: str) -> list[Task]:
        """Those that have a source, other than the leader's plan."""
        return self._where("goal = ? AND source NOT GLOB 'plan *' ORDER BY number", goal)

    def sources_of_listed(self, goal: str) -> list[tuple[str, str]]:
        """Each with its task's id before it."""
        return self._select("id, source", "goal = ? AND source NOT GLOB 'plan *'", goal)

    def with_ids(self, ids: Iterable[str]) -> list[Task]:
        return self._where(f"id {AMONG} ORDER BY number", among(ids))

    def listed_and_unbegun(self, goal: str) -> list[Task]:
        return self._where(
            "goal = ? AND state IN ('ready', 'blocked') AND listed AND turns = 0", goal
        )

    def unlisted_among(self, ids: Iterable[str]) -> list[Task]:
        return self._where(f"id {AMONG} AND listed = 0", among(ids))

    def blocked(self, goal: str) -> list[Task]:
        return self._where("goal = ? AND state = 'blocked'", goal)

    def assignments(self, goal: str) -> list[Assignment]:
        """Of the tasks that name their own agent."""
        rows = self._select("id, state, agent", "goal = ? AND agent IS NOT NULL", goal)
        return [Assignment(id, TaskState(state), agent) for id, state, agent in rows]

    def with_unlanded_work(self, goal: str) -> list[str]:
        return self._texts("id", "goal = ? AND work IS NOT NULL", goal)

    def to_carry(self, goal: str, limit: int) -> list[Task]:
        """Those that are done, with landings that no pull request of their own has yet."""
        due = "goal = ? AND state = 'done' AND landings > carried ORDER BY number LIMIT ?"
        return self._where(due, goal, limit)

    def comes_after(self, task: str) -> list[Task]:
        return self._where(f"{_EARLIER} ORDER BY number", task)

    def open_sync(self, goal: str) -> Task | None:
        return self._first(f'goal = ? AND {_OPEN} AND "merge" NOT NULL', goal)

    def awaited_by(self, task: str) -> list[Task]:
        """Those that it comes after, and that are not done."""
        return self._where(f"{_EARLIER} AND state != 'done'", task)

    def blocked_by(self, task: str) -> list[Task]:
        return self._where(f"{_LATER} AND state = 'blocked'", task)

    def ready_after(self, task: str) -> list[Task]:
        return self._where(f"{_LATER} AND state = 'ready'", task)

    def running(self, goal: str) -> list[Task]:
        return self._where("goal = ? AND state = 'running' AND role = 'worker'", goal)

    def ready(self, goal: str, agent: str | None, now: float, limit: int) -> list[Task]:
        """In the order of dispatch. `agent` is the one that they name, if any."""
        own = f"{_READY} AND role = 'worker' AND agent IS ? ORDER BY turns = 0, number LIMIT ?"
        return self._where(own, goal, now, agent, limit)

    def any_moving(self, goal: str) -> bool:
        """Whether one is ready, running or asleep."""
        return self._any(f"goal = ? AND {_MOVING} AND role = 'worker'", goal)

    # Duties alone.

    def open_duties(self, goal: str) -> list[Task]:
        return self._where(f"goal = ? AND {_OPEN} AND number <= 0", goal)

    def ready_duties(self, goal: str, now: float) -> list[Task]:
        # The last clause is always true, and lets SQLite seek `number` in tasks_by_state.
        return self._where(f"{_READY} AND number <= 0 AND (turns = 0) IN (0, 1)", goal, now)

    def waiting_reviews(self, goal: str) -> list[Task]:
        waiting = "state IN ('ready', 'sleeping', 'parked')"
        return self._where(f"goal = ? AND {waiting} AND number < 0", goal)

    # Tasks and duties together.

    def open(self, goal: str) -> list[Task]:
        return self._where(f"goal = ? AND {_OPEN}", goal)

    def any_open(self, goal: str, but: str = "") -> bool:
        return self._any(f"goal = ? AND {_OPEN} AND id != ?", goal, but)

    def any_paused(self, goal: str) -> bool:
        return self._any(f"goal = ? AND {_OPEN} AND paused", goal)

    def any_waiting(self, goal: str) -> bool:
        """Whether one is open and not running."""
        return self._any(f"goal = ? AND {_OPEN} AND state != 'running'", goal)

    def moving_ids(self, goal: str) -> list[str]:
        """Those that are ready, running or asleep, and not paused."""
        return self._texts("id", f"goal = ? AND {_MOVING} AND NOT paused", goal)

    def due(self, goal: str, now: float) -> list[Task]:
        return self._where(_ASLEEP, goal, now)

    def any_timer(self, goal: str, now: float) -> bool:
        """Whether one will become ready by time alone."""
        reserved = "goal = ? AND state = 'ready' AND reserved_until > ?"
        asleep = self._any(f"{_ASLEEP} AND NOT paused", goal, math.inf)
        return asleep or self._any(reserved, goal, now)


class Passages(GoalTable[Passage]):
    _name, _record = "passages", Passage

    def around(self, task: Task) -> str:
        return "\n\n".join(self.get(id).text for id in task.context)


class Edge(NamedTuple):
    task: str
    after: str


class Dependencies(GoalTable[Dependency]):
    _name, _record = "dependencies", Dependency

    def edges(self, goal: str, tasks: list[str] | None = None) -> list[Edge]:
        """Of the goal, or only of those of its tasks."""
        whose, value = ("goal = ?", goal) if tasks is None else (f"task {AMONG}", among(tasks))
        return [
            Edge(*row) for row in self._select('task, "after"', f"{whose} ORDER BY rowid", value)
        ]

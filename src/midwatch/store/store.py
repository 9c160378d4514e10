"""The store's tables, its transactions and its event log."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from midwatch.core import records
from midwatch.core.text import one_line
from midwatch.store.connection import connect, explain
from midwatch.store.table import Table
from midwatch.system import crash
from midwatch.system.home import Home


class Store:
    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float] = time.time) -> None:
        self._db = db
        self.now = clock
        self.transactions = 0  # begun or ended
        self.goals = Table(db, "goals", records.Goal, "flags settings usage outside")
        self.tasks = Table(db, "tasks", records.Task, "checks scope steps merge work counts")
        self.dependencies = Table(db, "dependencies", records.Dependency)
        self.sessions = Table(db, "sessions", records.Session)
        self.turns = Table(
            db,
            "turns",
            records.Turn,
            "fence launch reviews children usage result failure exit capture",
        )
        self.deliveries = Table(db, "deliveries", records.Delivery)
        self.charges = Table(db, "charges", records.Charge, "usage")
        self.candidates = Table(
            db, "candidates", records.Candidate, "work approved remarks verdict"
        )
        self.checks = Table(db, "checks", records.Check, "run")
        self.jobs = Table(db, "jobs", records.LiveJob, "job")
        self.questions = Table(db, "questions", records.Question, "choices")
        self.messages = Table(db, "messages", records.Message)
        self.notifications = Table(db, "notifications", records.Notification, "sendings")
        self.revisions = Table(db, "revisions", records.Revised, "replan")
        self.gauges = Table(db, "gauges", records.Gauge)
        self.rests = Table(db, "rests", records.Rest)

    @contextmanager
    def transaction(self, step: crash.Step) -> Iterator[None]:
        """All of it or none of it, synced. Nothing slow belongs inside."""
        with self._begun("BEGIN IMMEDIATE"):
            yield
            with crash.around(step):
                self._db.execute("COMMIT")

    def snapshot(self) -> AbstractContextManager[None]:
        """Several reads that see one moment."""
        return self._begun("BEGIN")

    @contextmanager
    def _begun(self, statement: str) -> Iterator[None]:
        self._db.execute(statement)
        self.transactions += 1
        try:
            yield
        finally:
            self.transactions += 1
            self._db.rollback()

    @property
    def writes(self) -> int:
        """Grows with every row that this connection changes."""
        return self._db.total_changes

    def version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self._db.execute("PRAGMA data_version").fetchone()[0])

    def log(self, subject: str, kind: str, text: str) -> None:
        self._db.execute(
            "INSERT INTO events (at, goal, subject, kind, text) VALUES (?, ?, ?, ?, ?)",
            (self.now(), subject.partition("/")[0], subject, kind, one_line(text, 1_000)),
        )

    def events(self, goal: str, after: int = 0) -> list[records.Event]:
        return self._events(goal, "id > ? ORDER BY id", after)

    def latest_events(self, goal: str | None, limit: int, skip: int = 0) -> list[records.Event]:
        """Of one goal or of all, newest first."""
        return self._events(goal or None, "1 ORDER BY id DESC LIMIT ? OFFSET ?", limit, skip)

    def next_events(self, goal: str | None, after: int, limit: int) -> list[records.Event]:
        """Of one goal or of all. Ids are committed in order, so a reader misses none."""
        return self._events(goal, "id > ? ORDER BY id LIMIT ?", after, limit)

    def _events(self, goal: str | None, rest: str, *values: int) -> list[records.Event]:
        query = (
            f"SELECT * FROM events WHERE {'? IS NULL' if goal is None else 'goal = ?'} AND {rest}"
        )
        return [records.Event(*row) for row in self._db.execute(query, (goal, *values))]

    def last_event(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def last_active(self, goal: str) -> float:
        query = "SELECT coalesce(max(at), 0) FROM events WHERE goal = ?"
        return float(self._db.execute(query, (goal,)).fetchone()[0])

    def forget(self, goal: str) -> None:
        """Remove a goal that has had no turn."""
        for table in ("events", "questions", "checks", "jobs", "dependencies", "tasks"):
            self._db.execute(f"DELETE FROM {table} WHERE goal = ?", (goal,))
        self._db.execute("DELETE FROM notifications WHERE goal = ?", (goal,))
        self._db.execute("DELETE FROM messages WHERE inbox GLOB ?", (f"{goal}/*",))
        self.goals.delete(goal)

    def damage(self) -> list[str]:
        """What SQLite itself finds wrong with the file."""
        found = [row[0] for row in self._db.execute("PRAGMA integrity_check") if row[0] != "ok"]
        orphans = self._db.execute("PRAGMA foreign_key_check")
        return found + [f"a row of {row[0]} refers to a missing row of {row[2]}" for row in orphans]


@contextmanager
def opened(home: Home, *, create: bool = False) -> Iterator[Store]:
    """The user's store. Without `create`, one that does not exist yet reads as empty."""
    if create:
        home.create()
    try:
        with closing(connect(home.store if create or home.store.exists() else None)) as db:
            yield Store(db)
    except sqlite3.Error as error:
        if explained := explain(error, home.store):
            raise explained from None
        raise

"""The store's tables, its transactions and its event log."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from midwatch.core.ids import goal_of
from midwatch.core.records import Cooldown, Gauge, Revised
from midwatch.core.text import one_line
from midwatch.store.candidates import Candidates, Checks
from midwatch.store.connection import connect, explain
from midwatch.store.drops import Drops
from midwatch.store.events import Events
from midwatch.store.experiments import Experiments
from midwatch.store.feedback import Feedbacks
from midwatch.store.goals import Goals
from midwatch.store.jobs import Jobs
from midwatch.store.messages import Deliveries, Messages
from midwatch.store.notes import Notes
from midwatch.store.notifications import Notifications
from midwatch.store.questions import Questions
from midwatch.store.table import GoalTable, Table
from midwatch.store.tasks import Dependencies, Passages, Tasks
from midwatch.store.turns import Charges, Sessions, Turns
from midwatch.system import crash
from midwatch.system.home import Home


class Revisions(GoalTable[Revised]):
    _name, _record, _json = "revisions", Revised, ("replan",)


class Gauges(Table[Gauge]):
    _name, _record = "gauges", Gauge


class Cooldowns(Table[Cooldown]):
    _name, _record = "rests", Cooldown


class Store:
    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float] = time.time) -> None:
        self._db = db
        self.now = clock
        self.transactions = 0  # begun or ended
        self.goals = Goals(db)
        self.tasks = Tasks(db)
        self.dependencies = Dependencies(db)
        self.passages = Passages(db)
        self.sessions = Sessions(db)
        self.turns = Turns(db)
        self.deliveries = Deliveries(db)
        self.charges = Charges(db)
        self.candidates = Candidates(db)
        self.checks = Checks(db)
        self.drops = Drops(db)
        self.experiments = Experiments(db)
        self.feedback = Feedbacks(db)
        self.jobs = Jobs(db)
        self.questions = Questions(db)
        self.messages = Messages(db)
        self.notes = Notes(db)
        self.notifications = Notifications(db)
        self.revisions = Revisions(db)
        self.gauges = Gauges(db)
        self.cooldowns = Cooldowns(db)
        self.events = Events(db)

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

    def log(self, subject: str, kind: str, text: str, *, warning: bool = False) -> None:
        self.events.add(self.now(), goal_of(subject), subject, kind, one_line(text, 1_000), warning)

    def forget(self, goal: str) -> None:
        """Remove a goal that has had no turn."""
        first = ("events", "questions", "checks", "jobs", "dependencies", "notifications")
        for table in (*first, "tasks", "passages"):
            self._db.execute(f"DELETE FROM {table} WHERE goal = ?", (goal,))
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

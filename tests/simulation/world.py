"""One goal: the real store and controller, with the clock, git, threads and jobs in our hands."""

import random
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import count

from midwatch.control import loop as loop
from midwatch.control.controller import Controller
from midwatch.control.routines import Routines
from midwatch.core.records import Goal
from midwatch.core.secrets import Masker
from midwatch.core.settings import Flags
from midwatch.operations.context import Context
from midwatch.operations.starting import start
from midwatch.store.connection import connect
from midwatch.store.store import Store
from midwatch.system.home import Home
from simulation import invariants
from simulation.executor import FakeExecutor
from simulation.repository import MemoryRepository

GOAL = "g"


class Crash(BaseException):
    pass


@dataclass(frozen=True)
class _Context(Context):
    controlled: bool = True  # so that no operation starts a controller of its own

    def has_controller(self, goal):
        return self.controlled


class _Threads(Executor):
    """Runs a call at once, or leaves it for `finish`, as a slow git would."""

    def __init__(self, world):
        self._world, self.pending = world, []

    def submit(self, call, /, *args, **kwargs):
        self.pending.append((future := Future(), call, args, kwargs))
        if not self._world.chance(0.15):
            self._run(*self.pending.pop())
        return future

    def finish(self):
        while self.pending:
            self._run(*self.pending.pop(0))

    def _run(self, future, call, args, kwargs):
        try:
            future.set_result(call(*args, **kwargs))
        except AssertionError:
            raise
        except Exception as error:
            future.set_exception(error)


class _Interrupted:
    """The controller's connection. Another process may act before any statement that is not
    inside a transaction."""

    def __init__(self, db, interrupt):
        self._db, self._interrupt = db, interrupt

    def execute(self, *statement):
        if not self._db.in_transaction:
            self._interrupt(statement[0].startswith("BEGIN"))
        return self._db.execute(*statement)

    def __getattr__(self, name):
        return getattr(self._db, name)


class World:
    def __init__(self, folder, seed, faults, settings, state):
        self.dice, self.faults, self.time = random.Random(seed), faults, 1_000.0
        # Histories differ in kind, or else the rarer paths would hardly ever be taken.
        self.sloppy_edits, self.odd_outcomes = self.dice.choices([0.5, 1, 2.5], k=2)
        self.check_pace, self.dependencies = self.dice.choice([0.3, 1]), self.dice.choice([0, 0.4])
        self.db = connect(None)
        self.store = Store(self.db, lambda: self.time)
        self.context = _Context(Home(folder), self.store, folder)
        self.repository = MemoryRepository(lambda *move: invariants.may_land(self, *move))
        self.executor, self.threads = FakeExecutor(self), _Threads(self)
        self.told, self.settled, self.consumed = {}, {}, {}
        self.meanwhile = None  # called between the controller's statements
        self.crash_in = None  # this many crash points
        self.rung, self._words = False, count()
        root, place = self.repository.root, str(folder)
        goal = Goal(
            id=GOAL,
            git_dir=place,
            checkout=place,
            source="simulation",
            objective="Finish",
            origin="main",
            start=root,
            head=root,
            flags=Flags(),
            settings=settings,
            created_at=self.time,
            state=state,
        )
        self.run_with(goal, is_new=True)

    @property
    def goal(self):
        return self.store.goals.get(GOAL)

    def chance(self, probability):
        """Of a fault. It is nil once the faults have stopped."""
        return self.dice.random() < probability * self.faults

    def new_words(self):
        return f"<words {next(self._words)}>"

    def run_with(self, goal, *, is_new=False):
        """As `midwatch run` does: store the goal's settings, and be its controller."""
        context = _Context(self.context.home, self.store, self.context.folder, controlled=False)
        start.carry_out(context, start.Proposal(goal, is_new))
        if not is_new:
            self.controller.routines.drop_all()
        self._boot()

    def restart(self):
        self.controller.routines.drop_all()
        self.threads.finish()
        self._boot()

    def crash_point(self, name):
        if self.crash_in is not None and not name.endswith(":operate"):
            self.crash_in -= 1
            if self.crash_in < 0:
                self.crash_in = None
                self.store.log(GOAL, "simulation", f"crash {name}")
                raise Crash

    def tick(self):
        """One round of `drive`: whether anything stirred, and if not, how the run would end."""
        before, self.rung = self.store.writes, False
        try:
            loop.tick(self.controller)
        except Crash:
            self.restart()
            return True, None
        with self.store.snapshot():
            ending = loop.ending(self.controller)
        stirred = self.rung or self.store.writes != before
        return stirred, None if stirred else ending

    def _boot(self):
        db = _Interrupted(self.db, lambda writing: self.meanwhile and self.meanwhile(writing))
        store = Store(db, self.store.now)
        routines = Routines(store, GOAL, self.threads, lambda: setattr(self, "rung", True))
        parts = (store, self.executor, self.repository, routines, Masker([]))
        self.controller = Controller(GOAL, self.context.home, *parts)

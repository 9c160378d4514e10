"""Driving goals: holding their locks, ticking their controllers, and sleeping in between."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from midwatch.control import loop as loop
from midwatch.control.controller import Controller
from midwatch.control.loop import Ending
from midwatch.core.jobs import Stop
from midwatch.core.records import Goal
from midwatch.errors import MidwatchError, describe
from midwatch.lifecycle import goals, jobs
from midwatch.notify import queue
from midwatch.notify.notifier import LAST_CHANCE, Notifier
from midwatch.operations.context import Context
from midwatch.operations.starting import seats
from midwatch.operations.starting.locking import AlreadyRunning
from midwatch.operations.starting.seats import Mode, Seat
from midwatch.operations.upkeep import tidying
from midwatch.store.connection import StoreError, explain
from midwatch.system.awake import kept_awake
from midwatch.system.bell import Bell, rung
from midwatch.system.crash import Step

if TYPE_CHECKING:
    from midwatch.operations.following.follower import Follower
    from midwatch.operations.handover.publishing import Body

_LONGEST_SLEEP = 1  # how soon a dead keeper or a timer is noticed; all else rings the bell

_TIDY_EVERY = 600


@dataclass
class Run:
    """The controllers of one process. Get one from `controlling`."""

    context: Context
    mode: Mode
    threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4))
    seats: dict[str, Seat] = field(default_factory=dict)  # by goal
    follower: "Follower | None" = None
    signals: list[int] = field(default_factory=list)  # each Ctrl-C or SIGTERM so far
    late: list[tuple[str, str]] = field(default_factory=list)  # a fleet's lost turns that reported
    _next_tidy: float = 0

    @property
    def controllers(self) -> list[Controller]:
        return [seat.controller for seat in self.seats.values()]

    @property
    def bells(self) -> list[Bell]:
        return [seat.bell for seat in self.seats.values()]

    @property
    def notifiers(self) -> list[Notifier]:
        return [seat.notifier for seat in self.seats.values() if seat.notifier]

    def take(self, goal: str) -> None:
        self.seats[goal] = seats.take(self.context, goal, self.mode, self.threads, self.late.append)

    def close(self) -> None:
        with ExitStack() as stack:
            for seat in self.seats.values():
                stack.push(seat.lock)
            stack.push(self.threads)
            stack.callback(self.record_late_results)
            for seat in self.seats.values():
                stack.push(seat.resources)
            if self.follower:
                self.follower.close()

    def drive(
        self,
        *,
        wait: bool,
        on_tick: Callable[[], None] = lambda: None,
        until: Callable[[], bool] = lambda: False,
    ) -> Ending:
        if not (self.follower and self.mode.once):
            return self._drive(wait, on_tick, until)
        self.follower.look(self.context)
        ending = self._drive(wait, on_tick, until)
        if not self.signals:
            self.follower.look(self.context)
        return ending

    def _drive(self, wait: bool, on_tick: Callable[[], None], until: Callable[[], bool]) -> Ending:
        store, flushed, file = self.context.store, False, _identity(self.context.home.store)
        with self._listening(), kept_awake(), _as_failure(self.context):
            while len(self.signals) < 3 and not until():
                before = store.writes, store.version()
                self._notice_lost_store(file)
                self._keep_children()
                self._obey_signals()
                rounds_in = [seat.rounds.step() for seat in self.seats.values() if seat.rounds]
                for controller in self.controllers:
                    loop.tick(controller)
                for notifier in () if flushed else self.notifiers:
                    notifier.step()
                if self.follower:
                    self.follower.stir()
                on_tick()
                self.record_late_results()
                self._tidy_now_and_then()
                if store.writes != before[0]:
                    continue
                with store.snapshot():
                    endings = [loop.ending(controller) for controller in self.controllers]
                for controller, ending in zip(self.controllers, endings, strict=True):
                    goal = controller.goal
                    if ending is Ending.LIMIT and goal.state.open and goal.settings.notifies:
                        queue.add_limit(store, goal)
                if (store.writes, store.version()) != before:
                    continue
                ringing = rung(self.bells, 0)
                over = all(endings) and not (wait and Ending.NEEDS_OPERATOR in endings)
                if over and self.notifiers and not flushed:
                    self._send_the_last(on_tick)
                    flushed = True
                    continue  # the operator may have answered meanwhile
                flushed = flushed and over
                if over and not ringing:
                    self._tidy_up()
                    return next(ending for ending in Ending if ending in endings)
                sleep = min([_LONGEST_SLEEP, *filter(None, rounds_in)])
                for bell in ringing or rung(self.bells, sleep):
                    bell.clear()
        return Ending.STOPPED

    def _keep_children(self) -> None:
        """With --pr-each, the goals of the pull requests come and go."""
        store = self.context.store
        for id, seat in list(self.seats.items()) if self.follower else ():
            goal = seat.controller.goal
            for child in store.goals.open_children(id) if goal.flags.pr_each else ():
                if child.id not in self.seats and not self.context.has_controller(child.id):
                    with suppress(AlreadyRunning):
                        self.take(child.id)
            if goal.flags.pr_each and goal.is_standing and not seat.controller.ticks:
                for child in filter(self._is_over, store.goals.closed_children(id)):
                    self._put_away(child)  # a kill came between its end and this
            if (
                goal.parent in self.seats
                and self._is_over(goal)
                and not seat.controller.routines.busy
            ):
                with self.seats.pop(id).lock, seat.resources:
                    self._put_away(goal)

    def _is_over(self, goal: Goal) -> bool:
        store = self.context.store
        return not (goal.state.open or store.jobs.of(goal.id) or goals.is_at_work(store, goal.id))

    def _put_away(self, child: Goal) -> None:
        store = self.context.store
        tidying.remove_worktrees(self.context.home, child)
        if store.goals.get(child.parent or "").is_standing:
            with store.transaction(Step.END_PULL):
                goals.archive(store, store.goals.get(child.id))

    def record_late_results(self) -> None:
        while self.late:
            turn, remark = self.late.pop(0)
            with self.context.store.transaction(Step.INGEST):
                self.context.store.log(turn, "obsolete", remark)

    def _send_the_last(self, on_tick: Callable[[], None]) -> None:
        """A short chance, which a signal ends. What is left waits for the next run."""
        signals, by = len(self.signals), time.monotonic() + LAST_CHANCE
        for notifier in self.notifiers:
            notifier.hurry()
        while len(self.signals) == signals and time.monotonic() < by:
            if not [notifier for notifier in self.notifiers if notifier.step(by)]:
                break
            on_tick()
            for bell in rung(self.bells, 0.2):
                bell.clear()
        for notifier in self.notifiers:
            notifier.give_up_for_now()

    def _tidy_now_and_then(self) -> None:
        if time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + _TIDY_EVERY
            home, store = self.context.home, self.context.store
            for goal in store.goals.ids():
                live = [job.id for job in store.jobs.of(goal)]
                self.threads.submit(tidying.remove_old_logs, home, goal, live)

    def _tidy_up(self) -> None:
        for goal in (controller.goal for controller in self.controllers):
            if not goal.state.open and not self.context.store.jobs.of(goal.id):
                tidying.remove_worktrees(self.context.home, goal)

    def _notice_lost_store(self, file: int | None) -> None:
        """No command could reach this controller any more, so it stops as on SIGTERM."""
        home = self.context.home
        if not self.signals and _identity(home.store) != file and home.path.exists():
            self.signals.append(signal.SIGTERM)
            with self.context.store.transaction(Step.REQUEST_STOP):
                told = f"{home.store} was deleted or replaced"
                self.context.store.log(self.controllers[0].goal_id, "notice", told)

    def _obey_signals(self) -> None:
        """The first stops the jobs in good order, the second kills them, the third just leaves."""
        store = self.context.store
        for controller in self.controllers if self.signals else ():
            controller.kill = len(self.signals) > 1
            if not controller.winding_down:
                controller.winding_down = True
                with store.transaction(Step.REQUEST_STOP):
                    jobs.request_stop(store, controller.goal_id, Stop.SHUTDOWN)
                    told = "stopping, and keeping the work; Ctrl-C again kills at once"
                    store.log(controller.goal_id, "notice", told)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        def heard(number: int, frame: object) -> None:
            self.signals.append(number)
            self.bells[0].ring()

        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, heard))
            yield


@contextmanager
def controlling(
    context: Context,
    ids: Sequence[str],
    *,
    once: bool = False,
    winding_down: bool = False,
    rehearse_only: bool = False,
    no_turns: bool = False,
    body: "Body | None" = None,
) -> Iterator[Run]:
    """Become the one controller of each of these goals. With `body`, tend their pull requests."""
    context.refuse_inside_turn()
    mode = Mode(once, winding_down, rehearse_only, no_turns)
    with closing(Run(context, mode)) as run:
        for id in ids:
            run.take(id)
        if body and any(context.store.goals.get(id).has_pulls for id in ids):
            from midwatch.operations.following.follower import Follower

            run.follower = Follower(context.folder, body, lambda: list(run.seats))
            if not once:
                run.follower.start()
        yield run


def _identity(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None


def catch_up(
    context: Context,
    goal: str,
    *,
    winding_down: bool = False,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Where no controller runs, be one for as long as it takes, and start no turn."""
    if not context.has_controller(goal):
        with (
            suppress(AlreadyRunning),
            controlling(context, [goal], winding_down=winding_down, no_turns=True) as run,
        ):
            run.drive(wait=False, until=until)
            if run.signals:
                raise KeyboardInterrupt


@contextmanager
def _as_failure(context: Context) -> Iterator[None]:
    """Once work has begun, a full disk or a damaged store is a failure and not bad input."""
    try:
        yield
    except OSError as error:
        raise MidwatchError(describe(error)) from None
    except StoreError as error:
        if explained := explain(error, context.home.store):
            raise MidwatchError(str(explained)) from None
        raise

"""Driving goals: holding their locks, ticking their controllers, and sleeping in between."""

import select
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from midwatch.config import file as configuration
from midwatch.control import loop as loop
from midwatch.control.controller import Controller
from midwatch.control.loop import Ending
from midwatch.control.routines import Routines
from midwatch.core.jobs import Stop
from midwatch.core.notifications import as_secrets
from midwatch.errors import MidwatchError, describe
from midwatch.executor.local import LocalExecutor
from midwatch.git.repository import Repository
from midwatch.lifecycle import jobs
from midwatch.notify import destinations, queue
from midwatch.notify.notifier import LAST_CHANCE, Notifier
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_of
from midwatch.operations.starting import fleets
from midwatch.operations.starting.locking import AlreadyRunning, sole_controller
from midwatch.operations.upkeep import tidying
from midwatch.store.connection import StoreError, explain
from midwatch.system.awake import kept_awake
from midwatch.system.bell import Bell
from midwatch.system.crash import Step

_LONGEST_SLEEP = 1  # how soon a dead keeper or a timer is noticed; all else rings the bell

_TIDY_EVERY = 600


@dataclass
class Run:
    """The controllers of one process. Get one from `controlling`."""

    context: Context
    threads: ThreadPoolExecutor
    controllers: list[Controller]
    bells: list[Bell]
    signals: list[int] = field(default_factory=list)  # each Ctrl-C or SIGTERM so far
    notifiers: list[Notifier] = field(default_factory=list)
    late: list[tuple[str, str]] = field(default_factory=list)  # a fleet's lost turns that reported
    _next_tidy: float = 0

    def drive(
        self,
        *,
        wait: bool,
        on_tick: Callable[[], None] = lambda: None,
        until: Callable[[], bool] = lambda: False,
    ) -> Ending:
        store, flushed, file = self.context.store, False, _identity(self.context.home.store)
        with self._listening(), kept_awake(), _as_failure(self.context):
            while len(self.signals) < 3 and not until():
                before = store.writes, store.version()
                self._notice_lost_store(file)
                self._obey_signals()
                for controller in self.controllers:
                    loop.tick(controller)
                for notifier in () if flushed else self.notifiers:
                    notifier.step()
                on_tick()
                self.record_late_results()
                self._tidy_now_and_then()
                if store.writes != before[0]:
                    continue
                with store.snapshot():
                    endings = [loop.ending(controller) for controller in self.controllers]
                for controller, ending in zip(self.controllers, endings, strict=True):
                    if ending is Ending.LIMIT and controller.goal.settings.notifies:
                        queue.add_limit(store, controller.goal)
                if (store.writes, store.version()) != before:
                    continue
                rung = select.select(self.bells, [], [], 0)[0]
                over = all(endings) and not (wait and Ending.NEEDS_OPERATOR in endings)
                if over and self.notifiers and not flushed:
                    self._send_the_last(on_tick)
                    flushed = True
                    continue  # the operator may have answered meanwhile
                flushed = flushed and over
                if over and not rung:
                    self._tidy_up()
                    return next(ending for ending in Ending if ending in endings)
                for bell in rung or select.select(self.bells, [], [], _LONGEST_SLEEP)[0]:
                    bell.clear()
        return Ending.STOPPED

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
            for bell in select.select(self.bells, [], [], 0.2)[0]:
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
    goals: Sequence[str],
    *,
    once: bool = False,
    winding_down: bool = False,
    rehearse_only: bool = False,
    no_turns: bool = False,
) -> Iterator[Run]:
    """Become the one controller of each of these goals."""
    context.refuse_inside_turn()
    run, store = Run(context, ThreadPoolExecutor(4), [], []), context.store
    with ExitStack() as stack:
        for id in goals:
            stack.enter_context(sole_controller(context.home, id))
            run.bells.append(stack.enter_context(closing(Bell(context.home.bell(id)))))
        threads = stack.enter_context(run.threads)
        for goal, bell in zip(map(store.goals.get, goals), run.bells, strict=True):
            root = Path(goal.checkout)
            config = configuration.Config() if winding_down else configuration.load(root)
            envs = {name: agent.env for name, agent in config.agents.items()}
            urls = as_secrets(notified := destinations.listed(config))
            local = stack.enter_context(closing(LocalExecutor(context.home, envs, urls)))
            if remote := fleets.executor(context.home, store, goal, local, run.late.append):
                stack.callback(run.record_late_results)
                stack.callback(remote.close)
            controller = Controller(
                goal.id,
                context.home,
                store,
                remote or local,
                Repository(Path(goal.git_dir)),
                Routines(store, goal.id, threads, bell.ring),
                masker_of(goal),
                once=once or no_turns,
                had_turn=no_turns or store.turns.any_unchecked(goal.id),
                winding_down=winding_down,
                rehearse_only=rehearse_only,
            )
            stack.callback(controller.routines.drop_all)
            run.controllers.append(controller)
            if notified and not (no_turns or rehearse_only):
                notifier = Notifier(store, goal.id, controller.masker, notified, bell.ring)
                run.notifiers.append(stack.enter_context(closing(notifier)))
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

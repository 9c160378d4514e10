"""One goal's controller, with all that it holds: the lock, the bell, executors and a notifier."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from midwatch.config import file as configuration
from midwatch.control.controller import Controller
from midwatch.control.routines import Routines
from midwatch.core.notifications import as_secrets
from midwatch.executor.local import LocalExecutor
from midwatch.git.repository import Repository
from midwatch.notify import destinations
from midwatch.notify.notifier import Notifier
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_of
from midwatch.operations.starting import fleets
from midwatch.operations.starting.locking import sole_controller
from midwatch.system.bell import Bell

if TYPE_CHECKING:
    from midwatch.operations.standing.rounds import Rounds


class Mode(NamedTuple):
    once: bool
    winding_down: bool
    rehearse_only: bool
    no_turns: bool


class Seat(NamedTuple):
    controller: Controller
    bell: Bell
    notifier: Notifier | None
    rounds: "Rounds | None"
    resources: ExitStack
    lock: ExitStack  # given up last, when no thread works for the controller any more


def take(
    context: Context,
    id: str,
    mode: Mode,
    threads: Executor,
    on_late: Callable[[tuple[str, str]], None],
) -> Seat:
    store, home = context.store, context.home
    with ExitStack() as lock, ExitStack() as stack:
        lock.enter_context(sole_controller(home, id))
        bell, goal = lock.enter_context(closing(Bell(home.bell(id)))), store.goals.get(id)
        root = Path(goal.checkout)
        config = configuration.Config() if mode.winding_down else configuration.load(root)
        urls = as_secrets(notified := destinations.listed(config))
        local = stack.enter_context(closing(LocalExecutor(home, config.envs, urls)))
        if remote := fleets.executor(home, store, goal, local, on_late):
            stack.callback(remote.close)
        controller = Controller(
            id,
            home,
            store,
            remote or local,
            Repository(Path(goal.git_dir)),
            Routines(store, id, threads, bell.ring),
            masker_of(goal),
            once=mode.once or mode.no_turns,
            had_turn=mode.no_turns or store.turns.any_unchecked(id),
            winding_down=mode.winding_down,
            rehearse_only=mode.rehearse_only,
        )
        stack.callback(controller.routines.drop_all)
        notifier = None
        if notified and not (mode.no_turns or mode.rehearse_only):
            notifier = Notifier(store, id, controller.masker, notified, bell.ring)
            stack.enter_context(closing(notifier))
        rounds = None
        if goal.is_standing and not (mode.no_turns or mode.rehearse_only):
            from midwatch.operations.standing.rounds import Rounds

            rounds = stack.enter_context(closing(Rounds(context, controller, bell.ring)))
        return Seat(controller, bell, notifier, rounds, stack.pop_all(), lock.pop_all())

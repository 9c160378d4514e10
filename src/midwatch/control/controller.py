"""One goal's loop. It keeps nothing that it cannot read back, so recovery is the ordinary tick."""

from enum import StrEnum, auto

from midwatch.control.closing import close
from midwatch.control.context import Context
from midwatch.control.dispatch import dispatch, next_task
from midwatch.control.ingest import ingest
from midwatch.control.keeping import keep_jobs
from midwatch.control.landing import land
from midwatch.control.rehearsal import is_rehearsed, rehearse
from midwatch.control.settle import settle
from midwatch.control.timers import has_timer, wake
from midwatch.core.states import GoalState
from midwatch.store import jobs, questions


class Ending(StrEnum):
    """Why a run is over, most serious first."""

    CANCELLED = auto()
    LIMIT = auto()
    NEEDS_OPERATOR = auto()
    STOPPED = auto()
    TURN_SETTLED = auto()  # with --once
    DONE = auto()

    @property
    def exit_code(self) -> int:
        return {Ending.CANCELLED: 1, Ending.NEEDS_OPERATOR: 3, Ending.LIMIT: 4}.get(self, 0)


def tick(context: Context) -> None:
    ingest(context)
    settle(context)
    wake(context)
    rehearse(context)
    if is_rehearsed(context.goal) and not context.rehearse_only:
        land(context)
        dispatch(context)
        close(context)
    else:
        land(context, begin=False)
    keep_jobs(context)
    context.routines.drop_unwanted()


def ending(context: Context) -> Ending | None:
    """After a tick that changed nothing: why nothing more will happen by itself, if so."""
    store, goal, routines = context.store, context.goal, context.routines
    if context.rehearse_only and is_rehearsed(goal):
        return Ending.STOPPED
    live = [job for job in jobs.live(store, goal.id) if not routines.obstructed(job.id)]
    if routines.busy or any(job.stop or not context.winding_down for job in live):
        return None
    if context.winding_down:
        return Ending.STOPPED
    if goal.state is not GoalState.ACTIVE:
        return Ending.DONE if goal.state is GoalState.DONE else Ending.CANCELLED
    if context.once and context.had_turn:
        unsettled = store.turns.first("goal = ? AND phase != 'settled'", goal.id)
        return Ending.NEEDS_OPERATOR if unsettled else Ending.TURN_SETTLED
    if goal.paused:
        return Ending.NEEDS_OPERATOR
    timer = has_timer(context)
    if goal.turns >= goal.turn_limit and (timer or next_task(context)):
        return Ending.LIMIT
    if timer:
        return Ending.TURN_SETTLED if context.once else None
    paused = store.tasks.count("goal = ? AND state = 'ready' AND paused", goal.id)
    # With neither, an operator's change came in after the tick, and the next one will act on it.
    return Ending.NEEDS_OPERATOR if paused or questions.open_in(store, goal.id) else None

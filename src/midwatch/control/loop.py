"""One goal's loop. It keeps nothing that it cannot read back, so recovery is the ordinary tick."""

from enum import StrEnum, auto

from midwatch.control.admission import next_tasks
from midwatch.control.closing import close
from midwatch.control.controller import Controller
from midwatch.control.dispatch import dispatch
from midwatch.control.dropping import drop
from midwatch.control.experimenting import experiment
from midwatch.control.ingest import ingest
from midwatch.control.keeping import keep_jobs
from midwatch.control.landing import land
from midwatch.control.leading import lead
from midwatch.control.limiting import enforce_limits
from midwatch.control.rehearsal import is_rehearsed, rehearse
from midwatch.control.reviewing import review
from midwatch.control.settle import settle
from midwatch.control.stalls import notice_stalls
from midwatch.control.timers import has_timer, wake
from midwatch.core.records import Topic
from midwatch.core.states import GoalState
from midwatch.lifecycle import closing, pulls
from midwatch.store import spending


class Ending(StrEnum):
    """Why a run is over, most serious first."""

    CANCELLED = auto()
    LIMIT = auto()  # or the end of a measured goal's patience, short of its target
    NEEDS_OPERATOR = auto()
    STOPPED = auto()
    TURN_SETTLED = auto()  # with --once
    DONE = auto()

    @property
    def exit_code(self) -> int:
        return {Ending.CANCELLED: 1, Ending.NEEDS_OPERATOR: 3, Ending.LIMIT: 4}.get(self, 0)


def tick(controller: Controller) -> None:
    controller.ticks += 1
    ingest(controller)
    settle(controller)
    wake(controller)
    notice_stalls(controller)
    enforce_limits(controller)
    drop(controller)
    rehearse(controller)
    if is_rehearsed(controller.goal) and not controller.rehearse_only:
        land(controller)
        review(controller)
        lead(controller)
        experiment(controller)
        dispatch(controller)
        close(controller)
    else:
        land(controller, begin=False)
    keep_jobs(controller)
    controller.routines.drop_unwanted()


def ending(controller: Controller) -> Ending | None:
    """After a tick that changed nothing: why nothing more will happen by itself, if so."""
    store, goal, routines = controller.store, controller.goal, controller.routines
    if controller.rehearse_only and is_rehearsed(goal):
        return Ending.STOPPED
    patient = not (controller.winding_down or controller.once)
    live = [j for j in store.jobs.of(goal.id) if not routines.obstructed(j.id, patient=patient)]
    is_busy = routines.busy or controller.in_round
    if is_busy or any(job.stop or not controller.winding_down for job in live):
        return None
    if controller.winding_down:
        return Ending.STOPPED
    if (
        (wish := store.drops.open(goal.id))
        and not routines.obstructed(f"{wish.id} {wish.state}", patient=False)
        and not store.candidates.any_landing(goal.id)
    ):
        return None
    if not goal.state.open:
        if goal.has_missed_target:
            return Ending.LIMIT
        return Ending.DONE if goal.met else Ending.CANCELLED
    asked = store.questions.open(goal.id)
    if controller.once and controller.had_turn:
        hindered = any(question.topic is Topic.OBSTACLE for question in asked)
        return Ending.NEEDS_OPERATOR if hindered else Ending.TURN_SETTLED
    if goal.paused:
        return Ending.NEEDS_OPERATOR
    timer = has_timer(controller)
    limit = spending.goal_left(store, goal).used_up(store.now())
    if limit and not goal.placing and (timer or next_tasks(store, goal)):
        return Ending.LIMIT
    if limit == "time" and goal.pull and closing.is_idle(store, goal):
        return Ending.LIMIT
    if timer or pulls.awaits_forge(store, goal):
        return Ending.TURN_SETTLED if controller.once else None
    paused = store.tasks.any_paused(goal.id)
    if goal.flags.pr_each and not asked and closing.is_idle(store, goal):
        return Ending.DONE  # for its own part; its pull requests' goals end as they will
    # Otherwise an operator's change came in after the tick, and the next one will act on it.
    return Ending.NEEDS_OPERATOR if asked or paused or goal.state is GoalState.DRAFT else None

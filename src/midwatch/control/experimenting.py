"""Keeping a measured goal supplied with experiments, and learning its measures beforehand."""

from functools import partial
from typing import NamedTuple

from midwatch.control.controller import Controller
from midwatch.control.judging import runner
from midwatch.core.measures import Baseline, Measure, Purpose
from midwatch.core.states import GoalState
from midwatch.core.text import some
from midwatch.gates.measuring.runs import Runs, baseline_of
from midwatch.lifecycle import experiments
from midwatch.system.crash import Step
from midwatch.wording import measures as wording


def experiment(controller: Controller) -> None:
    store, goal = controller.store, controller.goal
    measure = goal.settings.objective
    if (
        not measure
        or goal.state not in (GoalState.ACTIVE, GoalState.DONE)
        or controller.winding_down
    ):
        return
    if not experiments.is_measured(goal):  # an exact experiment's landing has its value already
        controller.routines.want(
            f"measure {goal.head}", partial(_measure_head, controller, measure)
        )
    elif goal.state.open and experiments.room(store, goal):
        with store.transaction(Step.ADD_EXPERIMENT):
            if (goal := store.goals.get(goal.id)).state is GoalState.ACTIVE:
                for _ in range(experiments.room(store, goal)):
                    experiments.add(store, goal)


async def _measure_head(controller: Controller, measure: Measure) -> None:
    store, goal = controller.store, controller.goal
    baseline = goal.baseline(measure)
    assert baseline
    best = await Runs(runner(controller), goal, measure).best(goal.head, baseline)
    with store.transaction(Step.RECORD_BEST):
        experiments.set_best(store, store.goals.get(goal.id), best)


class Learned(NamedTuple):
    baselines: list[Baseline]
    remarks: list[str]
    fault: str = ""
    is_secret: bool = False  # the fault names a confirmation, so it is not for the store


async def learn(controller: Controller) -> Learned:
    """What is known stays, so that a goal's starting value does."""
    goal, learned = controller.goal, Learned([], [])
    for measure in goal.settings.measures:
        if (baseline := goal.baseline(measure)) is None:
            runs = Runs(runner(controller), goal, measure)
            ran = await runs.learn(goal.original)
            if (baseline := baseline_of(measure.command, ran, goal.original)) is None:
                return Learned(
                    [], [], wording.no_number(ran[-1]), measure.purpose is Purpose.CONFIRM
                )
            doubt = ran[0].reading.quantity.doubt if ran[0].reading else ""
            learned.remarks.append(wording.learned(measure, baseline, doubt))
            if measure.purpose is not Purpose.CONFIRM and (named := (await runs.files()).named):
                learned.remarks.append(f"edits to {some(named)} do not count for it")
        learned.baselines.append(baseline)
    return learned

"""Where a goal's number stands, and what each experiment came to."""

from msgspec import Struct

from midwatch.core.measures import Purpose
from midwatch.core.records import Experiment, Goal
from midwatch.store.store import Store
from midwatch.wording.measures import compared


class MeasureStatus(Struct, frozen=True):
    command: str
    maximize: bool
    name: str  # of its METRIC line
    unit: str
    start: float
    best: float
    noise: float  # the standard deviation as a share of the value; 0 if it repeats exactly
    target: float | None
    reached: bool
    experiments: int
    kept: int
    misses: int  # in a row
    patience: int
    metrics: dict[str, str]  # from the further METRIC lines of the last one that was kept


class RatchetStatus(Struct, frozen=True):
    name: str
    command: str
    maximize: bool
    tolerance: float
    relative: bool  # the tolerance is a share of the value
    start: float | None  # None until it has been run
    unit: str


class ExperimentReport(Struct, frozen=True):
    task: str
    at: float
    idea: str  # in the worker's words
    kept: bool
    reason: str  # why not
    before: float | None  # the best, measured beside it; None if it was not measured
    after: float | None
    spread: float  # the standard deviation of its runs
    runs: int  # of each side
    metrics: dict[str, str]  # from further METRIC lines
    ref: str | None  # that holds the work of one that was not kept


def measure_status(store: Store, goal: Goal) -> MeasureStatus | None:
    """None also until the measure has been run."""
    measure, baseline = goal.settings.objective, goal.objective_baseline
    if not (measure and baseline and goal.best):
        return None
    last = store.experiments.last_kept(goal.id)
    return MeasureStatus(
        command=measure.command,
        maximize=measure.maximize,
        name=baseline.name,
        unit=baseline.unit,
        start=goal.best.start,
        best=goal.best.value,
        noise=baseline.noise,
        target=goal.target,
        reached=goal.has_reached_target,
        experiments=store.experiments.count_of(goal.id),
        kept=store.experiments.count_kept(goal.id),
        misses=goal.misses,
        patience=goal.patience,
        metrics=experiment_report(last).metrics if last else {},
    )


def ratchets(goal: Goal) -> list[RatchetStatus]:
    found = []
    for each in goal.settings.measures:
        if each.purpose is Purpose.RATCHET:
            baseline = goal.baseline(each)
            start, unit = (baseline.value, baseline.unit) if baseline else (None, "")
            rule = each.command, each.maximize, each.tolerance, each.relative
            found.append(RatchetStatus(each.name, *rule, start, unit))
    return found


def gain(store: Store, task: str) -> str:
    experiment = store.experiments.find(task)
    return compared(experiment.comparison) if experiment and experiment.comparison else ""


def experiment_report(experiment: Experiment) -> ExperimentReport:
    values = experiment.comparison
    return ExperimentReport(
        task=experiment.id,
        at=experiment.at,
        idea=experiment.idea,
        kept=experiment.kept,
        reason=experiment.reason,
        before=values.before if values else None,
        after=values.after if values else None,
        spread=values.spread if values else 0,
        runs=values.runs if values else 0,
        metrics={each.name: str(each.quantity) for each in values.others} if values else {},
        ref=experiment.ref or None,
    )

"""Trying a measure for `doctor`, as a night learns it."""

from typing import NamedTuple

from midwatch.core import durations, noise
from midwatch.core.measures import Measure, Purpose
from midwatch.core.text import some
from midwatch.core.verdicts import CommandRun
from midwatch.errors import InputError
from midwatch.gates.measuring.files import MeasureFiles
from midwatch.gates.measuring.runs import LEARNING_RUNS, baseline_of
from midwatch.git.repository import Repository
from midwatch.operations.upkeep.trial import Trial
from midwatch.wording import measures as wording

_COARSE = 0.2  # few changes gain as much


class Measured(NamedTuple):
    text: str
    is_coarse: bool
    seconds: float


def try_measure(trial: Trial, head: str, measure: Measure) -> Measured:
    runs: list[CommandRun] = []
    while len(runs) < LEARNING_RUNS[measure.purpose] and all(run.reading for run in runs):
        runs += trial.check(head, measure=measure.command).runs
    if (baseline := baseline_of(measure.command, runs)) is None:
        raise InputError(wording.no_number(runs[-1]))
    doubt = runs[0].reading.quantity.doubt if runs[0].reading else ""
    said = [wording.gives(measure, baseline, doubt)]
    said.append(f"the slowest of {len(runs)} runs took {durations.show(baseline.seconds)}")
    if measure.purpose is Purpose.OBJECTIVE and not baseline.noise:
        said.append("any gain can be seen")
    if measure.purpose is not Purpose.CONFIRM:
        trees = Repository(trial.checkout.git_dir).trees
        named = MeasureFiles(trees, trial.goal(head), measure).named
        said.append(
            f"edits to {some(named)} do not count"
            if named
            else "it names no script or data to protect"
        )
    is_coarse = noise.smallest_gain(baseline.noise) > _COARSE
    said += ["a longer run or a quieter machine would show smaller gains"] * is_coarse
    return Measured("; ".join(said), is_coarse, baseline.seconds)

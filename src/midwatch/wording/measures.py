"""The words for measures and their values."""

from midwatch.core import noise
from midwatch.core.measures import Baseline, Comparison, Measure, Purpose
from midwatch.core.quantities import show
from midwatch.core.records import Goal
from midwatch.core.text import excerpt, one_line
from midwatch.core.verdicts import CommandRun, transcript


def label(measure: Measure) -> str:
    """Agents may see it, so the command of a confirmation is left out."""
    if measure.purpose is Purpose.CONFIRM:
        return "the second measure"
    return named(measure.name, measure.command)


def named(ratchet: str, command: str) -> str:
    shown = f"`{one_line(command, 300)}`"
    return f"the ratchet {ratchet} ({shown})" if ratchet else shown


def change(before: float, after: float, unit: str) -> str:
    share = f" ({(after - before) / abs(before):+.1%})" if before else ""
    return f"{show(before, unit)} -> {show(after, unit)}{share}"


def progress(goal: Goal) -> str:
    """From its start to its best. Empty until its measure has been run."""
    baseline, best = goal.objective_baseline, goal.best
    return change(best.start, best.value, baseline.unit) if baseline and best else ""


def compared(comparison: Comparison) -> str:
    name = f"{comparison.name} " if comparison.name else ""
    runs = f", medians of {comparison.runs} runs" if comparison.runs > 1 else ""
    return f"{name}{change(comparison.before, comparison.after, comparison.unit)}{runs}"


def steadiness(share: float) -> str:
    if not share:
        return "it repeats exactly"
    seen = noise.smallest_gain(share)
    return f"it varies by {share:.1%}, so a gain of about {seen:.1%} can be seen"


def learned(measure: Measure, baseline: Baseline, doubt: str) -> str:
    is_hidden = measure.purpose is Purpose.CONFIRM
    return f"{label(measure)} works" if is_hidden else gives(measure, baseline, doubt)


def gives(measure: Measure, baseline: Baseline, doubt: str) -> str:
    value = show(baseline.value, baseline.unit)
    read = f"; {doubt} is taken for {doubt.replace(',', '')}, not a fraction" if doubt else ""
    return f"{label(measure)} gives {value}{read}, and {steadiness(baseline.noise)}"


def no_number(run: CommandRun) -> str:
    return (
        f"The measure prints no number, or NaN, so no turn can start.\n"
        f"{excerpt(transcript([run]), 3_000)}\n"
        "Let it print `METRIC name=value`, or end with a line whose last number is the value. "
        "An error message does not count. It runs in a fresh worktree, so commit its script "
        "first, and let it or `setup` build and install what it needs."
    )

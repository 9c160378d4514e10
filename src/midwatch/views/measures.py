"""What the terminal, the report and the pages say of a goal's number and its ratchets."""

from typing import NamedTuple

from midwatch.core.quantities import show
from midwatch.core.states import GoalState
from midwatch.core.text import count, one_line
from midwatch.operations.reading.measures import ExperimentReport, MeasureStatus, RatchetStatus
from midwatch.operations.reading.status import GoalStatus
from midwatch.wording import measures as wording


class Row(NamedTuple):
    """One experiment in a list."""

    task: str
    state: str  # kept, not kept or dropped
    value: str
    detail: str
    idea: str
    metrics: str


def direction(command: str, maximize: bool) -> str:
    return f"{'maximize' if maximize else 'minimize'} `{one_line(command, 300)}`"


def result(measure: MeasureStatus) -> str:
    if measure.best == measure.start:
        return f"{show(measure.best, measure.unit)}, as at the start"
    return wording.change(measure.start, measure.best, measure.unit)


def noise(measure: MeasureStatus) -> str:
    return wording.steadiness(measure.noise)


def is_missed(goal: GoalStatus) -> bool:
    """It has ended by itself, short of its target."""
    measure = goal.measure
    is_short = measure is not None and measure.target is not None and not measure.reached
    return is_short and goal.state is GoalState.DONE


def target(goal: GoalStatus) -> str:
    """Empty without one."""
    if not goal.measure or goal.measure.target is None:
        return ""
    state = "reached" if goal.measure.reached else "missed" if is_missed(goal) else "not reached"
    return f"{show(goal.measure.target, goal.measure.unit)}, {state}"


def patience(measure: MeasureStatus) -> str:
    """Empty once it no longer matters."""
    used = f"{measure.misses:,} of {count(measure.patience, 'experiment')} in a row without a gain"
    return "" if measure.reached else used


def metrics(named: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in named.items())


def ratchet(of: RatchetStatus) -> str:
    began = "" if of.start is None else f", {show(of.start, of.unit)} at the start"
    slack = f"{100 * of.tolerance:g}%" if of.relative else show(of.tolerance, of.unit)
    slack = f", tolerance {slack}" if of.tolerance else ""
    return f"{of.name}: {direction(of.command, of.maximize)}{began}{slack}"


def about(goal: GoalStatus) -> list[tuple[str, str]]:
    """Labels and their texts."""
    found = []
    if measure := goal.measure:
        name = f"{measure.name} " if measure.name else ""
        found = [
            ("Measure", direction(measure.command, measure.maximize)),
            ("Best", name + result(measure)),
            ("Metrics", metrics(measure.metrics)),
            ("Noise", noise(measure)),
            ("Target", target(goal)),
            ("Patience", patience(measure)),
        ]
    found += [("Ratchet", ratchet(each)) for each in goal.ratchets]
    return [(label, text) for label, text in found if text]


def rows(goal: GoalStatus, experiments: list[ExperimentReport]) -> list[Row]:
    unit = goal.measure.unit if goal.measure else ""
    dropped = {task.id for task in goal.tasks if task.dropped}

    def row(each: ExperimentReport) -> Row:
        state = "dropped" if each.task in dropped else "kept" if each.kept else "not kept"
        value, detail = "no value", each.reason
        if each.before is not None and each.after is not None:
            value = show(each.after, unit)
            detail = detail or wording.change(each.before, each.after, unit)
        return Row(each.task, state, value, arrows(detail), each.idea, metrics(each.metrics))

    return list(map(row, experiments))


def arrows(text: str) -> str:
    """For a page, and for Markdown, where the plain one needs a backslash."""
    return text.replace(" -> ", " → ")

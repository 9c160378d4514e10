"""The geometry of the plot of experiments. As in `charts.py`, positions are percentages."""

import math
import statistics
from collections import Counter
from typing import Literal, NamedTuple

from midwatch.core.text import one_line
from midwatch.operations.reading.measures import ExperimentReport, MeasureStatus
from midwatch.operations.reading.status import GoalStatus
from midwatch.views import measures, words
from midwatch.views.charts import MOST_BARS, Tick, round_step

Shape = Literal["kept", "lost", "beyond", "void"]
_LEGEND: dict[Shape, str] = {
    "kept": "kept",
    "lost": "not kept",
    "beyond": "not kept, off the scale",
    "void": "without a value",
}
_ROOMY = 40  # experiments whose marks have their full size, and their spread
_REACH = 3  # times the usual distance, beyond which a loss would flatten all the rest


class Mark(NamedTuple):
    shape: Shape
    x: float
    y: float  # from the top; a mark without a value has a row of its own
    spread: float
    title: str


class Plot(NamedTuple):
    marks: list[Mark]
    best: list[tuple[float, float]]
    band: list[tuple[float, float]]  # the noise around it, as a polygon
    target: float | None
    levels: list[Tick]
    ticks: list[Tick]
    legend: dict[Shape, str]
    crowded: bool


class _Scale(NamedTuple):
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: list[float]) -> "_Scale":
        low, high = min(values), max(values)
        if math.isclose(low, high, rel_tol=1e-12):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        step = round_step((high - low) / 5)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        return cls(first * step, last * step, step)

    def place(self, value: float) -> float:
        return round(100 * min(max((self.high - value) / (self.high - self.low), 0), 1), 2)

    def levels(self, unit: str) -> list[Tick]:
        """With as many digits as tell them apart, and with the unit if there is room."""
        first, last = round(self.low / self.step), round(self.high / self.step)
        values = [number * self.step for number in range(first, last + 1)]
        decimals = max(-math.floor(math.log10(self.step)), 0)
        digits = len(str(max(abs(first), abs(last)))) + 1
        forms = [f"{{:,.{decimals}f}}{unit * (len(unit) <= 3)}", f"{{:.{digits}g}}"]
        labels = next(
            ([*map(f.format, values)] for f in forms if all(len(f.format(v)) < 12 for v in values)),
            [*map(forms[-1].format, values)],
        )
        return [Tick(self.place(value), label) for value, label in zip(values, labels, strict=True)]


def plot(goal: GoalStatus, experiments: list[ExperimentReport]) -> Plot:
    """In the order in which they ended, after the start."""
    measure, number = goal.measure, len(experiments)
    assert measure
    steps = [(0.0, measure.start)]
    steps += [(n, e.after) for n, e in enumerate(experiments, 1) if e.kept and e.after is not None]
    if steps[-1][1] != measure.best:  # it was measured again, as after a drop or a sync
        steps.append((number + 0.25, measure.best))
    scale = _scale(measure, [value for _, value in steps], experiments)

    def across(place: float) -> float:
        return round(100 * place / (number + 0.5), 2)

    def line(deviations: int) -> list[tuple[float, float]]:
        ends = [*(start for start, _ in steps[1:]), number + 0.5]
        return [
            (across(at), scale.place(value + deviations * measure.noise * abs(value)))
            for (start, value), end in zip(steps, ends, strict=True)
            for at in (start, end)
        ]

    pairs = zip(experiments, measures.rows(goal, experiments), strict=True)
    marks = [_mark(scale, across(n), *pair) for n, pair in enumerate(pairs, 1)]
    totals = Counter(mark.shape for mark in marks)
    if number > MOST_BARS:  # those that would hide each other are drawn once
        marks = list({(m.shape, round(m.x), round(m.y / 4)): m for m in marks}.values())
    every = max(round(round_step(number / 6)), 1)
    ticks = [Tick(across(n), f"{n:,}" if n else "start") for n in range(0, number + 1, every)]
    return Plot(
        sorted(marks, key=lambda mark: mark.shape == "kept"),
        line(0),
        line(1) + line(-1)[::-1] if measure.noise else [],
        None if measure.target is None else scale.place(measure.target),
        scale.levels(measure.unit),
        ticks,
        {shape: f"{totals[shape]:,} {text}" for shape, text in _LEGEND.items() if totals[shape]},
        number > _ROOMY,
    )


def _scale(
    measure: MeasureStatus, bests: list[float], experiments: list[ExperimentReport]
) -> _Scale:
    shown = [value + side * measure.noise * abs(value) for value in bests for side in (-1, 1)]
    shown += [] if measure.target is None else [measure.target]
    low, high = min(shown), max(shown)
    values = [each.after for each in experiments if each.after is not None]
    distances = [abs(value - measure.start) for value in values if value != measure.start]
    reach = _REACH * max(high - low, statistics.median_low(distances or [0]))
    return _Scale.around([*shown, *(v for v in values if low - reach <= v <= high + reach)])


def _mark(scale: _Scale, x: float, experiment: ExperimentReport, row: measures.Row) -> Mark:
    title = one_line(f"{words.short(row.task)}, {row.value}, {row.state}: {row.idea}", 160)
    if (value := experiment.after) is None:
        return Mark("void", x, 100, 0, title)
    y = scale.place(value)
    if not (
        experiment.kept or scale.low - scale.step / 99 <= value <= scale.high + scale.step / 99
    ):
        return Mark("beyond", x, y, 0, title)
    spread = min(round(100 * experiment.spread / (scale.high - scale.low), 2), 100)
    return Mark("kept" if experiment.kept else "lost", x, y, spread, title)

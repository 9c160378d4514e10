"""What a measure gives, and the one table that shows it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

_SCALES = {"ms": 1e3, "%": 100, "MB": 1e-6}  # from seconds, a share and bytes
_HEADINGS = ["Measure", "Midwatch", "Comparison", "Ratio (range)", "Target", "Met"]


@dataclass(frozen=True)
class Row:
    """One figure for each round. A target is judged by the median, and stated in `unit`."""

    measure: str
    unit: str
    ours: Sequence[float]
    comparison: str = ""
    theirs: Sequence[float] = ()
    most_times: float | None = None
    under: float | None = None
    at_least: float | None = None

    def cells(self) -> list[str]:
        ours, ratios, other = self._scaled(self.ours), [], ""
        if self.theirs:
            ratios = [a / b for a, b in zip(self.ours, self.theirs, strict=True)]
            other = f"{_number(median(self._scaled(self.theirs)))}{self._suffix}, {self.comparison}"
        figure = _number(median(ours)) + self._suffix + ("" if ratios else _range(ours))
        ratio = _number(median(ratios)) + _range(ratios) if ratios else ""
        if self.most_times:
            target, met = f"at most {self.most_times} times", median(ratios) <= self.most_times
        elif self.under:
            target, met = f"under {self.under:,}{self._suffix}", median(ours) < self.under
        elif self.at_least:
            target, met = f"at least {self.at_least:,}", median(ours) >= self.at_least
        else:
            return [self.measure, figure, other, ratio, "", ""]
        return [self.measure, figure, other, ratio, target, "yes" if met else "**no**"]

    @property
    def _suffix(self) -> str:
        return self.unit if self.unit == "%" else f" {self.unit}"

    def _scaled(self, values: Sequence[float]) -> list[float]:
        return [value * _SCALES.get(self.unit, 1) for value in values]


def by_turns(rounds: int, *sides: Callable[[], object]) -> list[list]:
    """Each side's figures. Every other round runs backwards, so that a drift favours none."""
    found = [[] for _ in sides]
    for number in range(rounds):
        for side, figures in list(zip(sides, found, strict=True))[:: -1 if number % 2 else 1]:
            figures.append(side())
    return found


def markdown(rows: Iterable[Row]) -> str:
    lines = [_HEADINGS, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if value else "0"


def _range(values: Sequence[float]) -> str:
    return f" ({_number(min(values))} to {_number(max(values))})" if len(values) > 1 else ""

"""The geometry of the timeline and the plot of spend, for `templates/charts.html`.

Positions are percentages of the plot, so a chart fits any width while its text keeps its size.
However many turns there are, a chart has a bounded number of marks.
"""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from midwatch.core import durations
from midwatch.core.results import Role
from midwatch.core.text import count
from midwatch.operations.reading.report import Outlay, TurnSpan, Upshot
from midwatch.views import words

MOST_SLOTS = 16  # of one role; any more share the last row
MOST_BARS = 600
MOST_POINTS = 300
_THINNEST = 0.3
_TICKS = 5
_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200)
_DAY = 86_400


class Tick(NamedTuple):
    at: float
    label: str


class Period(NamedTuple):
    start: float
    end: float

    @classmethod
    def of(cls, turns: Sequence[TurnSpan | Outlay]) -> "Period":
        start = min(turn.start for turn in turns)
        return cls(start, max(start + 1, *(turn.end for turn in turns)))

    def place(self, at: float) -> float:
        return round(100 * (at - self.start) / (self.end - self.start), 2)

    def ticks(self) -> list[Tick]:
        """At round local times, clear of the edges."""
        least = (self.end - self.start) / _TICKS
        step = next((s for s in _STEPS if s >= least), math.ceil(least / _DAY) * _DAY)
        form = "%H:%M:%S" if step < 60 else "%H:%M" if step < 21_600 else "%a %Hh"
        form = form if step < _DAY else "%b %d"
        first = self.start + -(self.start + time.localtime(self.start).tm_gmtoff) % min(step, _DAY)
        moments = (round(first + number * step) for number in range(_TICKS + 1))
        return [
            Tick(self.place(at), time.strftime(form, time.localtime(at)))
            for at in moments
            if 3 <= self.place(at) <= 95
        ]


class Bar(NamedTuple):
    x: float
    width: float
    upshot: Upshot  # the commonest, where it stands for several turns
    title: str
    label: str  # its task, if there is room for that on a phone


class Row(NamedTuple):
    label: str
    bars: list[Bar]


class Timeline(NamedTuple):
    rows: list[Row]
    ticks: list[Tick]
    totals: dict[Upshot, int]
    merged: bool  # some bars stand for several turns


class Plot(NamedTuple):
    measure: str  # cost, tokens or turns
    total: str
    caveat: str
    points: list[tuple[float, float]]  # from the top left
    levels: list[Tick]
    ticks: list[Tick]


def timeline(turns: Sequence[TurnSpan]) -> Timeline | None:
    if not turns:
        return None
    period = Period.of(turns)
    slots = dict(slot for role in Role for slot in _slots(role, turns))
    crowded = len(turns) > MOST_BARS
    grain = (period.end - period.start) * len(slots) / MOST_BARS if crowded else 0
    rows = [
        Row(label, [_bar(period, group) for group in _gathered(slot, grain)])
        for label, slot in slots.items()
    ]
    totals = Counter(turn.upshot for turn in turns)
    return Timeline(rows, period.ticks(), {u: totals[u] for u in Upshot if totals[u]}, crowded)


def _slots(role: Role, turns: Sequence[TurnSpan]) -> Iterator[tuple[str, list[TurnSpan]]]:
    """Each turn takes the first slot that is free, and holds it until it is settled."""
    slots: defaultdict[int, list[TurnSpan]] = defaultdict(list)
    busy, free = list[tuple[float, int]](), list[int]()
    for turn in sorted((t for t in turns if t.role is role), key=lambda turn: turn.start):
        while busy and busy[0][0] <= turn.start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        number = heapq.heappop(free) if free else len(busy) + 1
        heapq.heappush(busy, (turn.end, number))
        slots[min(number, MOST_SLOTS + 1)].append(turn)
    for number, slot in slots.items():
        name = f"{role} {number}{('+' if number > MOST_SLOTS else '')}" if len(slots) > 1 else role
        yield name.capitalize(), slot


def _gathered(slot: list[TurnSpan], grain: float) -> list[list[TurnSpan]]:
    groups: list[list[TurnSpan]] = []
    for turn in slot:
        if groups and turn.start - groups[-1][0].start < grain:
            groups[-1].append(turn)
        else:
            groups.append([turn])
    return groups


def _bar(period: Period, group: list[TurnSpan]) -> Bar:
    first, end = group[0], max(turn.end for turn in group)
    upshots = Counter(turn.upshot for turn in group).most_common()
    if len(group) == 1:
        took = durations.show(end - first.start)
        title = f"{words.short(first.id)} by {first.agent}: {first.upshot}, {took}"
    else:
        title = f"{count(len(group), 'turn')}: {', '.join(f'{n:,} {u}' for u, n in upshots)}"
    title = title.replace(Upshot.NOT_KEPT, "not kept")
    x = min(period.place(first.start), 100 - _THINNEST)
    width = round(max(period.place(end) - x, _THINNEST), 2)
    task = words.short(first.id).partition("/")[0]
    label = task if len(group) == 1 and width >= 3 * len(task) + 2 else ""
    return Bar(x, width, upshots[0][0], f"{words.when(first.start)}, {title}", label)


class _Measure(NamedTuple):
    name: str
    of: Callable[[TurnSpan | Outlay], float | None]
    show: Callable[[float], str]
    least_step: float


_MEASURES = (
    _Measure("cost", lambda turn: turn.usage.cost_usd, words.dollars, 0.01),
    _Measure("tokens", lambda turn: turn.usage.tokens or None, lambda n: words.tokens(int(n)), 1),
    _Measure("turns", lambda turn: 1, lambda n: f"{n:,.0f}", 1),
)


def spend_plot(turns: Sequence[TurnSpan | Outlay]) -> Plot | None:
    """The running total of the cost; without any, of tokens; without those, of turns."""
    if not turns:
        return None
    period = Period.of(turns)
    measure = next(m for m in _MEASURES if any(m.of(turn) is not None for turn in turns))
    known = sorted((turn.end, n) for turn in turns if (n := measure.of(turn)) is not None)
    total, totals = 0.0, dict[int, float]()
    grain = (period.end - period.start) / MOST_POINTS
    for at, amount in known:
        total += amount
        totals[round((at - period.start) / grain)] = total
    step = max(round_step(total / 4), measure.least_step)
    steps = max(math.ceil(round(total / step, 6)), 1)
    points = [(0.0, 100.0)]
    for point, amount in totals.items():
        x = round(point * 100 / MOST_POINTS, 2)
        points += [(x, points[-1][1]), (x, round(100 - 100 * amount / (step * steps), 2))]
    points.append((100, points[-1][1]))
    levels = [
        Tick(round(100 - 100 * n / steps, 2), measure.show(n * step)) for n in range(steps + 1)
    ]
    caveat = _caveat(measure.name, turns, len(turns) - len(known))
    return Plot(measure.name, measure.show(total), caveat, points, levels, period.ticks())


def _caveat(measure: str, turns: Sequence[TurnSpan | Outlay], unknown: int) -> str:
    said = {
        "cost": ("Some of it is estimated." if any(turn.usage.estimated for turn in turns) else ""),
        "tokens": "The cost is unknown.",
        "turns": "Tokens and cost are unknown.",
    }[measure]
    missing = f"It leaves out {count(unknown, 'turn')} with no figure." if unknown else ""
    return f"{said} {missing}".strip()


def round_step(least: float) -> float:
    if least <= 0:
        return 0
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)

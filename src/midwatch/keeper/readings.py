"""Finding a measure's number in its output, however long that is."""

import re

from midwatch.core import quantities
from midwatch.core.measures import Metric, Reading
from midwatch.core.quantities import Quantity
from midwatch.core.text import plain
from midwatch.ecosystems import ALL
from midwatch.keeper.output import HeadAndTail, Lines

_METRIC = re.compile(r"\s*METRIC\s+([^\s=]{1,60})\s*=(.{0,100})")
_CRASH = re.compile("|".join(filter(None, (each.signs.crash for each in ALL))), re.MULTILINE)
_MOST_METRICS = 20
_LINE_END = 2_000  # characters of the last line that are read


class MeasureOutput(HeadAndTail):
    def __init__(self) -> None:
        super().__init__()
        self._lines, self._last = Lines(), ""
        self._metrics: dict[str, Quantity | None] = {}

    def output(self, data: bytes, *, error: bool) -> None:
        super().output(data, error=error)
        for line in self._lines.feed(data.replace(b"\r", b"\n")):
            self._take(line)

    def reading(self, *, has_failed: bool) -> Reading | None:
        self._take(self._lines.rest())
        if not self._metrics:
            if self._is_left_by_a_crash(has_failed):
                return None
            found = quantities.last_in(self._last)
            words = quantities.without_numbers(self._last)[:200]
            return Reading(found, words=words) if found else None
        (name, first), *others = self._metrics.items()
        further = [Metric(other, value) for other, value in others if value]
        return Reading(first, name, others=further) if first else None

    def _is_left_by_a_crash(self, has_failed: bool) -> bool:
        """Such as the 2 of `[Errno 2]`, or the 0 that a pipe counts when it is given nothing."""
        if self._last == "0":
            return bool(_CRASH.search(self.text()))
        return has_failed and bool(_CRASH.search(self._last))

    def _take(self, line: str) -> None:
        if shown := plain(line[-_LINE_END:]).strip():
            self._last = shown
        if len(self._metrics) < _MOST_METRICS and (found := _METRIC.match(shown)):
            self._metrics.setdefault(found[1], quantities.leading(found[2]))

"""A window on many lines. Only those in view are laid out, so a huge diff opens at once."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from midwatch.views.terminal import page
from midwatch.views.terminal.page import Fit, Line

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_Place = tuple[int, int]  # a line, and one of the rows that it wraps to


def rows(lines: Iterable[Line], console: "Console") -> list["Text"]:
    """None is wider than the terminal, and no text is lost unless its line may be cut."""
    found: list[Text] = []
    for each in lines:
        fit = each._replace(fit=Fit.WRAP) if each.fit is Fit.LEAVE else each
        for row in page.fitted([fit], console).split(allow_blank=True):
            too_wide = row.cell_len > console.width
            found += row.wrap(console, console.width, overflow="fold") if too_wide else [row]
    return found


class Pager:
    def __init__(self, lines: Iterable[Line], console: "Console") -> None:
        self._lines, self._console = list(lines), console
        self._laid_out: dict[tuple[int, int], list[Text]] = {}
        self._top: _Place = (0, 0)
        self._height = 1

    def view(self, height: int) -> tuple[list["Text"], int | None]:
        """The rows, and the percentage that has been passed unless all is in view."""
        self._height = height
        last = [*islice(self._upwards((len(self._lines), 0)), height)] or [(0, 0)]
        self._top = min(self._top, last[-1])
        places = list(islice(self._downwards(self._top), height))
        shown = [self._rows(line)[row] for line, row in places]
        if self._top == last[-1]:
            return shown, None if self._top == (0, 0) else 100
        return shown, 100 * places[-1][0] // len(self._lines)

    def scroll(self, rows: int = 0, pages: int = 0) -> None:
        step = rows + pages * max(self._height - 1, 1)
        if step > 0:
            self._top = [self._top, *islice(self._downwards(self._top), step + 1)][-1]
        else:
            self._top = [self._top, *islice(self._upwards(self._top), -step)][-1]

    def jump(self, *, to_end: bool) -> None:
        self._top = (len(self._lines) if to_end else 0, 0)

    def _downwards(self, start: _Place) -> Iterator[_Place]:
        for line in range(start[0], len(self._lines)):
            places = ((line, row) for row in range(len(self._rows(line))))
            yield from (place for place in places if place >= start)

    def _upwards(self, start: _Place) -> Iterator[_Place]:
        for line in reversed(range(min(start[0] + 1, len(self._lines)))):
            places = ((line, row) for row in reversed(range(len(self._rows(line)))))
            yield from (place for place in places if place < start)

    def _rows(self, line: int) -> list["Text"]:
        if (key := (self._console.width, line)) not in self._laid_out:
            self._laid_out[key] = rows([self._lines[line]], self._console)
        return self._laid_out[key]

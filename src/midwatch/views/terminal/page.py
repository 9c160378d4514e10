"""Lines of styled text, and printing them: fitted to a terminal, whole and plain in a pipe.

All text passes through `plain` here and is never parsed as markup, so no view has to escape it.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from io import TextIOWrapper
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TextIO

from midwatch.core.text import plain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Span = str | tuple[str, str]  # text, or text and its style
_LABEL = 10
_NARROWEST = 20


class Fit(Enum):
    """What a terminal does with a line that is too long."""

    WRAP = auto()
    CUT = auto()
    LEAVE = auto()  # to the terminal, so that it can be copied as one line


class Line(NamedTuple):
    body: Sequence[Span] = ()
    lead: Sequence[Span] = ()  # further lines of the body are indented to clear it
    fit: Fit = Fit.WRAP


BLANK = Line()


def line(*body: Span, indent: int = 0) -> Line:
    return Line(body, [" " * indent])


def verbatim(*body: Span, indent: int = 0) -> Line:
    return Line(body, [" " * indent], Fit.LEAVE)


def field(label: str, *body: Span) -> Line:
    return Line(body, [(f"  {label:<{_LABEL}} ", "dim")])


def section(title: str, lines: Iterable[Line]) -> list[Line]:
    """Nothing at all if there are no lines."""
    body = list(lines)
    return [BLANK, line((title, "bold")), *body] if body else []


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def print_lines(
    lines: Iterable[Line], stream: TextIO | None = None, *, at_once: bool = False
) -> None:
    """With `at_once`, each line is out before the next is asked for."""
    stream = stream or sys.stdout
    if isinstance(stream, TextIOWrapper):
        stream.reconfigure(errors="replace")
    console = open_console(stream) if is_terminal(stream) else None
    remaining = iter(lines)
    while batch := list(islice(remaining, 1 if at_once else 500)):
        if console:
            console.print(fitted(batch, console), soft_wrap=True)
        else:
            stream.write("".join(map(_unstyled, batch)))
            stream.flush()


def open_console(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(
        file=stream,
        force_terminal=True,
        color_system=None if os.environ.get("NO_COLOR") else "standard",
        markup=False,
        emoji=False,
        highlight=False,
    )


def fitted(lines: Iterable[Line], console: "Console") -> "Text":
    from rich.text import Text

    width = console.width
    return Text("\n").join(row for each in lines for row in _rows(each, console, width))


def _rows(each: Line, console: "Console", width: int) -> Iterator["Text"]:
    from rich.text import Text

    lead, body = (Text.assemble(*map(_cleaned, spans)) for spans in (each.lead, each.body))
    indent = lead.cell_len
    room = max(width - indent, _NARROWEST)
    if each.fit is Fit.WRAP:
        rows = list(body.wrap(console, room, overflow="fold"))
    else:
        rows = list(body.split(allow_blank=True))
    for number, row in enumerate(rows):
        if each.fit is Fit.CUT:
            row.truncate(room, overflow="ellipsis")
        yield Text.assemble(" " * indent if number else lead, row)


def _unstyled(each: Line) -> str:
    lead, body = ("".join(_cleaned(s)[0] for s in spans) for spans in (each.lead, each.body))
    return lead + body.replace("\n", "\n" + " " * len(lead)) + "\n"


def _cleaned(span: Span) -> tuple[str, str]:
    text, style = (span, "") if isinstance(span, str) else span
    return plain(text), style


class Forgiving(TextIOWrapper):
    """A standard stream whose reader may go away: a closed pipe, or a terminal that hung up."""

    def __init__(self, stream: TextIO) -> None:
        with suppress(OSError):
            stream.flush()
        raw = open(stream.fileno(), "wb", closefd=False)  # noqa: SIM115
        super().__init__(raw, encoding=stream.encoding, errors="replace")

    def write(self, text: str) -> int:
        try:
            super().write(text)
            super().flush()
        except BlockingIOError:
            pass
        except OSError:  # from now on, no write of this process to that stream can fail
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
        return len(text)

    def flush(self) -> None:
        """Every write has flushed already."""

"""The question about a held candidate, which has a diff in it."""

from collections.abc import Iterator

from midwatch.core import patches
from midwatch.core.text import count, one_line
from midwatch.operations.reading.status import Held
from midwatch.views.terminal import patch
from midwatch.views.terminal.page import BLANK, Fit, Line, line, section, verbatim

_REASONS = 4
_SAYS, _NONE = "The worker's reason:", "none given"


def in_short(question: str, held: Held, id: str, rows: int) -> Iterator[Line]:
    """Why it is held, and the first `rows` changed lines."""
    first, *others = (one_line(reason, 300) for reason in held.reasons)
    indent = len(id) + 4
    yield Line([first], ["  ", (id, "yellow"), "  "])
    yield from (line(text, indent=indent) for text in others[:_REASONS])
    yield line(f"{_SAYS} {one_line(held.worker_says, 300) or _NONE}", indent=indent)
    changed = list(_changed(next((each.text for each in held.evidence if each.is_patch), "")))
    for text, style in changed[:rows]:
        yield Line([(text[:300], style)], [" " * (indent + 2)], Fit.CUT)
    more = f"{count(len(changed) - rows, 'more line')}, and " if len(changed) > rows else ""
    show = (f"midwatch show {question}", "cyan")
    yield verbatim(show, (f"  # {more}all the evidence", "dim"), indent=indent)


def in_full(held: Held) -> Iterator[Line]:
    yield BLANK
    yield from (line(reason, indent=2) for reason in held.reasons)
    first, *others = held.worker_says.splitlines() or [_NONE]
    yield line(f"{_SAYS} {first}", indent=2)
    yield from (Line([text], ["  ", ("> ", "dim")]) for text in others)
    for each in held.evidence:
        body = patch.styled(each.text) if each.is_patch else [verbatim(each.text)]
        yield from section(f"{each.title}:", body)


def _changed(diff: str) -> Iterator[tuple[str, str]]:
    for file in patches.read(diff):
        yield patches.visible(file.path), "bold"
        for row in (row for hunk in file.hunks for row in hunk.rows):
            if row.is_change and row.text.strip():
                yield row.sign + row.text, "green" if row.sign is patches.Sign.ADDED else "red"

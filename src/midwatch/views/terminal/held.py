"""The question about a held candidate, which has a diff in it."""

from collections.abc import Iterator

from midwatch.core.text import count, one_line
from midwatch.operations.reading.status import QuestionStatus
from midwatch.views.patches import held_parts
from midwatch.views.terminal import patch
from midwatch.views.terminal.page import BLANK, Fit, Line, line, section, verbatim

_REASONS = 4


def in_short(question: QuestionStatus, id: str, rows: int) -> Iterator[Line]:
    """Why it is held, and the first `rows` changed lines."""
    reasons, *evidence = held_parts(question.text)
    first, *others = (one_line(text, 300) for text in reasons.splitlines() if text.strip())
    indent = len(id) + 4
    yield Line([first], ["  ", (id, "yellow"), "  "])
    yield from (line(text, indent=indent) for text in others[:_REASONS])
    changed = list(_changed(evidence[0] if evidence else ""))
    for text, style in changed[:rows]:
        yield Line([(text[:300], style)], [" " * (indent + 2)], Fit.CUT)
    more = f"{count(len(changed) - rows, 'more line')}, and " if len(changed) > rows else ""
    show = (f"midwatch show {question.id}", "cyan")
    yield verbatim(show, (f"  # {more}all the evidence", "dim"), indent=indent)


def in_full(question: QuestionStatus) -> Iterator[Line]:
    reasons, *evidence = held_parts(question.text)
    yield BLANK
    yield line(reasons.rstrip(), indent=2)
    for title, _, body in (part.partition("\n") for part in evidence):
        yield from section(title, patch.styled(body) if body[:5] == "diff " else [verbatim(body)])


def _changed(diff: str) -> Iterator[tuple[str, str]]:
    heading = False
    for text in diff.splitlines():
        heading = text.startswith("diff ") or (heading and not text.startswith("@@"))
        if text.startswith("diff --git "):
            yield text.rpartition(" b/")[2], "bold"
        elif not heading and text.startswith(("+", "-")) and text[1:].strip():
            yield text, "green" if text[0] == "+" else "red"

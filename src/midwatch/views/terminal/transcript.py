"""What agents and checks said: `logs`."""

import time
from collections.abc import Iterable, Iterator

from midwatch.operations.reading.logs import Entry, Kind
from midwatch.operations.reading.status import moment
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import BLANK, Line, Span, line

_LABELS = {Kind.SAY: "agent", Kind.OUTPUT: "", Kind.REMARK: "finding"}
_STYLES = {Kind.TOOL: "cyan", Kind.CHECK: "cyan", Kind.NOTICE: "yellow", Kind.FAILURE: "red"}
_STYLES |= {Kind.FINDING: "yellow", Kind.FLAG: "bold yellow", Kind.REMARK: "yellow"}


def describe(subject: str, entries: Iterable[Entry]) -> Iterator[Line]:
    turn, said = None, ""
    for entry in entries:
        if entry.turn != turn:
            if turn is not None:
                yield BLANK
            turn = entry.turn
            about = entry.text if entry.kind is Kind.TURN else "continued"
            yield line((turn, "bold"), (f"  {moment(entry.at)}  ", "dim"), about)
        repeats = entry.kind is Kind.SETTLED and entry.text == said
        if entry.kind is not Kind.TURN and not repeats:
            yield _entry(entry)
        said = entry.text
    if turn is None:
        yield line(f"{subject} has had no turn yet.")


def _entry(entry: Entry) -> Line:
    kind, text = entry.kind, entry.text.rstrip()
    stamp = time.strftime("%H:%M:%S", time.localtime(entry.at))
    lead: list[Span] = [(f"{stamp} {_LABELS.get(kind, kind):<7} ", "dim")]
    style = (
        parts.style_of(text.partition(":")[0]) if kind is Kind.VERDICT else _STYLES.get(kind, "")
    )
    return Line([(text, "bold" if kind is Kind.RESULT else style)], lead)

"""What a change allows itself: new suppressions and moved thresholds.

Each comes with the files as they would be without it, so that a run can tell whether it is needed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from midwatch.core.findings import Place
from midwatch.ecosystems import protected, syntax
from midwatch.gates.reading.edits import Edit
from midwatch.gates.reading.literals import NUMBER

_THRESHOLD = re.compile(
    r"fail.?under|threshold|(max|min)\w*.?(warnings|errors|issues|complexity|cov|score)"
    r"|cov\w*.?(min|target)|line.?length|\b(branches|lines|functions|statements)\b['\"]?[:= ]+\d",
    re.IGNORECASE,
)
_PROSE = (".md", ".rst", ".txt", ".html", ".lock")


class Undone(NamedTuple):
    """One file without its allowances."""

    edit: Edit
    places: list[Place]
    text: str


class _Suppression(NamedTuple):
    text: str
    place: Place
    target: str  # the line that it is about
    start: int  # in bytes
    end: int


def suppressions(edits: Sequence[Edit]) -> Iterator[Undone]:
    """One is not new if it moved with its line, or if its line was edited."""
    found = [(e, list(_found(e.path, e.old)), list(_found(e.path, e.new))) for e in edits]
    known = Counter((each.text, each.target) for _, old, _ in found for each in old)
    for edit, old, new in found:
        growth = Counter(each.text for each in new) - Counter(each.text for each in old)
        added = []
        for each in new:
            known[each.text, each.target] -= 1
            if known[each.text, each.target] < 0 and each.text in growth:
                added.append(each)
        if added:
            yield Undone(edit, [each.place for each in added], _without(edit.new, added))


def thresholds(edits: Sequence[Edit]) -> Iterator[Undone]:
    for edit in edits:
        is_program = protected.is_code(edit.path) and not edit.path.endswith(".sh")
        if is_program or edit.path.endswith(_PROSE):
            continue
        old = {NUMBER.sub("0", e.code): e.code for e in edit.removed() if _THRESHOLD.search(e.code)}
        places = [each for each in edit.added() if NUMBER.sub("0", each.code) in old]
        lines = edit.new.split("\n")
        for place in places:
            was = old[NUMBER.sub("0", place.code)]
            lines[place.line - 1] = lines[place.line - 1].replace(place.code, was)
        if places:
            yield Undone(edit, places, "\n".join(lines))


def _found(path: str, text: str) -> Iterator[_Suppression]:
    if (source := syntax.parse(path, text)) is None:
        return
    pattern, lines = re.compile(source.language.suppression.encode(), re.DOTALL), text.split("\n")
    for node in syntax.walk(source.root):
        is_remark = node.type.endswith(("comment", "attribute_item"))
        if not (is_remark and (match := pattern.search((node.text or b"")[:1_000]))):
            continue
        is_comment = node.type.endswith("comment")
        if is_comment and match[0].startswith((b"#[", b"#![")):
            continue  # an attribute that a comment speaks of
        number, said = syntax.line_of(node), match[0].decode(errors="replace").strip()
        line = lines[number - 1][:500].strip()
        target = "".join(lines[number : number + 1])[:500].strip() if line == said else line
        start, end = (node.start_byte + offset for offset in match.span())
        yield _Suppression(said, Place(path, number, line), target, start, end)


def _without(text: str, found: list[_Suppression]) -> str:
    """It leaves no empty line or trailing space for a formatter to object to."""
    data, kept, end = text.encode(errors="surrogateescape"), [], 0
    for each in found:
        before = data[end : each.start].rstrip(b" \t")
        is_alone = before.endswith(b"\n") or not before
        kept.append(before)
        end = each.end + (is_alone and data.startswith(b"\n", each.end))
    return b"".join([*kept, data[end:]]).decode(errors="surrogateescape")

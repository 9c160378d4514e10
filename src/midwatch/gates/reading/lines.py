"""Tests in a language that has no grammar here, such as the shell's, are read line by line."""

import re
from collections.abc import Iterator, Sequence

from midwatch.core.findings import Kind, Place
from midwatch.gates.reading.edits import Edit

_ASSERTS = re.compile(
    r"(?!#|//|import|use|\*).*?\b(assert|expect|should|same\b|diff\b|cmp\b)", re.I
)
_IGNORES_FAILURE = re.compile(r"\|\| *(true|:)(?!\S)")


def weakened(edits: Sequence[Edit]) -> Iterator[tuple[Kind, Place]]:
    gone = [each for edit in edits for each in edit.removed() if _ASSERTS.match(each.code)]
    fresh = [each for edit in edits for each in edit.added() if _ASSERTS.match(each.code)]
    had, has = ({each.code for each in places} for places in (gone, fresh))
    if len(gone) > len(fresh):
        yield from ((Kind.ASSERTION_DROPPED, each) for each in gone if each.code not in has)
    for place in fresh:
        if place.code not in had and _IGNORES_FAILURE.split(place.code)[0].strip() in had:
            yield Kind.ASSERTION_SWALLOWED, place

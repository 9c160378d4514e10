"""A patch as files of classified lines."""

import re
from typing import NamedTuple

from midwatch.core.text import clip

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_WIDEST = 2_000


class PatchLine(NamedTuple):
    kind: str  # added, removed, same or note
    number: int | None  # in the new file; in the old one for a line that is removed
    text: str


class File(NamedTuple):
    path: str
    lines: list[PatchLine]


class Patch(NamedTuple):
    files: list[File]
    left_out: int  # lines


def read(patch: str, limit: int) -> Patch:
    rows = patch.rstrip("\n").split("\n")
    files, heading, old, new = list[File](), False, 0, 0
    for row in rows[:limit]:
        if row.startswith("diff --git "):
            path = re.split(r' "?b/', row)[-1].removesuffix('"')
            files.append(File(path, []))
            heading = True
        elif heading and row.startswith(("index ", "--- ", "+++ ")):
            continue
        else:
            files = files or [File("", [])]
            kind = "note" if heading else _KINDS.get(row[:1], "note")
            if hunk := _HUNK.match(row):
                heading, old, new = False, int(hunk[1]), int(hunk[2])
            number = None if kind == "note" else old if kind == "removed" else new
            old, new = old + (kind in ("removed", "same")), new + (kind in ("added", "same"))
            files[-1].lines.append(PatchLine(kind, number, clip(row, _WIDEST)))
    return Patch(files, max(len(rows) - limit, 0))

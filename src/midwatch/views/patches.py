"""The files of a change, as `change.html` shows them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from midwatch.core import patches
from midwatch.core.patches import Hunk, Sign, visible
from midwatch.core.text import count
from midwatch.operations.reading.diff import FileChange
from midwatch.operations.reading.previews import LARGE, FilePreview
from midwatch.views.highlighting import highlighted

_KINDS = {Sign.ADDED: "added", Sign.REMOVED: "removed", Sign.SAME: "same", Sign.NOTE: "note"}
_MODES = {"100755": "executable", "120000": "symbolic link", "160000": "submodule"}


class Line(NamedTuple):
    kind: str  # added, removed, same, note or hunk
    old: int | None
    new: int | None
    html: Markup


class File(NamedTuple):
    name: str
    lines: list[Line]
    old_name: str = ""  # if it is renamed
    labels: Sequence[str] = ()
    change: FileChange | None = None  # None in evidence, which is not counted
    folded: bool = False
    left_out: str = ""


def of_change(preview: FilePreview) -> File:
    change = preview.change
    hunks = [hunk for file in patches.read(preview.patch) for hunk in file.hunks]
    total = (change.added or 0) + (change.removed or 0)
    missing = total - sum(row.is_change for hunk in hunks for row in hunk.rows)
    why = "generated" if preview.generated else "large" if total > LARGE else ""
    return File(
        visible(change.path),
        list(_lines("" if preview.generated else change.path, hunks)),
        visible(change.old_path or ""),
        [*_labels(change), *filter(None, [why])],
        change,
        folded=bool(why) or not change.mode,
        left_out=count(missing, "more changed line") if missing > 0 else "",
    )


def of_evidence(text: str) -> list[File]:
    return [
        File(
            visible(file.path) or "The end of the patch",
            list(_lines(file.path, file.hunks)),
            visible(file.old_path) if file.old_path != file.path else "",
            [line for line in file.header.split("\n")[1:] if " mode " in line or "Binary" in line],
            left_out="; ".join(file.notes),
        )
        for file in patches.read(text)
    ]


def _labels(change: FileChange) -> Iterator[str]:
    old, new = change.old_mode, change.mode
    if change.old_path:
        yield "renamed"
    if not (old and new):
        yield "new" if new else "deleted"
    elif old != new:
        yield f"mode {old} → {new}"
    if new in _MODES and (old != new or new != "100755"):
        yield _MODES[new]
    if change.added is None:
        yield "binary"


def _lines(path: str, hunks: list[Hunk]) -> Iterator[Line]:
    for hunk, coloured in zip(hunks, highlighted(path, hunks), strict=True):
        if hunk.rows[0].sign is not Sign.NOTE:
            yield Line("hunk", None, None, Markup.escape(hunk.header))
        for row, html in zip(hunk.rows, coloured, strict=True):
            old = row.old if row.sign in (Sign.SAME, Sign.REMOVED) else None
            new = row.new if row.sign in (Sign.SAME, Sign.ADDED) else None
            sign = "" if row.sign is Sign.NOTE else row.sign.value
            yield Line(_KINDS[row.sign], old, new, sign + html)

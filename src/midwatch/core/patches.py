"""Git's patches as files and numbered lines, and excerpts that are still patches.

An excerpt is cut file by file, so that no line ends up under the name of another.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from midwatch.core.text import count, plain

_FILES = re.compile(r"^(?=diff --git )", re.MULTILINE)
_HUNKS = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@", re.MULTILINE)
_RENAMED = re.compile(r"^rename (?:from|to) (.*)", re.MULTILINE)
_LEFT_OUT = re.compile(r"^\[\.\.\. (.*) \.\.\.\]$\n?", re.MULTILINE)
_CLIPPED = " bytes left out ...]\n"  # what follows it in older evidence may be of any file
_BEFORE, _AFTER = 2, 6  # lines around a cause
_WIDEST = 300  # characters of a line in an excerpt
_LEAST = 500  # characters for a file in an excerpt


class Sign(StrEnum):
    ADDED = "+"
    REMOVED = "-"
    SAME = " "
    NOTE = "\\"


class Row(NamedTuple):
    sign: Sign
    old: int  # its number on that side, or else that of the next line there
    new: int
    text: str

    @property
    def is_change(self) -> bool:
        return self.sign in (Sign.ADDED, Sign.REMOVED)


class Hunk(NamedTuple):
    heading: str  # the function that it is in
    rows: list[Row]

    @property
    def header(self) -> str:
        first, signs = self.rows[0], [row.sign for row in self.rows]
        old, new = (signs.count(Sign.SAME) + signs.count(s) for s in (Sign.REMOVED, Sign.ADDED))
        ranges = f"-{first.old - (not old)},{old} +{first.new - (not new)},{new}"
        return f"@@ {ranges} @@ {self.heading}".rstrip()


class FilePatch(NamedTuple):
    old_path: str
    path: str  # empty for text that belongs to no file
    header: str
    hunks: list[Hunk]
    notes: list[str]  # on what an excerpt leaves out


class Cause(NamedTuple):
    """What a gate objects to."""

    words: Sequence[str] = ()  # in a changed line
    lines: Mapping[str, Sequence[int]] = {}  # the first change from these lines of an old file


def read(patch: str) -> list[FilePatch]:
    """A file's patch may end early."""
    texts = _FILES.split(patch)
    return [file for text in texts if text.strip() for file in _file(text)]


def paths(patch: str) -> tuple[str, str]:
    """Old and new, of one file's patch. Its first line alone is ambiguous for a rename."""
    header = patch.partition("\n@@")[0]
    if len(renamed := _RENAMED.findall(header)) == 2:
        return unquote(renamed[0]), unquote(renamed[1])
    both = header.partition("\n")[0].removeprefix("diff --git ")
    path = unquote(both[len(both) // 2 + 1 :]).removeprefix("b/")
    return path, path


def unquote(name: str) -> str:
    """A name as git writes it in a patch."""
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    escaped = name[1:-1].encode(errors="replace")
    return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")


def visible(path: str) -> str:
    """On one line."""
    return plain(path).replace("\n", "\\n").replace("\t", "\\t")


def excerpt(patches: Iterable[str], limit: int, cause: Cause) -> str:
    """About `limit` characters of these files' patches: causes first, and a share for each file."""
    ranked = sorted(
        (_ranked(file, cause, limit) for patch in patches for file in read(patch)),
        key=lambda each: not each.causes,
    )
    shown = ranked[: max(limit // _LEAST, 1)]
    texts = [""] * len(shown)
    # The smallest go first, and leave what they do not need to the others.
    for done, (at, each) in enumerate(sorted(enumerate(shown), key=lambda pair: pair[1].total)):
        texts[at] = _written(each, limit // (len(shown) - done))
        limit -= len(texts[at])
    if more := len(ranked) - len(shown):
        texts.append(f"[... and {count(more, 'more file')} ...]")
    return "\n".join(texts)


class _Ranked(NamedTuple):
    header: str
    parts: list[Hunk]  # the most telling first
    causes: bool
    total: int  # changed lines


def _ranked(file: FilePatch, cause: Cause, limit: int) -> _Ranked:
    starts = sorted(cause.lines.get(file.old_path, ()), reverse=True)
    first, rest, total = list[Hunk](), list[Hunk](), 0
    for heading, rows in file.hunks:
        near = set[int]()
        for at, row in enumerate(rows):
            if not row.is_change:
                continue
            total, waiting = total + 1, len(starts)
            while starts and starts[-1] <= row.old + (row.sign is Sign.ADDED):
                starts.pop()
            if len(starts) < waiting or any(word in row.text for word in cause.words):
                near.update(range(at - _BEFORE, at + _AFTER + 1))
        if near and len(rows) <= 2 * (_BEFORE + _AFTER):
            near.update(range(len(rows)))
        for is_near, group in groupby(range(len(rows)), near.__contains__):
            part = [_narrow(rows[at], cause) for at in list(group)[:limit]]
            if any(row.is_change for row in part):
                (first if is_near else rest).append(Hunk(heading, part))
    return _Ranked(file.header, (first + rest)[: limit // 20], bool(first), total)


def _narrow(row: Row, cause: Cause) -> Row:
    if len(row.text) <= _WIDEST:
        return row
    at = next((at for word in cause.words if (at := row.text.find(word)) >= 0), 0)
    start = max(at - _WIDEST // 2, 0)
    return row._replace(text=f"{'…' if start else ''}{row.text[start : start + _WIDEST]}…")


def _written(file: _Ranked, limit: int) -> str:
    lines, left = [file.header], file.total
    limit -= len(file.header)
    for part in file.parts:
        rows = list[Row]()
        for row in part.rows:
            if limit <= 0 and (len(lines) > 1 or len(rows) > 2 * _BEFORE):
                break
            rows.append(row)
            limit -= len(row.text) + 2
        if changed := sum(row.is_change for row in rows):
            lines += [header := Hunk(part.heading, rows).header, *(r.sign + r.text for r in rows)]
            left, limit = left - changed, limit - len(header)
    if left:
        lines.append(f"[... {count(left, 'more changed line')} in this file ...]")
    return "\n".join(lines)


def _file(text: str) -> Iterator[FilePatch]:
    head, clipped, tail = text.partition(_CLIPPED)
    if not (clipped and head.rpartition("\n")[2].startswith("[... about ")):
        head, clipped = text, ""
    notes = _LEFT_OUT.findall(head := head + clipped)
    header, *pieces = _HUNKS.split(_LEFT_OUT.sub("", head))
    hunks = map(_hunk, pieces[::3], pieces[1::3], pieces[2::3])
    yield FilePatch(*paths(header), header.rstrip("\n"), [h for h in hunks if h.rows], notes)
    if clipped:
        rows = [Row(Sign.NOTE, 0, 0, line) for line in tail.split("\n")]
        yield FilePatch("", "", "", [Hunk("", rows)], [])


def _hunk(old: str, new: str, text: str) -> Hunk:
    """Its lines are counted again, since it may have been cut."""
    from unidiff.patch import PatchSet

    heading, *lines = text.split("\n")
    lines = [f"{line}\n" for line in lines if line[:1] in ("+", "-", " ", "\\")]
    signs = [line[0] for line in lines]
    olds, news = (signs.count(" ") + signs.count(sign) for sign in "-+")
    if not (olds or news):
        return Hunk("", [])
    header = ["--- a\n", "+++ b\n", f"@@ -{old},{olds} +{new},{news} @@\n"]
    [[parsed]] = PatchSet(header + lines)
    rows, next_old, next_new = [], int(old) + (not olds), int(new) + (not news)
    for line in parsed:
        rows.append(Row(Sign(line.line_type), next_old, next_new, line.value.removesuffix("\n")))
        next_old = (line.source_line_no or next_old - 1) + 1
        next_new = (line.target_line_no or next_new - 1) + 1
    return Hunk(heading.strip(), rows)

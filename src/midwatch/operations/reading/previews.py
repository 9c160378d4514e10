"""As much of a change as fits on a page. Small files come whole, and others in part."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.patches import paths
from midwatch.core.records import Goal, Task, Turn
from midwatch.core.secrets import Masker
from midwatch.ecosystems.protected import is_generated
from midwatch.errors import MidwatchError
from midwatch.git import changes
from midwatch.git.changes import Counted, Piece
from midwatch.git.repository import Repository, Size
from midwatch.operations.context import Context
from midwatch.operations.reading.diff import FileChange, Span, file_change, reading, spans_of
from midwatch.operations.reading.report import Report

LARGE = 500  # changed lines, above which a file is folded
_LINE = 120  # characters that weigh as much as one line
_WIDEST = 2_000
_MINIFIED = 500  # characters to a changed line, on average
_BEGINNING = 12  # lines
_MARGIN = 10_000  # characters, since half a credential cannot be recognised
_MOST_TASKS = 40  # whose changes are in a report


class Room(NamedTuple):
    files: int
    lines: int
    of_a_file: int  # lines


A_SECTION = Room(100, 2_500, 800)
A_PAGE = Room(100, 10_000, 4_000)
_A_FILE = Room(1, 20_000, 20_000)
_A_REPORT = Room(300, 5_000, 800)


class FilePreview(Struct, frozen=True):
    change: FileChange
    patch: str  # masked; it may end early
    generated: bool


class Preview(Struct, frozen=True):
    title: str
    size: Size  # of the whole change
    files: list[FilePreview]


class Previews(Struct, frozen=True):
    id: str
    changes: list[Preview]
    note: str  # why there are none, if there are none
    number: int = 1  # of this page of files
    more: bool = False


class Night(Struct, frozen=True):
    """The changes in a report."""

    whole: Previews
    tasks: dict[str, Previews]
    left_out: int  # tasks


def previews(
    context: Context,
    subject: Goal | Task | Turn,
    room: Room = A_SECTION,
    page: int = 1,
    path: str | None = None,
) -> Previews:
    """With `path`, that file alone, and more of it."""
    try:
        with reading(context, subject) as (repository, masker):
            found = spans_of(context, repository, subject)
            return _Reader(repository, masker).previews(subject.id, *found, room, page, path)
    except MidwatchError as error:  # the rest of a page outlives the repository
        return Previews(subject.id, [], str(error))


def of_night(context: Context, report: Report) -> Night:
    """The tasks that are flagged get their changes first."""
    goal = context.goal(report.goal.id)
    whole = previews(context, goal, _A_REPORT)
    landed = sorted((task for task in report.tasks if task.landings), key=lambda t: not t.flags)
    if len(landed) <= 1 or not whole.changes:
        return Night(whole, {}, 0)
    tasks, chosen = {}, landed[:_MOST_TASKS]
    room = Room(_A_REPORT.files // len(chosen), _A_REPORT.lines // len(chosen), LARGE)
    with suppress(MidwatchError), reading(context, goal) as (repository, masker):
        reader = _Reader(repository, masker)
        for task in chosen:
            found = spans_of(context, repository, context.store.tasks.get(task.id))
            tasks[task.id] = reader.previews(task.id, *found, room)
    return Night(whole, tasks, len(landed) - len(tasks))


class _Reader(NamedTuple):
    repository: Repository
    masker: Masker

    def previews(
        self,
        id: str,
        spans: Sequence[Span],
        note: str,
        room: Room,
        page: int = 1,
        path: str | None = None,
    ) -> Previews:
        every = {span: _counted(self.repository.git_dir, span.old, span.new) for span in spans}
        listed = [(span, file) for span, files in every.items() for file in files]
        if path is not None:
            listed = [each for each in listed if file_change(each[1], self.masker).path == path]
            room, note = _A_FILE._replace(files=room.files), f"{id} does not change that file."
        page = max(min(page, -(-len(listed) // room.files)), 1)
        shown, found = listed[(page - 1) * room.files : page * room.files], []
        for span, files in every.items():
            if chosen := tuple(file for of, file in shown if of == span):
                share = room._replace(lines=room.lines * len(chosen) // len(shown))
                added, removed = (
                    sum(f.added or 0 for f in files),
                    sum(f.removed or 0 for f in files),
                )
                title, size = self.masker.text(span.title), Size(len(files), added, removed)
                found.append(Preview(title, size, self._files(span, chosen, share)))
        return Previews(id, found, "" if found else note, page, len(listed) > page * room.files)

    def _files(self, span: Span, files: tuple[Counted, ...], room: Room) -> list[FilePreview]:
        read = _read(self.repository.git_dir, span.old, span.new, files, room)
        return [
            FilePreview(file_change(file, self.masker), self._masked(piece, lines), generated)
            for file, (piece, lines, generated) in zip(files, read, strict=True)
        ]

    def _masked(self, piece: Piece, lines: int) -> str:
        text = self.masker.patch(piece.text)
        if not piece.is_whole:
            text = text[: -_MARGIN // 2] + "…"
        kept = []
        for line in text.split("\n"):
            if lines < 0:
                break
            kept.append(line if len(line) <= _WIDEST else f"{line[:_WIDEST]}…")
            lines -= 1 + len(kept[-1]) // _LINE
        return "\n".join(kept)


# Commits never change, and a page that is open asks again every few seconds.


@lru_cache(8)
def _counted(git_dir: Path, old: str, new: str) -> list[Counted]:
    return changes.counted(Repository(git_dir).git, old, new)


@lru_cache(8)
def _read(
    git_dir: Path, old: str, new: str, files: tuple[Counted, ...], room: Room
) -> list[tuple[Piece, int, bool]]:
    """Of each file: its patch, how many lines of it to show, and whether it is generated."""
    git, names = Repository(git_dir).git, [file.path for file in files]
    marked = changes.marked_generated(git, new, names)
    by_path: dict[str, Piece] = {}
    both = [*names, *(file.old_path for file in files)]
    for piece in changes.pieces(git, old, new, both, room.of_a_file * _LINE + _MARGIN):
        before = by_path.get(path := paths(piece.text)[1], Piece("", True))
        if before.is_whole:
            by_path[path] = Piece(before.text + piece.text, piece.is_whole)
    pieces = [by_path.get(os.fsencode(n).decode(errors="replace"), Piece("", True)) for n in names]
    generated = [
        marked.get(file.path, _seems_generated(file, piece))
        for file, piece in zip(files, pieces, strict=True)
    ]
    weights = [piece.text.count("\n") + len(piece.text) // _LINE for piece in pieces]
    left, found, alone = room.lines, {}, room.of_a_file == _A_FILE.of_a_file
    for at in sorted(range(len(files)), key=lambda at: (generated[at], weights[at])):
        most = _BEGINNING * 4 if generated[at] and not alone else room.of_a_file
        lines = max(min(weights[at], most, left), _BEGINNING)
        left, (text, is_whole), length = left - lines, pieces[at], lines * _LINE + _MARGIN
        found[at] = Piece(text[:length], is_whole and len(text) <= length), lines, generated[at]
    return [found[at] for at in range(len(files))]


def _seems_generated(file: Counted, piece: Piece) -> bool:
    is_minified = len(piece.text) > _MINIFIED * (piece.text.count("\n") + 1)
    return is_generated(file.path) or (is_minified and file.path.endswith(("js", "css")))

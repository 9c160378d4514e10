"""A change file by file, as git counts it, in bounded memory however large it is."""

import mmap
import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from midwatch.git.command import Git

_NEXT_FILE = b"\ndiff --git "
_OPENING = 10  # the lines in which a generator signs its file
PLAINLY = ("--literal-pathspecs", "-c", "diff.suppressBlankEmpty=false")


class Counted(NamedTuple):
    old_path: str
    path: str
    old_mode: str | None  # None where the file is not
    mode: str | None
    added: int | None  # None for a binary file
    removed: int | None


class Piece(NamedTuple):
    text: str
    is_whole: bool


def counted(git: Git, old: str, new: str) -> list[Counted]:
    fields = iter(git.fields("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", old, new))
    names, found = list[tuple[str, str, str | None, str | None]](), list[Counted]()
    for field in fields:
        if field.startswith(":"):
            *modes, _, _, status = field[1:].split()
            was, now = (mode if int(mode) else None for mode in modes)
            path = next(fields)
            names.append((path, next(fields) if status[0] == "R" else path, was, now))
            continue
        *numbers, path = field.split("\t", 2)
        if not path:  # a rename's two names follow
            next(fields), next(fields)
        added, removed = (int(number) if number != "-" else None for number in numbers)
        found.append(Counted(*names[len(found)], added, removed))
    return found


def pieces(git: Git, old: str, new: str, paths: Sequence[str], limit: int) -> Iterator[Piece]:
    """The first `limit` bytes of each file's patch. A file that changes its type has two."""
    with tempfile.NamedTemporaryFile(prefix="midwatch-") as file:
        options = "-r", "-M", "-p", "-U3", f"--output={file.name}"
        Git(git.cwd, [*git.options, *PLAINLY]).run("diff-tree", *options, old, new, "--", *paths)
        if not os.fstat(file.fileno()).st_size:
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start = 0
            while start < len(data):
                end = data.find(_NEXT_FILE, start) + 1 or len(data)
                text = data[start : min(end, start + limit)].decode(errors="replace")
                yield Piece(text, end - start <= limit)
                start = end


def marked_generated(git: Git, commit: str, paths: Sequence[str]) -> dict[str, bool]:
    """What the commit's own attributes say, or else the opening of the file."""
    with tempfile.TemporaryDirectory(prefix="midwatch-") as folder:
        options = [*git.options, *PLAINLY, "-c", "core.splitIndex=false"]
        git = Git(git.cwd, options, {"GIT_INDEX_FILE": f"{folder}/index"})
        git.run("read-tree", "--no-sparse-checkout", commit)
        said = git.fields("check-attr", "-z", "--cached", "linguist-generated", "--", *paths)
    signs = "-e", "DO NOT EDIT", "-e", "@generated"
    how = "-zonIF", "-m1", "--no-column", "--full-name"
    hits = git.run("grep", *how, *signs, commit, "--", *paths, allow=(0, 1)).stdout
    found = {}
    for hit in os.fsdecode(hits).split(f"{commit}:")[1:]:
        path, line, *_ = hit.split("\0")
        if int(line) <= _OPENING:
            found[path] = True
    for path, value in zip(said[::3], said[2::3], strict=True):
        if value != "unspecified":
            found[path] = value in ("set", "true")
    return found

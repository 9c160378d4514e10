"""Reading and editing trees without checking them out."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import IO, NamedTuple

from midwatch.core.patches import unquote
from midwatch.core.secrets import Spot
from midwatch.git.changes import pieces as file_pieces
from midwatch.git.command import Git
from midwatch.git.objects import Objects

_LARGEST_TEXT = 2_000_000
_PIECE = 1_000_000
_MOST_PATCH = 5_000_000  # bytes
_OVERLAP = 5  # lines, so that what spans a few is whole in one piece


class Blob(NamedTuple):
    path: str
    mode: str
    id: str


class FileChange(NamedTuple):
    old: Blob | None
    new: Blob | None

    @property
    def first_path(self) -> str:
        blob = self.old or self.new
        assert blob
        return blob.path


class Lines(NamedTuple):
    """Some of the changed lines of one file. Each begins with a newline."""

    path: str
    added: str
    removed: str


class Trees:
    def __init__(self, git: Git) -> None:
        settings = ["--literal-pathspecs", "-c", "core.bigFileThreshold=20m"]
        self._git = Git(git.cwd, [*git.options, *settings])
        self._plain = git
        self.objects = Objects(git)
        # What a commit holds never changes.
        self.paths = lru_cache(2)(self._paths)
        self.text_at = lru_cache(64)(self._text_at)
        self._compared: dict[tuple[str, str], list[FileChange]] = {}
        self._small_patches: dict[tuple[str, str], list[Lines]] = {}

    def changes(self, old: str, new: str, *, renames: bool = True) -> list[FileChange]:
        if renames and (known := self._compared.get((old, new))) is not None:
            return known
        options = ["-M"] if renames else []
        return self._parsed(self._git.fields("diff-tree", "-r", "-z", *options, old, new))

    def lines(self, old: str, new: str) -> Iterator[Lines]:
        """What the change adds and removes, in pieces of a bounded size.

        The same git call gives `changes`, which the guard asks for next.
        """
        if old == new:
            return
        if (small := self._small_patches.get((old, new))) is not None:
            yield from small
            return
        with self._spooled("diff-tree", "-r", "-z", "-M", "--raw", "-U0", old, new) as file:
            is_small = os.fstat(file.fileno()).st_size < _PIECE
            listed = bytearray()
            while (line := file.readline()) and b"\0\0" not in line:
                listed += line
            last, _, first = line.partition(b"\0\0")
            fields = os.fsdecode(bytes(listed + last)).split("\0") if line else []
            self._compared = {(old, new): self._parsed(fields)}
            pieces = _pieces(chain([first], file))
            if is_small:
                self._small_patches = {(old, new): (small := list(pieces))}
            yield from pieces if small is None else small

    def sizes(self, blobs: Sequence[Blob]) -> list[int]:
        """In bytes. A submodule has none."""
        return [found.size if (found := self.objects.info(blob.id)) else 0 for blob in blobs]

    @contextmanager
    def _spooled(self, command: str, *args: str) -> Iterator[IO[bytes]]:
        """Git's output in a file, since it may be larger than memory should be."""
        with tempfile.NamedTemporaryFile(prefix="midwatch-") as file:
            self._git.run(command, f"--output={file.name}", *args)
            yield file

    @staticmethod
    def _parsed(listed: list[str]) -> list[FileChange]:
        fields, found = iter(listed), []
        for summary in fields:
            old_mode, new_mode, old_id, new_id, status = summary[1:].split()
            path = next(fields)
            new_path = next(fields) if status[0] == "R" else path
            before = None if status == "A" else Blob(path, old_mode, old_id)
            after = None if status == "D" else Blob(new_path, new_mode, new_id)
            found.append(FileChange(before, after))
        return found

    def patch(self, old: str, new: str, paths: Sequence[str] = ()) -> str:
        """Its beginning, if it is long."""
        with self._spooled("diff-tree", "-r", "-M", "-p", "-U3", old, new, "--", *paths) as file:
            text = file.read(_PIECE).decode(errors="replace")
            return text.rstrip("\n") if not file.read(1) else text.rpartition("\n")[0]

    def patches(self, old: str, new: str, paths: Sequence[str]) -> list[str]:
        """One for each file. After a few megabytes, only the beginning of each."""
        found, room = [], _MOST_PATCH
        for text, is_whole in file_pieces(self._git, old, new, paths, room) if paths else ():
            most = max(room, _PIECE // 20)
            found.append(
                text if is_whole and len(text) <= most else text[:most].rpartition("\n")[0]
            )
            room -= len(found[-1])
        return found

    def spots(self, old: str, new: str, values: Sequence[str]) -> list[Spot]:
        """One for each of the values that the change adds."""
        pieces = self.lines(old, new) if values else ()
        paths = {value: piece.path for piece in pieces for value in values if value in piece.added}
        if not paths:
            return []
        found = []
        blobs = {
            os.fsencode(blob.path).decode(errors="replace"): blob.id
            for _, blob in self.changes(old, new)
            if blob
        }
        for value, path in paths.items():
            data = self._git.run("cat-file", "blob", blobs.get(path, ""), allow=None).stdout
            if (start := data.find(wanted := value.encode())) >= 0:
                found.append(Spot(blobs[path], start, len(wanted)))
        return found

    def at(self, spot: Spot) -> str:
        """Empty, if git no longer has it."""
        data = self._git.run("cat-file", "blob", spot.blob, limit=spot.start + spot.length).stdout
        return data[spot.start :].decode(errors="replace")

    def text(self, blob: Blob | None) -> str:
        """Empty for what is no text of a readable size. `store` gives the same bytes back."""
        return self._read(blob.id) if blob and blob.mode.startswith("100") else ""

    def differ(self, old: str, new: str, globs: Sequence[str]) -> bool:
        paths = [f":(glob){each}" for each in globs]
        return not self._plain.succeeds("diff-tree", "-r", "--quiet", old, new, "--", *paths)

    def top_texts(self, commit: str, names: Sequence[str]) -> dict[str, str]:
        """Those of these files that the commit has. A link's text is where it leads."""
        listed = [name for name in names if self.objects.info(f"{commit}:{name}")]
        return {name: self._read(f"{commit}:{name}") for name in listed}

    def begins_with(self, blob: Blob, start: bytes) -> bool:
        return self._git.run("cat-file", "blob", blob.id, limit=len(start)).stdout == start

    def store(self, like: Blob, text: str) -> Blob:
        data = text.encode(errors="surrogateescape")
        return like._replace(id=self._git.text("hash-object", "-w", "--stdin", stdin=data))

    def mentions(self, commit: str, words: str) -> bool:
        return self._git.succeeds("grep", "-q", "-I", "-F", "-w", "-e", words, commit)

    def mentioning(self, commit: str, word: str) -> list[str]:
        found = self._git.run("grep", "-lzIFw", "-e", word, commit, allow=(0, 1)).stdout
        return [entry.partition(":")[2] for entry in os.fsdecode(found).split("\0") if entry]

    def edit(self, commit: str, blobs: Mapping[str, Blob | None]) -> str:
        """The commit's tree with these paths replaced, or removed where there is no blob."""
        nothing = Blob("", "0", "0" * len(commit))
        entries = sorted(
            (blob or nothing._replace(path=path) for path, blob in blobs.items()),
            key=lambda blob: blob.mode,
        )
        listed = b"".join(os.fsencode(f"{blob.mode} {blob.id}\t{blob.path}\0") for blob in entries)
        with tempfile.TemporaryDirectory(prefix="midwatch-") as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            git = Git(self._git.cwd, [*self._git.options, "-c", "core.splitIndex=false"], env)
            git.run("read-tree", "--no-sparse-checkout", commit)
            git.run("update-index", "-z", "--index-info", stdin=listed)
            return git.text("write-tree")

    def _paths(self, commit: str) -> frozenset[str]:
        return frozenset(
            self._git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
        )

    def _text_at(self, commit: str, path: str) -> str:
        return self._read(f"{commit}:{path}") if path in self.paths(commit) else ""

    def _read(self, name: str) -> str:
        data = self.objects.blob(name, _LARGEST_TEXT)
        return "" if b"\0" in data else data.decode(errors="surrogateescape")


def _pieces(patch: Iterable[bytes]) -> Iterator[Lines]:
    path, in_hunks, size = "", False, 0
    added, removed = list[str](), list[str]()
    for data in chain(patch, [b"diff --git "]):
        line = data.decode(errors="replace").removesuffix("\n")
        ends_file = line.startswith("diff --git ")
        if size and (ends_file or size > _PIECE):
            yield Lines(path, "".join(added), "".join(removed))
            added, removed, size = added[-_OVERLAP:], removed[-_OVERLAP:], 0
            added, removed = ([x for x in kept if len(x) < 1_000] for kept in (added, removed))
        if ends_file:
            in_hunks, added, removed = False, [], []
        elif line.startswith("@@"):
            in_hunks = True
        elif not in_hunks and line.startswith("+++ "):
            path = unquote(line[4:].removesuffix("\t")).removeprefix("b/")
        elif in_hunks and line[:1] in ("+", "-"):
            (added if line[0] == "+" else removed).append(f"\n{line[1:]}")
            size += len(line) + 50  # a short line costs more than its text

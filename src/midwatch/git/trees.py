"""Reading and editing trees without checking them out."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from midwatch.git.command import Git

_LARGEST_TEXT = 2_000_000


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


class Trees:
    def __init__(self, git: Git) -> None:
        settings = ["--literal-pathspecs", "-c", "core.bigFileThreshold=20m"]
        self._git = Git(git.cwd, [*git.options, *settings])
        # What a commit holds never changes.
        self.paths = lru_cache(2)(self._paths)
        self.text_at = lru_cache(64)(self._text_at)
        self._compared: dict[tuple[str, str], list[FileChange]] = {}

    def changes(self, old: str, new: str) -> list[FileChange]:
        if (known := self._compared.get((old, new))) is not None:
            return known
        return self._parsed(self._git.fields("diff-tree", "-r", "-z", "-M", old, new))

    def bare_patch(self, old: str, new: str) -> str:
        """Without context. The same call gives `changes`, which the guard asks for next."""
        output = self._git.run("diff-tree", "-r", "-z", "-M", "--raw", "-U0", old, new).stdout
        listed, _, patch = output.partition(b"\0\0")
        changes = self._parsed(os.fsdecode(listed).split("\0") if listed else [])
        self._compared = {(old, new): changes}
        return patch.decode(errors="replace").rstrip("\n")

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
        return self._git.text("diff-tree", "-r", "-M", "-p", "-U3", old, new, "--", *paths)

    def text(self, blob: Blob | None) -> str:
        """Empty for what is no text of a readable size. `store` gives the same bytes back."""
        return self._read(blob.id) if blob and blob.mode.startswith("100") else ""

    def store(self, like: Blob, text: str) -> Blob:
        data = text.encode(errors="surrogateescape")
        return like._replace(id=self._git.text("hash-object", "-w", "--stdin", stdin=data))

    def mentions(self, commit: str, words: str) -> bool:
        return self._git.succeeds("grep", "-q", "-I", "-F", "-w", "-e", words, commit)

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
        data = self._git.run("cat-file", "blob", name, allow=None).stdout
        readable = len(data) <= _LARGEST_TEXT and b"\0" not in data
        return data.decode(errors="surrogateescape") if readable else ""

"""Turning a worktree's files into a tree that holds the agent's change, and nothing else.

The files are what counts. The agent's index and HEAD are read, as data, only to explain them: which
ignored files it meant to add, which ones a sparse checkout hides, and which commit it checked out.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from filecmp import cmp
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from midwatch.core.text import one_line, some
from midwatch.git import submodules
from midwatch.git.command import Git, GitError
from midwatch.git.trees import Blob, FileChange, Trees
from midwatch.git.worktree import LITTER, Worktree
from midwatch.system import files

_NESTED = re.compile(
    r"embedded git repository: (.+)$|'(.+)/' does not have a commit checked out", re.MULTILINE
)
_DISK_FULL = re.compile(r"^.*(No space left on device|Out of diskspace|uota exceeded)\)?$", re.M)
_LINK = "120000"
_MOST_TRIES = 200  # git calls in search of the files that it cannot add
_MOST_COMMITS = 500  # of the agent's own
_is_litter = GitIgnoreSpec.from_lines(LITTER).match_file


class Capture(NamedTuple):
    tree: str
    notes: list[str]  # for the worker, on what was left out
    fault: str  # why a part of its work is missing from the tree


def take(
    worktree: Worktree, base: str, start: str, never: Sequence[str], kept: Path, theirs: Path
) -> Capture:
    """All that is in the worktree, which began as the tree `start` with HEAD at `base`.

    No new path in `never` is taken. Files that cannot be taken go to the folder `kept`. `theirs` is
    the operator's checkout.
    """
    taker = _Taker(worktree, worktree.git, kept)
    taker.add("--all")
    tree = taker.without_accidents(start, never, [theirs, worktree.path.parent])
    tree = taker.relative_to(base, tree)
    if worktree.git_dir.has_stash:
        taker.notes.append("What you stashed is not part of your work until you `git stash pop`.")
    return Capture(tree, taker.notes, taker.fault)


def staged(worktree: Worktree, start: str, never: Sequence[str], kept: Path) -> str:
    """The tree that a commit hook leaves: the tracked files, and what it added or unstaged."""
    taker = _Taker(worktree, worktree.git, kept)
    taker.add("--update")
    if taker.fault:
        raise GitError(taker.fault)
    if taker.listed:
        taker.put(dict.fromkeys(set(worktree.git.fields("ls-files", "-z")) - taker.listed.keys()))
    return taker.without_accidents(start, never, [])


def peek(worktree: Worktree, never: Sequence[str], theirs: Path) -> str:
    """The tree as it is while an agent works, which must not be disturbed."""
    index = worktree.private / "index-peek"
    index.with_suffix(".lock").unlink(missing_ok=True)
    shutil.copy2(worktree.index, index)
    git = Git(worktree.path, worktree.git.options, {"GIT_INDEX_FILE": str(index)})
    taker, start = _Taker(worktree, git, worktree.private), git.text("write-tree")
    said = submodules.add(git, "--all").stderr
    taker.put(dict.fromkeys(one or other for one, other in _NESTED.findall(os.fsdecode(said))))
    return taker.without_accidents(start, never, [theirs, worktree.path.parent])


class _Taker:
    def __init__(self, worktree: Worktree, git: Git, kept: Path) -> None:
        self._worktree, self._git, self._kept, self._root = worktree, git, kept, worktree.path
        self._trees = Trees(worktree.repository.git)
        self.listed: dict[
            str, bool
        ] = {}  # the agent's index: is the path outside a sparse checkout?
        self.notes: list[str] = []
        self.fault = ""

    def add(self, which: str) -> None:
        self._worktree.unlock()
        self._read_agents_index()
        while True:
            added = submodules.add(self._git, which)
            nested = [one or other for one, other in _NESTED.findall(self._complaint(added))]
            pending = self._pending(which) if added.returncode else []
            nested += [path.rstrip("/") for path in pending if path.endswith("/")]
            if not [path for path in dict.fromkeys(nested) if self._unnest(path)]:
                break
        if self.listed:
            forced = self.listed.keys() - set(self._git.fields("ls-files", "-z"))
            pending += [p for p in sorted(forced) if self._is_file(p) and not _is_litter(p)]
        self._add_what_git_takes(list(dict.fromkeys(pending)))

    def without_accidents(self, start: str, never: Sequence[str], elsewhere: list[Path]) -> str:
        if (tree := self._git.text("write-tree")) == start:
            return tree
        changes = self._trees.changes(start, tree, renames=False)
        named, folders = set(never), tuple(path for path in never if path.endswith("/"))
        back = {file.first_path: file.old for file in self._only_normalised(start, changes)}
        links = []
        for old, new in changes:
            if new and not old and (new.path in named or f"{new.path}/".startswith(folders)):
                back[new.path] = None
            elif new and new.mode == _LINK and self._leads_to(new.path, elsewhere):
                back[new.path] = old
                links.append(new.path)
        if links:
            self.notes.append(f"Left out, as a link that no clone could follow: {some(links)}")
        if not back:
            return tree
        self.put(back)
        return self._git.text("write-tree")

    def relative_to(self, base: str, tree: str) -> str:
        """After `git checkout OTHER`, what differs between OTHER and the base is not its change."""
        other = self._checked_out(base)
        if other is None:
            return tree
        edited = {file.first_path for file in self._trees.changes(other, tree, renames=False)}
        back = {
            file.first_path: file.old
            for file in self._trees.changes(base, other, renames=False)
            if file.first_path not in edited
        }
        if not back:
            return tree
        self.notes.append(
            f"You moved HEAD to {other[:8]}. Only the files that you changed from there are your "
            "work. To bring in or undo a commit, use `git cherry-pick` or `git revert`."
        )
        return self._trees.edit(tree, back)

    def put(self, blobs: dict[str, Blob | None]) -> None:
        gone = [path for path, blob in blobs.items() if blob is None]
        entries = [f"{blob.mode} {blob.id}\t{blob.path}" for blob in blobs.values() if blob]
        for option, lines in (("--force-remove --stdin", gone), ("--index-info", entries)):
            if lines:
                self._git.run("update-index", "-z", *option.split(), stdin=_joined(lines))

    def _complaint(self, done: CompletedProcess[bytes]) -> str:
        """What git holds against the files. A full disk is no fault of theirs, so it raises."""
        said = os.fsdecode(done.stderr)
        if done.returncode and (full := _DISK_FULL.search(said)):
            raise GitError(f"Cannot capture {self._root}: {full[0]}")
        return said

    def _checked_out(self, base: str) -> str | None:
        """The operator's commit on which the agent's HEAD stands, if that is not the base."""
        git, own = self._worktree.repository.git, self._worktree.git_dir
        if (head := own.head()) in (None, base):
            return None
        walk = ("rev-list", "--first-parent", f"--max-count={_MOST_COMMITS}", str(head), "--")
        history = git.run(*walk, env=own.objects, allow=None).stdout
        if base.encode() in history.split():
            return None
        known = git.text("cat-file", "--batch-check", stdin=history).splitlines()
        return next((line.split()[0] for line in known if " commit " in line), None)

    def _read_agents_index(self) -> None:
        worktree, own = self._worktree, self._worktree.git_dir
        with suppress(OSError, GitError):
            was, now = worktree.index.stat(), own.index.stat()
            if not own.index.is_file() or was.st_mtime_ns == now.st_mtime_ns:
                return
            copy = shutil.copyfile(own.index, worktree.private / "index-agent")
            git = Git(self._root, self._git.options, {"GIT_INDEX_FILE": str(copy), **own.objects})
            self.listed = {each[2:]: each[0] == "S" for each in git.fields("ls-files", "-z", "-t")}
            absent = [p for p, is_out in self.listed.items() if is_out and not self._is_file(p)]
            if absent:
                options = ("--ignore-skip-worktree-bits", "-z", "--stdin")
                git.run("checkout-index", *options, stdin=_joined(absent))

    def _pending(self, which: str) -> list[str]:
        others = ("--others", "--exclude-standard") if which == "--all" else ()
        return self._git.fields("ls-files", "-z", "--modified", *others)

    def _add_what_git_takes(self, paths: list[str]) -> None:
        """One file can make git give up on all of them, so the list is halved down to it."""
        refused: dict[str, str] = {}
        batches, tries = [paths] if paths else [], 0
        while batches:
            batch, tries = batches.pop(), tries + 1
            add = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            done = self._git.run(*add, stdin=_joined(batch), allow=None)
            said = one_line(self._complaint(done), 300)
            if not (done.returncode or "Ignoring path" in said):
                continue
            if len(batch) > 1 and tries < _MOST_TRIES:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                refused |= dict.fromkeys(batch, said)
        for path in filter(self._is_file, refused):
            self._keep(path)
        if refused:
            self.fault = (
                f"git cannot add {some(list(refused))} ({next(iter(refused.values()))}). "
                f"That is kept in {self._kept}"
            )

    def _unnest(self, path: str) -> bool:
        """Git would store a repository within the worktree as a pointer, without its files."""
        marker = self._root / path / ".git"
        if not os.path.lexists(marker):
            return False
        self.put({path: None})
        if marker.is_dir() and not _is_clone(marker):
            marker.rename(self._worktree.private / f"nested-{os.urandom(4).hex()}.git")
            self.notes.append(f"{path} was a git repository of its own. It is now a plain folder.")
        else:
            self._keep(path)
            self.notes.append(
                f"{path} is a clone or a worktree, and was moved to {self._kept / path}. To make "
                "its files part of your work, copy them without their .git."
            )
        return True

    def _keep(self, path: str) -> None:
        source, target = self._root / path, self._kept / path
        files.remove(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            source.rename(target)
        else:  # a link needs no right to read it
            os.link(source, target, follow_symlinks=False)

    def _only_normalised(self, start: str, changes: list[FileChange]) -> list[FileChange]:
        """Files that are as they were checked out, and that git would now store differently."""
        modified = [c for c in changes if c.old and c.new and c.old.mode == c.new.mode != _LINK]
        folders = {folder for file in modified for folder in Path(file.first_path).parents}
        attributes = [self._root / folder / ".gitattributes" for folder in folders]
        attributes.append(self._worktree.repository.git_dir / "info/attributes")
        is_meant = any(file.first_path.endswith(".gitattributes") for file in changes)
        if is_meant or not (modified and any(path.exists() for path in attributes)):
            return []
        with tempfile.TemporaryDirectory(dir=self._worktree.private) as folder:
            git = Git(self._root, self._git.options, {"GIT_INDEX_FILE": f"{folder}/index"})
            git.run("read-tree", start)
            paths = _joined(file.first_path for file in modified)
            write = ("checkout-index", f"--prefix={folder}/files/", "-z", "--stdin")
            self._complaint(git.run(*write, stdin=paths, allow=None))
            return [
                file
                for file in modified
                if (was := Path(folder, "files", file.first_path)).is_file()
                and self._is_file(file.first_path)
                and cmp(was, self._root / file.first_path, shallow=False)
            ]

    def _leads_to(self, path: str, places: list[Path]) -> bool:
        link = self._root / path
        if not link.is_symlink():
            return False
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self._root) and not link.readlink().is_absolute():
            return False
        return _is_litter(f"{path}/") or any(map(target.is_relative_to, places))

    def _is_file(self, path: str) -> bool:
        return (self._root / path).is_symlink() or (self._root / path).is_file()


def _is_clone(git_dir: Path) -> bool:
    config = git_dir / "config"
    return config.is_file() and b"[remote " in config.read_bytes()


def _joined(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\0" for line in lines)

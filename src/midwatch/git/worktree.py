"""One of Midwatch's own worktrees. Only the keeper that holds it may touch it.

Files go in and out through the operator's repository and an index beside the worktree, neither of
which an agent can write to. The agent has a `.git` of its own, with a copy of that index.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from midwatch.git.command import Git, GitError
from midwatch.git.private import PrivateGitDir
from midwatch.git.repository import Repository
from midwatch.system import files

# Never anyone's work, even in a repository without a .gitignore.
LITTER = ("__pycache__/", ".pytest_cache/", ".venv/", "node_modules/", ".DS_Store")
_SETTINGS = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.safecrlf=false",
    "core.bigFileThreshold=20m",  # a larger file is streamed, and not held in memory
    "index.version=2",
    "checkout.workers=0",  # as many as there are cores, once there are a hundred files to write
)


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository = repository
        self.path = path
        self.private = path.with_name(f"{path.name}.private")
        self.git_dir = PrivateGitDir(repository, path / ".git")
        self.index = self.private / "index"
        self.cache = self.private / "cache"  # for its jobs to write to
        self._excludes = self.private / "excludes"
        self._attributes = self.private / "attributes"  # those that the files were written with
        self._holder = self.private / "holder"
        self._reset: Future[None] | None = None
        options = [f"--git-dir={repository.git_dir}", f"--work-tree={path}"]
        for setting in (f"core.excludesFile={self._excludes}", *_SETTINGS):
            options += ["-c", setting]
        self.git = Git(path, options, {"GIT_INDEX_FILE": str(self.index)})

    @property
    def exists(self) -> bool:
        """In a sandbox, `rm -rf` leaves the empty folder."""
        return self.path.is_dir() and any(self.path.iterdir())

    @contextmanager
    def opening(self, branch: str, head: str, task: str | None) -> Iterator[None]:
        """Make it if need be, with HEAD at `head`. A task finds its own stash and commits again.

        Its own git is written on a thread, so that `show` can write the files meanwhile.
        """
        self._unregister()
        if not (self.exists and self._excludes.exists()):
            self.remove()
            self.path.mkdir(parents=True)
            self.private.mkdir()
            self.exclude([])
        self.cache.mkdir(exist_ok=True)
        self.unlock()
        is_same = bool(task) and _read(self._holder) == task
        with ThreadPoolExecutor(1) as thread:
            self._reset = thread.submit(self.git_dir.reset, branch, head, keep_history=is_same)
            try:
                yield
            finally:
                self._reset.result()
                self._holder.write_text(task or "")

    def remove(self) -> None:
        self._unregister()
        for part in (self.private, self.path):
            files.remove(part)

    def unlock(self) -> None:
        """After a git that was killed. Every earlier holder of the worktree is dead by now."""
        self.index.with_suffix(".lock").unlink(missing_ok=True)

    def exclude(self, paths: Sequence[str]) -> None:
        """Keep these paths out of every capture, besides what git already ignores."""
        chosen = self.repository.config.get("core.excludesfile")
        config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        users = Path(chosen or f"{config_home}/git/ignore").expanduser()
        lines = [_read(users), *LITTER, *map(pattern, paths), ""]
        files.write_whole(self._excludes, os.fsencode("\n".join(lines)))

    def show(self, content: str, keep: Sequence[str] | None) -> None:
        """Make the files those of `content`, as a fresh clone would write them.

        Untracked files go. With `keep`, so do ignored ones, except for what those patterns match.
        """
        self.restore(content)
        self._follow_attributes(content)
        spared = [] if keep is None else ["-x", *(f"--exclude={each}" for each in keep)]
        try:
            self.git.run("clean", "-ffdq", *spared)
        except GitError:  # most likely a read-only folder
            for path in self.untracked():
                if pattern(path) not in (keep or ()):
                    files.remove(self.path / path)
        self.hand_over()

    def hand_over(self) -> None:
        """Give the worktree's own git the index, and the same idea of what is ignored."""
        if self._reset:
            self._reset.result()
        own, theirs = self.git_dir, self.repository.git_dir / "info/exclude"
        for path in (own.index, own.path / "info"):
            if path.is_symlink() or path == own.index:
                files.remove(path)
        (own.path / "info").mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.index, own.index)
        ignored = f"{_read(self._excludes)}\n{_read(theirs)}"
        files.write_whole(own.path / "info/exclude", os.fsencode(ignored))

    def restore(self, content: str) -> None:
        """Put the files of `content` in place, and leave untracked ones alone."""
        self.git.run("read-tree", "--reset", "-u", content)

    def untracked(self) -> list[str]:
        """Ignored or not. A folder that is wholly untracked is one entry."""
        return self.git.fields("ls-files", "-z", "--others", "--directory")

    def not_tracked(self, paths: Sequence[str]) -> list[str]:
        tracked = set(self.git.fields("ls-files", "-z")) if paths else set()
        return [path for path in paths if path not in tracked]

    def _follow_attributes(self, content: str) -> None:
        """Git does not write a file again when only its line endings or its filter change."""
        listed = ""
        if b"attributes" in self.index.read_bytes():  # spares most repositories a git call
            listed = self.git.text("ls-files", "--stage", "--", ":(glob)**/.gitattributes")
        if not self._attributes.exists() or listed != _read(self._attributes):
            if self._attributes.exists():
                self.index.unlink()
                self.restore(content)
            files.write_whole(self._attributes, os.fsencode(listed))

    def _unregister(self) -> None:
        """Releases up to store format 6 made linked worktrees of the operator's repository."""
        link = self.private / "gitfile"
        if named := _read(link).removeprefix("gitdir: ").strip():
            if (self.path / named / "commondir").exists():
                files.remove(self.path / named)
            self._attributes.write_text("unknown")
            link.unlink()


def pattern(path: str) -> str:
    """The ignore pattern that matches this path alone."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def _read(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""

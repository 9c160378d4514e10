"""One of Midwatch's own worktrees. Only the keeper that holds it may touch it.

An agent can do anything to a worktree's HEAD, its index and its `.git` file, so none of them is
trusted. Files go in and out through a private index, and the agent is handed a copy of it.
"""

import os
import re
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from midwatch.git.command import Git, GitError
from midwatch.git.repository import Repository
from midwatch.system import files
from midwatch.system.locks import locked

# Never anyone's work, even in a repository without a .gitignore.
_LITTER = ("__pycache__/", ".pytest_cache/", ".venv/", "node_modules/", ".DS_Store")
_UNFINISHED = (
    *("index.lock", "HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock", "config.worktree"),
    *("MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "BISECT_START"),
    *("rebase-merge", "rebase-apply", "sequencer"),
    "info",  # the patterns of a sparse checkout, which git copies from the operator's
)
_NESTED = re.compile(
    r"embedded git repository: (.+)$|'(.+)/' does not have a commit checked out", re.MULTILINE
)


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository = repository
        self.path = path
        self.private = path.with_name(f"{path.name}.private")
        self._index = self.private / "index"
        self._excludes = self.private / "excludes"
        self._link = self.private / "gitfile"  # a copy of `.git`, written once all is in place
        settings = (
            f"core.excludesFile={self._excludes}",
            "core.sparseCheckout=false",
            "core.splitIndex=false",
            "core.untrackedCache=false",
            "core.ignoreStat=false",
            "core.safecrlf=false",
        )
        options = [f"--git-dir={repository.git_dir}", f"--work-tree={path}"]
        options += [word for setting in settings for word in ("-c", setting)]
        self.git = Git(path, options, {"GIT_INDEX_FILE": str(self._index)})

    @property
    def admin(self) -> Path | None:
        """Git's own folder for this worktree, if the worktree is whole."""
        if not (self._link.exists() and self.path.is_dir()):
            return None
        admin = self.path / os.fsdecode(self._link.read_bytes()).removeprefix("gitdir: ").strip()
        return admin if (admin / "commondir").exists() else None

    def create(self, commit: str, lock: Path) -> None:
        """`lock` keeps two creations in one repository apart, which git does not."""
        for leftover in (self.path, self.private):
            files.remove(leftover)
        self.private.mkdir(parents=True)
        with locked(lock):
            add = ("worktree", "add", "-q", "-f", "-f", "--detach", "--no-checkout")
            self.repository.on_worktrees(*add, str(self.path), commit)
        self.exclude([])
        files.write_whole(self._link, (self.path / ".git").read_bytes())

    def remove(self) -> None:
        admin = self.admin
        for part in (self.private, self.path, *([admin] if admin else [])):
            files.remove(part)

    def exclude(self, paths: Sequence[str]) -> None:
        """Keep these paths out of every capture, besides what git already ignores."""
        chosen = self.repository.config.get("core.excludesfile")
        config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        users = Path(chosen or f"{config_home}/git/ignore").expanduser()
        own = os.fsencode("\n".join(["", *_LITTER, *map(_pattern, paths), ""]))
        files.write_whole(self._excludes, (users.read_bytes() if users.is_file() else b"") + own)

    def show(self, head: str, content: str, keep: Sequence[str] | None) -> None:
        """Make the files those of `content` and put HEAD at `head`.

        Untracked files go. With `keep`, so do ignored ones, except for those paths.
        """
        self._tidy(head)
        self.restore(content)
        spared = [] if keep is None else ["-x", *(f"--exclude={_pattern(p)}" for p in keep)]
        try:
            self.git.run("clean", "-ffdq", *spared)
        except GitError:  # most likely a read-only folder
            for path in self.untracked():
                if path not in (keep or ()):
                    files.remove(self.path / path)
        if admin := self.admin:
            files.remove(admin / "index")
            shutil.copy2(self._index, admin / "index")

    def restore(self, content: str) -> None:
        """Put the files of `content` in place, and leave untracked ones alone."""
        self.git.run("read-tree", "--reset", "-u", content)

    def untracked(self) -> list[str]:
        """Ignored or not. A folder that is wholly untracked is one entry."""
        return self.git.fields("ls-files", "-z", "--others", "--directory")

    def not_tracked(self, paths: Sequence[str]) -> list[str]:
        tracked = set(self.git.fields("ls-files", "-z")) if paths else set()
        return [path for path in paths if path not in tracked]

    def capture(self, head: str, never: Sequence[str]) -> tuple[str, list[str]]:
        """The tree of all that is in the worktree now, and remarks on what was left out."""
        self._tidy(head)
        notes: list[str] = []
        start = self.git.text("write-tree") if never else ""
        while True:
            added = self.git.run("add", "-A", "--ignore-errors", allow=None)
            said = os.fsdecode(added.stderr)
            if not self._flatten_nested(said, notes):
                break
        if added.returncode:
            if added.returncode != 1 or "No space left" in said or "quota" in said:
                raise GitError(f"Cannot capture {self.path}: {said.strip()}")
            notes.append(f"Git could not take some files, so they are not in your work:\n{said}")
        if never:
            unstage_new(self.git, start, never)
        return self.git.text("write-tree"), notes

    def peek(self, never: Sequence[str]) -> str:
        """The tree as it is while an agent works, which must not be disturbed."""
        index = self.private / "index-peek"
        index.with_suffix(".lock").unlink(missing_ok=True)
        shutil.copy2(self._index, index)
        git = Git(self.path, self.git.options, {"GIT_INDEX_FILE": str(index)})
        start = git.text("write-tree")
        said = os.fsdecode(git.run("add", "-A", "--ignore-errors", allow=(0, 1)).stderr)
        _forget(git, [one or other for one, other in _NESTED.findall(said)])
        unstage_new(git, start, never)
        return git.text("write-tree")

    def _flatten_nested(self, said: str, notes: list[str]) -> bool:
        """Git would store a repository within the worktree as a pointer, without its files."""
        nested = [one or other for one, other in _NESTED.findall(said)]
        nested = [path for path in nested if (self.path / path / ".git").exists()]
        for path in nested:
            (self.path / path / ".git").rename(self.private / f"nested-{os.urandom(4).hex()}.git")
            _forget(self.git, [path])
            notes.append(f"{path} was a git repository of its own. It is now a plain folder.")
        return bool(nested)

    def _tidy(self, head: str) -> None:
        """Undo what an agent or a kill did to git's state. Every earlier holder is dead by now."""
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        if (admin := self.admin) is None:
            return
        for name in set(_UNFINISHED).intersection(entry.name for entry in admin.iterdir()):
            files.remove(admin / name)
        _ensure(self.path / ".git", self._link.read_bytes())
        if (admin / "reftable").exists():
            Git(self.path).run("update-ref", "--no-deref", "HEAD", head)
        else:
            _ensure(admin / "HEAD", f"{head}\n".encode())


def _ensure(path: Path, content: bytes) -> None:
    """Make it a plain file with this content. Usually it is one already."""
    with suppress(OSError):
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            files.remove(path)
        elif status.st_size == len(content) and path.read_bytes() == content:
            return
    files.write_whole(path, content)


def unstage_new(git: Git, since: str, paths: Sequence[str]) -> None:
    """Take out of the index what it has gained at these paths. A folder's ends in a slash."""
    added = git.fields("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", since)
    named, folders = set(paths), tuple(path for path in paths if path.endswith("/"))
    _forget(git, [path for path in added if path in named or path.startswith(folders)])


def _forget(git: Git, paths: Sequence[str]) -> None:
    if listed := b"".join(os.fsencode(path) + b"\0" for path in paths):
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=listed)


def _pattern(path: str) -> str:
    """The ignore pattern that matches this path alone."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")

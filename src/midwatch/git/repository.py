"""The repository's objects and refs: all of git that the controller needs, with no worktree."""

import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.records import Work
from midwatch.git.command import IDENTITY, Git, GitError
from midwatch.git.trees import Trees
from midwatch.system.locks import locked


class Branch(NamedTuple):
    commit: str
    checked_out_at: str  # empty if nowhere


class Merge(NamedTuple):
    tree: str  # with conflict markers, if there are conflicts
    conflicts: list[str]  # git's own description of each


class Size(Struct, frozen=True):
    files: int
    added: int  # lines
    removed: int


class Repository:
    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.git = Git(git_dir, [f"--git-dir={git_dir}"])
        self.trees = Trees(self.git)
        self._known_trees: dict[str, str] = {}

    def branch(self, name: str) -> Branch | None:
        ref = f"refs/heads/{name}"
        if commit := self._plainly_at(ref):
            return Branch(commit, "")
        listed = self.on_worktrees(
            "for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", ref
        )
        for line in listed.splitlines():
            found, commit, path = line.split(" ", 2)
            if found == ref:
                return Branch(commit, path)
        return None

    def _plainly_at(self, ref: str) -> str | None:
        """Spares a git call in the usual case: a loose ref that no worktree has checked out."""
        try:
            commit = (self.git_dir / ref).read_text().strip()
            heads = [self.git_dir / "HEAD", *self.git_dir.glob("worktrees/*/HEAD")]
            named = {os.fsdecode(head.read_bytes()).strip() for head in heads}
            linked = any(head.is_symlink() for head in heads)
        except (OSError, ValueError):
            return None
        is_hash = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit)
        return commit if is_hash and not linked and f"ref: {ref}" not in named else None

    def checkouts(self) -> list[Path]:
        """The main one and every linked worktree."""
        fields = self.on_worktrees("worktree", "list", "--porcelain", "-z").split("\0")
        return [Path(f.removeprefix("worktree ")) for f in fields if f.startswith("worktree ")]

    def on_worktrees(self, *args: str) -> str:
        """Git dies if it reads a worktree that another process is just making or removing."""
        for pause in (0.05, 0.2, 1):
            try:
                return self.git.text(*args)
            except GitError as error:
                if "commondir" not in str(error):
                    raise
            time.sleep(pause)
        return self.git.text(*args)

    def refs(self, *prefixes: str) -> dict[str, str]:
        listed = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listed.splitlines())

    def tree(self, commit: str) -> str:
        """Give it a hash and not a ref, since the answer is remembered."""
        if commit not in self._known_trees:
            self._known_trees[commit] = self.git.text("rev-parse", "--verify", f"{commit}^{{tree}}")
        return self._known_trees[commit]

    def contains(self, head: str, commit: str) -> bool:
        return self.git.run("merge-base", "--is-ancestor", commit, head, allow=None).returncode == 0

    def diff(self, old: str, new: str, *options: str) -> str:
        return self.git.text("diff-tree", "-r", "-M", *(options or ["-p"]), old, new)

    def sizes(self, parents: dict[str, str]) -> dict[str, Size]:
        """Of each commit against the given parent, in one call. One that is gone is left out."""
        pairs = "".join(f"{commit} {parent}\n" for commit, parent in parents.items()).encode()
        said = self.git.text("diff-tree", "--stdin", "-r", "-M", "--shortstat", stdin=pairs)
        stat = r"(\w+)\n (\d+) files? changed(?:, (\d+) insertion\S+\))?(?:, (\d+) deletion)?"
        return {
            commit: Size(*(int(number or 0) for number in numbers))
            for commit, *numbers in re.findall(stat, said)
        }

    def merge(self, work: Work, head: str) -> Merge:
        """The work's changes, and only those, applied to `head`."""
        if work.base == head:
            return Merge(work.tree, [])
        if not self.contains(head, work.base):
            # The branch was rewritten. Give git a history in which the work's base is the fork.
            head = self.snapshot(self.tree(head), work.base, "The rewritten branch")
        return self.merge_commits(head, work.commit)

    def merge_commits(self, ours: str, theirs: str) -> Merge:
        merged = self.git.run("merge-tree", "--write-tree", ours, theirs, allow=(0, 1))
        tree, *lines = merged.stdout.decode(errors="replace").splitlines()
        conflicts = [line for line in lines if line.startswith("CONFLICT")]
        return Merge(tree, conflicts or (["CONFLICT"] if merged.returncode else []))

    def snapshot(self, tree: str, parent: str, message: str) -> str:
        """A commit of Midwatch's own, which never reaches the branch."""
        return self.git.text("commit-tree", tree, "-p", parent, "-m", message, env=IDENTITY)

    def commit(
        self, tree: str, parents: list[str], message: str, remedy: str = "answer retry"
    ) -> str:
        """A commit in the operator's name, signed if the repository's commits are."""
        signs = self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")
        args = (
            "commit-tree",
            *(["-S"] if signs else []),
            *(word for p in parents for word in ("-p", p)),
            tree,
        )
        try:
            made = self.git.run(
                *args, stdin=message.encode(), env=self.missing_identity, time_limit=60
            )
        except GitError as error:
            if not signs:
                raise
            del self.config  # the remedy may be to change it
            raise GitError(
                f"The work is kept, but its commit cannot be signed ({error}). Unlock the key or "
                f"unset commit.gpgSign, then {remedy}.",
                retry_after=600,
            ) from None
        commit = made.stdout.decode().strip()
        self._known_trees[commit] = tree
        return commit

    def commit_hooks(self, checkout: Path) -> Path | None:
        """The operator's own folder of hooks, if a commit would run any of them."""
        chosen = self.config.get("core.hookspath")
        folder = checkout / Path(chosen).expanduser() if chosen else self.git_dir / "hooks"
        names = ("pre-commit", "prepare-commit-msg", "commit-msg")
        return folder if any(os.access(folder / name, os.X_OK) for name in names) else None

    @cached_property
    def config(self) -> dict[str, str]:
        entries = self.git.fields("config", "--list", "-z")
        entries.remove("core.hookspath\n/dev/null")  # Midwatch's own
        pairs = (entry.partition("\n") for entry in entries)
        return {key: value if newline else "true" for key, newline, value in pairs}

    @property
    def missing_identity(self) -> dict[str, str]:
        def is_set(variable: str) -> bool:
            _, who, what = variable.lower().split("_")
            configured = self.config.get(f"{who}.{what}") or self.config.get(f"user.{what}")
            return bool(configured or os.environ.get(variable))

        return {variable: value for variable, value in IDENTITY.items() if not is_set(variable)}

    def move(self, ref: str, new: str, old: str | None, intent: Path) -> None:
        """Compare and swap: `old` is what the ref must hold, "" for nothing, None for anything.

        Git inherits a lock on the file `intent`. Whoever gets that lock and finds the file not
        empty knows that an earlier git was killed, and which lock file it may have left behind.
        """
        with locked(intent) as lock:
            if unfinished := intent.read_text().split():
                self._clear_lock(*unfinished)
            intent.write_text(f"{ref} {new}")
            expected = [] if old is None else [old]
            moved = self.git.run("update-ref", ref, new, *expected, hold=lock, allow=None)
            if moved.returncode >= 0:
                intent.write_text("")
            if moved.returncode:
                said = " ".join(moved.stderr.decode(errors="replace").split())
                raise GitError(f"Cannot move {ref}: {said}", retry_after=5)

    def _clear_lock(self, ref: str, commit: str) -> None:
        lock = self.git_dir / f"{ref}.lock"
        if lock.is_file() and commit.startswith(lock.read_text().strip()):
            lock.unlink()

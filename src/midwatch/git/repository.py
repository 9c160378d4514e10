"""The repository's objects and refs: all of git that the controller needs, with no worktree."""

import os
import re
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.commit_messages import TASK_TRAILER
from midwatch.core.records import Work
from midwatch.git.command import IDENTITY, Git, GitError
from midwatch.git.trees import Trees
from midwatch.system.locks import locked

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")


class Branch(NamedTuple):
    commit: str
    checked_out_at: str  # empty if nowhere


class Merge(NamedTuple):
    tree: str  # with conflict markers, if there are conflicts
    conflicts: list[str]  # git's own description of each


class Link(NamedTuple):
    """A commit in a branch's line of first parents."""

    commit: str
    parents: list[str]
    task: str  # by its trailer; empty without one


class Size(Struct, frozen=True):
    files: int
    added: int  # lines
    removed: int


def kept_names(ref: str, commit: str) -> tuple[str, str]:
    """The names that `Repository.keep` tries."""
    return ref, f"{ref}-{commit[:12]}"


class Repository:
    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.git = Git(git_dir, [f"--git-dir={git_dir}"])
        self.trees = Trees(self.git)
        self._known_trees: dict[str, str] = {}
        self._pinned: set[tuple[str, str]] = set()

    def branch(self, name: str) -> Branch | None:
        ref = f"refs/heads/{name}"
        if commit := self._plainly_at(ref):
            return Branch(commit, "")
        listed = self._on_worktrees(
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
        """The main one, where it is in the usual place, and every linked worktree."""
        found = [self.git_dir.parent] if self.git_dir.name == ".git" else []
        for link in self.git_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                named = link.parent / os.fsdecode(link.read_bytes()).rstrip("\n")
                found.append(named.parent.resolve())
        return found

    def _on_worktrees(self, *args: str) -> str:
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

    def ref(self, name: str) -> str | None:
        return self.refs(name).get(name)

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

    def adds_to(self, ours: str, theirs: str) -> list[str]:
        """The files that merging `theirs` would change. None, if `ours` has it in any form."""
        if self.contains(ours, theirs):
            return []
        related = self.git.succeeds("merge-base", ours, theirs)
        merged = self.merge_commits(ours, theirs).tree if related else theirs
        return self.git.fields("diff-tree", "-r", "-z", "--name-only", ours, merged)

    def named_in_trailers(self, key: str, tip: str, since: str) -> list[str]:
        """The values of a trailer in the commits of `tip` that `since` lacks, oldest first."""
        values = f"--format=%(trailers:key={key},valueonly)"
        listing = ("rev-list", "--reverse", "--no-commit-header", values, tip, f"^{since}", "--")
        return self.git.text(*listing).split()

    def chain(self, tip: str, since: str) -> list[Link]:
        """Oldest first."""
        layout = f"--format=%H%x00%P%x00%(trailers:key={TASK_TRAILER},valueonly,separator=%x20)"
        listing = ("rev-list", "--first-parent", "--reverse", "--no-commit-header", layout)
        rows = (row.split("\0") for row in self.git.text(*listing, tip, f"^{since}").split("\n"))
        return [Link(row[0], row[1].split(), row[2].strip()) for row in rows if len(row) == 3]

    def is_shared(self, commit: str, branch: str) -> bool:
        """Whether another branch has it, here or on a remote."""
        having = self.refs("--contains", commit, "refs/heads", "refs/remotes")
        return bool(having.keys() - {f"refs/heads/{branch}"})

    def recommit(self, commit: str, tree: str, parents: list[str]) -> str:
        """A commit with the author and the message of this one."""
        layout = "--format=%an%x00%ae%x00%aI%x00%B"
        *author, message = self.git.text(
            "rev-list", "-1", "--no-commit-header", layout, commit
        ).split("\0")
        names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
        env = dict(zip(names, author, strict=True))
        return self.commit(tree, parents, f"{message.rstrip()}\n", "run this again", env)

    def rivals(self, work: Work, head: str) -> list[str]:
        """The latest commits since the work's base that changed a file of its, as log lines."""
        paths = [file.first_path for file in self.trees.changes(work.base, work.commit)[:300]]
        log = ("rev-list", "--no-commit-header", "--max-count=5", "--format=%h %s")
        literal = [f":(literal){path}" for path in paths]
        return self.git.text(*log, f"{work.base}..{head}", "--", *literal).splitlines()

    def merge_tree(self, ours: str, theirs: str, *options: str) -> CompletedProcess[bytes]:
        """By the attributes of `ours`, as `git merge` would. Git reads them from files."""
        with tempfile.TemporaryDirectory(prefix="midwatch-") as folder:
            for path in self.trees.paths(ours):
                if path.rpartition("/")[2] == ".gitattributes" and ".." not in path.split("/"):
                    (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(os.fsencode(self.trees.text_at(ours, path)))
            where = [*self.git.options, f"--work-tree={folder}"]
            git = Git(Path(folder), where, {"GIT_INDEX_FILE": f"{folder}/.no-index"})
            return git.run("merge-tree", "--write-tree", *options, ours, theirs, allow=(0, 1))

    def merge_commits(self, ours: str, theirs: str) -> Merge:
        merged = self.merge_tree(ours, theirs)
        tree, *lines = merged.stdout.decode(errors="replace").splitlines()
        conflicts = [line for line in lines if line.startswith("CONFLICT")]
        return Merge(tree, conflicts or (["CONFLICT"] if merged.returncode else []))

    def snapshot(self, tree: str, parent: str, message: str) -> str:
        """A commit of Midwatch's own, which never reaches the branch."""
        return self.git.text("commit-tree", tree, "-p", parent, "-m", message, env=IDENTITY)

    def commit(
        self,
        tree: str,
        parents: list[str],
        message: str,
        remedy: str = "answer retry",
        author: dict[str, str] | None = None,
    ) -> str:
        """A commit in the operator's name, signed if the repository's commits are."""
        signs = self.signs
        args = (
            "commit-tree",
            *(["-S"] if signs else []),
            *(word for p in parents for word in ("-p", p)),
            tree,
        )
        try:
            env = self.missing_identity | (author or {})
            made = self.git.run(*args, stdin=os.fsencode(message), env=env, time_limit=60)
        except GitError as error:
            if not signs:
                raise
            del self.config, self._settings  # the remedy may be to change it
            raise GitError(
                f"A commit cannot be signed ({error}). No work is lost. Unlock the key or "
                f"unset commit.gpgSign, then {remedy}.",
                retry_after=600,
            ) from None
        commit = made.stdout.decode().strip()
        self._known_trees[commit] = tree
        return commit

    def last_change(self, commit: str) -> tuple[str, str]:
        """Its first parent, or itself if it has none, and its message."""
        shown = self.git.text("rev-list", "-1", "--no-commit-header", "--format=%P%n%B", commit)
        parents, _, message = shown.partition("\n")
        return (parents.split() or [commit])[0], f"{message}\n"

    def commit_hooks(self, checkout: Path) -> Path | None:
        """The operator's own folder of hooks, if a commit would run any of them."""
        chosen = self.config.get("core.hookspath")
        folder = checkout / Path(chosen).expanduser() if chosen else self.git_dir / "hooks"
        configured = (re.fullmatch(r"hook\..+\.event\n(.*)", entry) for _, entry in self._settings)
        events = {found[1] for found in configured if found}
        runs = any(name in events or os.access(folder / name, os.X_OK) for name in COMMIT_HOOKS)
        return folder if runs else None

    @cached_property
    def config(self) -> dict[str, str]:
        entries = [entry for _, entry in self._settings]
        entries.remove("core.hookspath\n/dev/null")  # Midwatch's own
        pairs = (entry.partition("\n") for entry in entries)
        return {key: value if newline else "true" for key, newline, value in pairs}

    @property
    def signs(self) -> bool:
        return self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")

    @property
    def is_encrypted(self) -> bool:
        """In part, by git-crypt."""
        return (self.git_dir / "git-crypt").is_dir()

    @property
    def config_files(self) -> set[Path]:
        """Those from which a setting comes."""
        origins = (origin.partition("file:")[2] for origin, _ in self._settings)
        return {self.git_dir / origin for origin in origins if origin}

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        fields = self.git.fields("config", "--list", "--show-origin", "-z")
        return list(zip(fields[::2], fields[1::2], strict=True))

    @property
    def missing_identity(self) -> dict[str, str]:
        def is_set(variable: str) -> bool:
            _, who, what = variable.lower().split("_")
            configured = self.config.get(f"{who}.{what}") or self.config.get(f"user.{what}")
            return bool(configured or os.environ.get(variable))

        return {variable: value for variable, value in IDENTITY.items() if not is_set(variable)}

    def keep(self, ref: str, commit: str, intent: Path) -> str:
        """Make a ref for the commit, and give its name. No ref is ever overwritten.

        A store that was restored from a backup hands out the names of later turns again.
        """
        for name in kept_names(ref, commit):
            try:
                self.move(name, commit, "", intent)
            except GitError:
                if (found := self.ref(name)) is None:
                    raise
                if found != commit:
                    continue
            return name
        raise GitError(f"Cannot keep {commit[:8]}: {ref} is taken.")

    def pin(self, goal: str, commit: str, intent: Path) -> None:
        """Keep `git gc` from pruning a commit that only the store knows of."""
        if (goal, commit) not in self._pinned:
            self.keep(f"refs/midwatch/{goal}/pins/{commit[:16]}", commit, intent)
            self._pinned.add((goal, commit))

    def unpin(self, goal: str) -> None:
        """For a goal that is forgotten before its first turn."""
        deletions = "".join(f"delete {ref}\n" for ref in self.refs(f"refs/midwatch/{goal}/pins"))
        self.git.run("update-ref", "--stdin", stdin=deletions.encode())

    def move(self, ref: str, new: str, old: str, intent: Path) -> None:
        """Compare and swap: `old` is what the ref must hold, or "" for nothing.

        Git inherits a lock on the file `intent`. Whoever gets that lock and finds the file not
        empty knows that an earlier git was killed, and which lock file it may have left behind.
        """
        with locked(intent) as lock:
            if unfinished := intent.read_text().split():
                self._clear_lock(*unfinished)
            intent.write_text(f"{ref} {new}")
            moved = self.git.run("update-ref", ref, new, old, hold=lock, allow=None)
            if moved.returncode >= 0:
                intent.write_text("")
            if moved.returncode:
                said = " ".join(moved.stderr.decode(errors="replace").split())
                raise GitError(f"Cannot move {ref}: {said}", retry_after=5)

    def _clear_lock(self, ref: str, commit: str) -> None:
        lock = self.git_dir / f"{ref}.lock"
        if lock.is_file() and commit.startswith(lock.read_text().strip()):
            lock.unlink()

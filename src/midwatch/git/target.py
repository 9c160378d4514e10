"""The branch that the operator has checked out, as the target of a merge."""

import os
from dataclasses import dataclass

from midwatch.core.text import one_line
from midwatch.errors import InputError
from midwatch.git.checkout import Checkout
from midwatch.git.command import Git, GitError
from midwatch.git.following import untracked_in_the_way

_UNDER_WAY = {
    "rebase-merge": "A rebase",
    "rebase-apply": "A rebase or `git am`",
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "sequencer": "A cherry-pick or revert",
    "BISECT_LOG": "A bisection",
}


@dataclass(frozen=True)
class Target:
    checkout: Checkout
    branch: str
    commit: str

    @classmethod
    def find(cls, checkout: Checkout) -> "Target":
        """Refuses a checkout that is not at rest on a branch."""
        git = checkout.git
        own = checkout.root / git.text("rev-parse", "--git-dir")
        for name, what in _UNDER_WAY.items():
            if (own / name).exists():
                raise InputError(f"{what} is in progress here. Finish or abort it first.")
        if git.fields("ls-files", "-z", "--unmerged"):
            raise InputError("This checkout has unresolved conflicts. Resolve them first.")
        ref = os.fsdecode(git.run("symbolic-ref", "-q", "HEAD", allow=(0, 1)).stdout).rstrip("\n")
        if not (branch := ref.removeprefix("refs/heads/")):
            raise InputError("HEAD is detached. Choose the branch to merge into: `git switch`.")
        commit = git.run("rev-parse", "-q", "--verify", ref, allow=(0, 1)).stdout.decode().strip()
        if not commit:
            raise InputError(f"{branch} has no commits yet. Switch to the branch to merge into.")
        # With a ref locked, git would change the files and only then fail.
        for lock in (own / "index.lock", own / "HEAD.lock", checkout.git_dir / f"{ref}.lock"):
            if lock.exists():
                raise InputError(f"Git holds {lock}. If no git is running, remove that file.")
        return cls(checkout, branch, commit)

    def merged_with(self, commit: str) -> tuple[str, list[str]]:
        """The tree of the merge, and the files that conflict. Only objects are written."""
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        done = self.checkout.git.run("merge-tree", *options, self.commit, commit, allow=(0, 1))
        tree, *files = filter(None, os.fsdecode(done.stdout).split("\0"))
        return tree, files or (["a renamed folder"] if done.returncode else [])

    def in_the_way(self, tree: str) -> list[str]:
        """The edited, untracked and ignored files that moving to `tree` would overwrite."""
        git, names = self.checkout.git, ("-z", "--name-only")
        changed = set(git.fields("diff-tree", "-r", *names, self.commit, tree))
        to_stage = set(git.fields("diff-index", "--cached", *names, tree))
        status = ("--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules")
        edited = [
            path
            for entry in git.fields("status", *status)
            # One that is staged just as it will be is what an interrupted merge leaves.
            if (path := entry[3:]) in changed and (entry[1] != " " or path in to_stage)
        ]
        return sorted({*edited, *untracked_in_the_way(self.checkout.root, self.commit, tree)})

    def advance(self, commit: str, hold: int) -> None:
        """Files, index and ref in one git process, which finishes even if Midwatch is killed."""
        git = Git(self.checkout.root, ["-c", f"branch.{self.branch}.mergeOptions="])
        options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore")
        env = {"GIT_REFLOG_ACTION": "midwatch merge"}
        done = git.run("merge", *options, commit, env=env, hold=hold, allow=None)
        if done.returncode:
            said = one_line(done.stderr.decode(errors="replace"), 600)
            raise GitError(f"Git would not move {self.branch}: {said}")

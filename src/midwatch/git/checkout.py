"""The operator's checkout, which Midwatch finds and reads but does not change."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from midwatch.core.text import first_line
from midwatch.errors import InputError
from midwatch.git.command import Git

OLDEST_GIT = (2, 38)


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_dir: Path  # the common one, also from a linked worktree

    @classmethod
    def find(cls, start: Path) -> "Checkout":
        if not start.is_dir():
            raise InputError(f"{start} is not a folder. Give the path of a git repository.")
        found = Git(start).run("rev-parse", "--show-toplevel", "--git-common-dir", allow=None)
        said = found.stderr.decode(errors="replace")
        if "not a git repository" in said:
            raise InputError(
                f"{start} is not in a git repository. Change to one, or make one with `git init`."
            )
        if found.returncode:
            raise InputError(f"git finds no checkout at {start}: {first_line(said, 300)}")
        try:
            root, git_dir = found.stdout.decode().splitlines()
        except ValueError:
            raise InputError(
                f"The path {os.fsencode(start)!r} is not one line of UTF-8. Rename the folder."
            ) from None
        return cls(Path(root).resolve(), (start / git_dir).resolve())

    @property
    def git(self) -> Git:
        return Git(self.root, ["--no-optional-locks"])

    def git_version(self) -> str:
        version = self.git.text("version").removeprefix("git version ")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
            raise InputError(f"git {version} is too old. Install git 2.38 or later.")
        return version

    def resolve(self, ref: str) -> tuple[str, str]:
        """The commit that `ref` names, and the name to remember it by."""
        verify = ("rev-parse", "--quiet", "--verify")
        found = self.git.run(*verify, "--end-of-options", f"{ref}^{{commit}}", allow=None)
        if found.returncode and ref == "HEAD":
            raise InputError(
                "This repository has no commits yet. Make one first: "
                '`git add -A && git commit -m "Start"`.'
            )
        if found.returncode:
            raise InputError(f"{ref!r} is not a commit here. Give --from a branch, tag or hash.")
        commit = found.stdout.decode().strip()
        named = self.git.run(*verify, "--symbolic-full-name", "--end-of-options", ref, allow=None)
        name = named.stdout.decode(errors="replace").strip()
        return commit, name if name.startswith("refs/") else commit

    def uncommitted(self) -> list[str]:
        changes = self.git.fields("status", "--porcelain", "-z", "--no-renames")
        return [change[3:] for change in changes]

    def ignored(self) -> list[str]:
        """A folder that is wholly ignored is one entry, which ends in a slash."""
        return self.git.fields("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")

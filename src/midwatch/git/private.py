"""A worktree's own `.git`: a repository that borrows the operator's objects, and shares no more.

An agent may do anything to it. Midwatch writes it afresh for each job, and never runs git on it:
its configuration could name a program, which would then run outside the sandbox.
"""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from midwatch.git.repository import Repository
from midwatch.system import files

_SHOWN = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
_COPIED = ("shallow", "info/attributes", "git-crypt/keys")
_HISTORY = {"objects", "refs", "logs", "lfs"}  # the agent's commits, branches and stash
_NO_PUSH = "/Midwatch-lands-the-work/so-nothing-is-pushed-from-here/"
_SETTINGS = """
[core]
    bare = false
    logAllRefUpdates = true
    sparseCheckout = false
    splitIndex = false
    fsmonitor = false
    trustctime = false
[gc]
    auto = 0
[maintenance]
    auto = false
"""


class PrivateGitDir:
    def __init__(self, repository: Repository, path: Path) -> None:
        self._repository, self.path = repository, path
        self.index = path / "index"
        self._alternates = path / "objects/info/alternates"

    def reset(self, branch: str, head: str, *, keep_history: bool) -> None:
        """The operator's refs and settings as they are now, with `branch` checked out at `head`."""
        path, theirs = self.path, self._repository.git_dir
        if keep_history and not path.is_symlink() and self._alternates.is_file():
            for entry in path.iterdir():
                if entry.name not in _HISTORY:
                    files.remove(entry)
        else:
            files.remove(path)
            self._alternates.parent.mkdir(parents=True)
            self._alternates.write_bytes(os.fsencode(theirs / "objects") + b"\n")
        for folder in ("refs/heads", "refs/tags", "info", "hooks"):
            (path / folder).mkdir(parents=True, exist_ok=True)
        listed = self._repository.git.run(
            "for-each-ref", "--format=%(objectname) %(refname)", *_SHOWN
        )
        (path / "packed-refs").write_bytes(listed.stdout)
        (path / "config").write_bytes(os.fsencode(bare_config(head) + self._settings()))
        ref = path / "refs/heads" / branch
        for taken in (ref.parent, ref):  # the agent may have made a branch in the way
            if taken.is_symlink() or taken.is_dir() == (taken == ref):
                files.remove(taken)
        ref.parent.mkdir(exist_ok=True)
        ref.write_text(f"{head}\n")
        (path / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
        for name in _COPIED:
            if (theirs / name).is_dir():
                shutil.copytree(theirs / name, path / name)
            elif (theirs / name).is_file():
                shutil.copyfile(theirs / name, path / name)

    def head(self) -> str | None:
        """The commit at which the agent left HEAD, if that can be told."""
        found = self._text("HEAD").strip()
        if ref := found.partition("ref: ")[2]:
            packed = re.search(rf"^(\w+) {re.escape(ref)}$", self._text("packed-refs"), re.M)
            found = self._text(ref).strip() or (packed[1] if packed else "")
        return found if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", found) else None

    @property
    def has_stash(self) -> bool:
        return bool(self._text("logs/refs/stash"))

    @property
    def objects(self) -> dict[str, str]:
        """With this environment git reads the agent's objects too. Write none with it."""
        return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": _quoted(str(self.path / "objects"))}

    def _text(self, name: str) -> str:
        with suppress(OSError, ValueError):
            if (self.path / name).is_file():
                return os.fsdecode((self.path / name).read_bytes())
        return ""

    def _settings(self) -> str:
        config, theirs = self._repository.config, self._repository.git_dir / "config"
        text = f"[include]\n    path = {_quoted(str(theirs))}\n{_SETTINGS}"
        text += f'[url "{_NO_PUSH}"]\n    pushInsteadOf = ""\n'
        for key, url in config.items():
            if re.fullmatch(r"remote\..*\.pushurl", key):  # which pushInsteadOf passes over
                text += f"    insteadOf = {_quoted(url)}\n"
        for name in ("name", "email"):  # they may come from an include that depends on the path
            if value := config.get(f"user.{name}"):
                text += f"[user]\n    {name} = {_quoted(value)}\n"
        return text


def bare_config(commit: str) -> str:
    """The least that a repository with hashes of this length needs."""
    if len(commit) == 40:
        return "[core]\n    repositoryformatversion = 0\n"
    return "[core]\n    repositoryformatversion = 1\n[extensions]\n    objectFormat = sha256\n"


def _quoted(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'

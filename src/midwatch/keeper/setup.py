"""What a worktree holds besides its commit: the `include` files and whatever `setup` made."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from midwatch.ecosystems import ALL
from midwatch.git.worktree import Worktree
from midwatch.system import files

_MANIFESTS = [name for each in ALL for name in each.files.manifests.split()]
_CACHES = tuple(name for each in ALL for name in each.installed.caches)


class SetupState(msgspec.Struct, frozen=True):
    """The record of the last `setup` in a worktree, kept in its setup.json."""

    inputs: str = ""  # a digest of what the last successful setup depended on
    made: list[str] = []


def load(worktree: Worktree) -> SetupState:
    try:
        return msgspec.json.decode((worktree.private / "setup.json").read_bytes(), type=SetupState)
    except (OSError, msgspec.DecodeError):
        return SetupState()


def save(worktree: Worktree, state: SetupState) -> None:
    files.write_whole(worktree.private / "setup.json", msgspec.json.encode(state))


def inputs(worktree: Worktree, setup: str) -> str:
    """A digest of the command, the manifests and lock files, and any file that it names."""
    paths = [f":(glob)**/{name}" for name in _MANIFESTS]
    words = [w.removeprefix("./") for w in re.findall(r"[^\s;&|<>='\"]+", setup) if ".." not in w]
    paths += [
        f":(literal){w}" for w in words if w[:1] != "/" and (worktree.path / w[:200]).is_file()
    ]
    listed = worktree.git.run("ls-files", "--stage", "--", *paths).stdout
    return hashlib.sha256(setup.encode() + listed).hexdigest()


def made(worktree: Worktree, included: Sequence[str]) -> list[str]:
    """The paths that `setup` made, but for caches, which could outlive their source."""
    shared = {f"{folder}/" for path in included for folder in Path(path).parents}
    found, paths = worktree.untracked(), set[str]()
    while found:
        if (path := found.pop()) in shared:  # not setup's own, so the agent may add to it
            inside = (worktree.path / path).iterdir()
            found += [path + _listed(entry) for entry in inside]
        elif not path.endswith(_CACHES):
            paths.add(path)
    paths -= set(included)
    return sorted(path for path in paths if path.encode(errors="replace").decode() == path)


def _listed(entry: Path) -> str:
    """Its name as git lists it."""
    return f"{entry.name}/" if entry.is_dir() and not entry.is_symlink() else entry.name


def copy_in(worktree: Worktree, checkout: Path, paths: Sequence[str]) -> None:
    """Copy the `include` files from the operator's checkout."""
    sources = {checkout / name for name in paths}
    for name in paths:
        source, target = checkout / name, worktree.path / name
        if not target.parent.resolve().is_relative_to(worktree.path):
            continue  # a link in the commit leads out of the worktree
        target.parent.mkdir(parents=True, exist_ok=True)
        files.remove(target)
        # A link to another of them stays one, as installed programs often need.
        follow = source.is_file() and source.resolve() not in sources
        shutil.copy2(source, target, follow_symlinks=follow)

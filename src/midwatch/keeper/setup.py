"""What a worktree holds besides its commit: the `include` files and whatever `setup` made."""

import hashlib
import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from midwatch.ecosystems import ALL
from midwatch.git.worktree import Worktree
from midwatch.system import files

_MANIFESTS = [name for each in ALL for name in each.files.manifests.split()]
_INSTALLS = {name for each in ALL for name in each.installed.folders}
_CACHES = tuple(name for each in ALL for name in each.installed.caches)


class SetupState(msgspec.Struct, frozen=True):
    """The record of the last `setup` in a worktree, kept in its setup.json."""

    inputs: str = ""  # a digest of what the last successful setup depended on
    made: list[str] = []
    read: list[str] | None = None  # the committed files and folders that it read; None is all
    sources: str = ""  # a digest of those


def load(worktree: Worktree) -> SetupState:
    try:
        return msgspec.json.decode((worktree.private / "setup.json").read_bytes(), type=SetupState)
    except (OSError, msgspec.DecodeError):
        return SetupState()


def save(worktree: Worktree, state: SetupState) -> None:
    files.write_whole(worktree.private / "setup.json", msgspec.json.encode(state))


def forget(worktree: Worktree) -> None:
    (worktree.private / "setup.json").unlink(missing_ok=True)


def inputs(worktree: Worktree, setup: str) -> str:
    """A digest of the command, the manifests and lock files, and any file that it names."""
    paths = [f":(glob)**/{name}" for name in _MANIFESTS]
    words = [w.removeprefix("./") for w in re.findall(r"[^\s;&|<>='\"]+", setup) if ".." not in w]
    paths += [
        f":(literal){w}" for w in words if w[:1] != "/" and (worktree.path / w[:200]).is_file()
    ]
    listed = worktree.git.run("ls-files", "--stage", "--", *paths).stdout
    return hashlib.sha256(setup.encode() + listed).hexdigest()


def sources(worktree: Worktree, read: Sequence[str] | None) -> str:
    """A digest of these committed files, and of the names in these folders/."""
    digest, chosen = hashlib.sha256(), set(read or ())
    listed = worktree.git.fields("ls-files", "-z", "--stage") if read != [] else []
    for entry in listed:
        path = entry.partition("\t")[2]
        if read is None or path in chosen:
            digest.update(os.fsencode(entry))
    for path in sorted(_with_folders(entry.partition("\t")[2] for entry in listed)):
        if _folder_of(path) in chosen:
            digest.update(os.fsencode(path) + b"\0")
    return digest.hexdigest()


class ReadWatch:
    """Learns which committed files `setup` reads, from their times of access.

    A build reads the source and an install does not, whatever their commands are called.
    """

    def __init__(self, worktree: Worktree) -> None:
        self._root = worktree.path
        tracked = worktree.git.fields("ls-files", "-z")
        self._paths = ["/", *_with_folders(tracked)]
        for path in self._paths:
            with suppress(OSError):
                _forget_access(self._root / path.lstrip("/"))
        (probe := worktree.private / "probe").write_text("?")
        _forget_access(probe)
        self._works = bool(probe.read_text() and probe.stat().st_atime_ns)

    def read(self) -> list[str] | None:
        """None if that cannot be told."""
        read = [path for path in self._paths if self._was_read(path)]
        return read if self._works and all(map(_is_unicode, read)) else None

    def _was_read(self, path: str) -> bool:
        try:
            status = (self._root / path.lstrip("/")).lstat()
        except OSError:
            return True
        is_linked = not path.endswith("/") and status.st_nlink > 1
        return bool(status.st_atime_ns) or is_linked


def is_install(path: str) -> bool:
    return posixpath.basename(path.rstrip("/")) in _INSTALLS


def _forget_access(path: Path) -> None:
    os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)


def _folder_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0] + "/"


def _with_folders(paths: Iterable[str]) -> set[str]:
    found = set[str]()
    for path in paths:
        while path != "/" and path not in found:
            found.add(path)
            path = _folder_of(path)
    return found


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
    return sorted(path for path in paths if _is_unicode(path))


def _is_unicode(path: str) -> bool:
    """Or else JSON cannot hold it."""
    return path.encode(errors="replace").decode() == path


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

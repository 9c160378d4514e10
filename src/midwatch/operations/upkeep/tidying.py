"""Freeing disk. Captured work lives in git refs, so nothing here can remove it."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from midwatch.core.records import Goal
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.system import files
from midwatch.system.home import Home

LOG_AGE = 14 * 86_400
LOG_BYTES = 200_000_000  # for each goal


def worktrees(home: Home, goal: Goal) -> list[Worktree]:
    repository = Repository(Path(goal.git_dir))
    found = home.worktrees(goal.id).glob("*.private")
    return [Worktree(repository, private.with_suffix("")) for private in sorted(found)]


def remove_worktrees(home: Home, goal: Goal) -> None:
    """The caller makes sure that the goal has no job under way."""
    for worktree in worktrees(home, goal):
        worktree.remove()


def remove_folder(home: Home, name: str) -> None:
    """All the files of what is no stored goal. Each worktree knows its own repository."""
    for private in home.worktrees(name).glob("*.private"):
        Worktree(Repository(private), private.with_suffix("")).remove()
    files.remove(home.goal(name))


def old_logs(home: Home, goal: str, live: Collection[str], age: float = LOG_AGE) -> list[Path]:
    """The folders of ended jobs that are too old, or beyond what a goal may keep."""
    spared = {home.job(key) for key in live}
    journals = []
    for folder in set(home.goal(goal).glob("jobs/*")) - spared:
        with suppress(FileNotFoundError):
            journals.append(((folder / "journal.jsonl").stat(), folder))
    old, kept = [], 0
    for status, folder in sorted(journals, key=lambda pair: -pair[0].st_mtime):
        kept += status.st_size
        if kept > LOG_BYTES or status.st_mtime < time.time() - age:
            old.append(folder)
    return old


def remove_old_logs(home: Home, goal: str, live: Collection[str]) -> None:
    for folder in old_logs(home, goal, live):
        files.remove(folder)


def size(path: Path) -> int:
    total = 0
    for folder, _, names in os.walk(path):
        for name in names:
            with suppress(OSError):
                total += Path(folder, name).lstat().st_size
    return total

"""Freeing disk. Captured work lives in git refs, so nothing here can remove it."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from midwatch.core.records import Check, Goal
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.lifecycle import closing
from midwatch.store.store import Store
from midwatch.system import files
from midwatch.system.crash import Step
from midwatch.system.home import Home

LOG_AGE = 14 * 86_400
LOG_BYTES = 200_000_000  # for each goal
STANDING_JOBS = 100  # of which a standing goal keeps the logs, and the result of each test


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
    old, kept = [], 0
    for status, folder in _journals(home, goal, live):
        kept += status.st_size
        if kept > LOG_BYTES or status.st_mtime < time.time() - age:
            old.append(folder)
    return old


def _journals(home: Home, goal: str, live: Collection[str]) -> list[tuple[os.stat_result, Path]]:
    """Each with its job's folder, newest first."""
    spared = {home.job(key) for key in live}
    journals = []
    for folder in set(home.goal(goal).glob("jobs/*")) - spared:
        with suppress(FileNotFoundError):
            journals.append(((folder / "journal.jsonl").stat(), folder))
    return sorted(journals, key=lambda pair: -pair[0].st_mtime)


def remove_old_logs(home: Home, goal: str, live: Collection[str]) -> None:
    for folder in old_logs(home, goal, live):
        files.remove(folder)


def in_use(store: Store, goal: Goal) -> list[str]:
    """The jobs that are under way, and the turns of tasks that are open."""
    begun = (task for task in store.tasks.open(goal.id) if task.turns)
    turns = [turn.job for task in begun for turn in store.turns.of_task(task.id)]
    return turns + [job.id for job in store.jobs.of(goal.id)]


def remove_surplus_logs(home: Home, goal: str, spared: Collection[str]) -> None:
    """Of a standing goal."""
    for _, folder in _journals(home, goal, spared)[STANDING_JOBS:]:
        files.remove(folder)


def trim_test_results(store: Store, goal: Goal) -> None:
    """Of a standing goal, while nothing is being judged, once it has gathered many."""
    if len(ids := store.checks.ids_with_test_results(goal.id)) > STANDING_JOBS:
        with store.transaction(Step.TRIM):
            is_idle = closing.is_idle(store, store.goals.get(goal.id))
            for id in ids if is_idle and not store.jobs.of(goal.id) else ():
                forget_test_results(store, store.checks.get(id))


def forget_test_results(store: Store, check: Check) -> None:
    """Inside a transaction. The guard must not compare with what is left, so none is reused."""
    goal = store.goals.get(check.goal)
    store.goals.update(goal, generation=goal.generation + 1)
    store.checks.update(check, run=without_tests(check).run)


def without_tests(check: Check) -> Check:
    assert check.run
    commands = [replace(command, tests=None) for command in check.run.commands]
    return replace(check, run=replace(check.run, commands=commands))


def size(path: Path) -> int:
    total = 0
    for folder, _, names in os.walk(path):
        for name in names:
            with suppress(OSError):
                total += Path(folder, name).lstat().st_size
    return total

"""`gc`: what may be removed now, of every goal in the store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import msgspec
from msgspec import Struct

from midwatch.core.records import Goal
from midwatch.keeper.order import JobFolder
from midwatch.operations.context import Context
from midwatch.operations.starting.locking import AlreadyRunning, sole_controller
from midwatch.operations.upkeep import tidying, trial
from midwatch.system import bell, files


class Removal(Struct, frozen=True):
    goal: str
    kind: Literal["worktree", "log", "test_report"]
    count: int
    bytes: int


class Spared(Struct, frozen=True):
    goal: str
    reason: str


class Collection(Struct, frozen=True):
    dry_run: bool
    freed_bytes: int
    removed: list[Removal]
    spared: list[Spared]


def collect(
    context: Context, *, older_than: float | None = None, dry_run: bool = False
) -> Collection:
    """`older_than` replaces the age limit of logs, and spares the rest of goals used since."""
    context.refuse_inside_turn()
    removed: list[Removal] = []
    spared = []
    for id in context.store.goals.ids():
        with _unattended(context, id, lock=not dry_run) as free:
            if not free:
                spared.append(Spared(id, "it has a controller"))
            elif goal := context.store.goals.find(id):
                removed += _of_goal(context, goal, older_than, dry_run)
                if context.store.jobs.of(id):
                    spared.append(Spared(id, "it has a job under way, or one to be recovered"))
    removed += _of_killed_doctors(context, dry_run)
    removed = [removal for removal in removed if removal.count]
    return Collection(dry_run, sum(removal.bytes for removal in removed), removed, spared)


@contextmanager
def _unattended(context: Context, goal: str, *, lock: bool) -> Iterator[bool]:
    """Whether the goal has no controller. With `lock`, it gets none meanwhile."""
    with ExitStack() as stack:
        try:
            if lock:
                stack.enter_context(sole_controller(context.home, goal))
            free = lock or not context.has_controller(goal)
        except AlreadyRunning:
            free = False
        yield free


def _of_goal(context: Context, goal: Goal, age: float | None, dry_run: bool) -> Iterator[Removal]:
    home, store = context.home, context.store
    live = [job.id for job in store.jobs.of(goal.id)]
    logs = tidying.old_logs(home, goal.id, live, tidying.LOG_AGE if age is None else age)
    yield Removal(goal.id, "log", len(logs), sum(map(tidying.size, logs)))
    for folder in () if dry_run else logs:
        files.remove(folder)
    if live or (age and store.events.last_time(goal.id) > store.now() - age):
        return
    found = tidying.worktrees(home, goal)
    yield Removal(goal.id, "worktree", len(found), tidying.size(home.worktrees(goal.id)))
    if not dry_run:
        tidying.remove_worktrees(home, goal)
    if not goal.state.open:
        yield _test_results(context, goal, dry_run)


def _test_results(context: Context, goal: Goal, dry_run: bool) -> Removal:
    """One check at a time, since each may be large and all goals share the store's one writer."""
    store, number, freed = context.store, 0, 0
    for id in store.checks.ids_with_test_results(goal.id):
        check = store.checks.get(id)
        bare = tidying.without_tests(check).run
        if not dry_run:
            with context.changing(goal.id):
                if (goal := store.goals.get(goal.id)).state.open:
                    break
                tidying.forget_test_results(store, check)
        number += 1
        freed += len(msgspec.json.encode(check.run)) - len(msgspec.json.encode(bare))
    return Removal(goal.id, "test_report", number, freed)


def _of_killed_doctors(context: Context, dry_run: bool) -> Iterator[Removal]:
    for folder in context.home.goal(trial.PREFIX).parent.glob(f"{trial.PREFIX}*"):
        keepers = [JobFolder(job).bell for job in folder.glob("jobs/*")]
        with _unattended(context, folder.name, lock=True) as free:
            if free and not any(map(bell.has_listener, keepers)):
                yield Removal(folder.name, "worktree", 1, tidying.size(folder))
                if not dry_run:
                    tidying.remove_folder(context.home, folder.name)

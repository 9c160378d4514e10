"""The time per landed task in a repository of many files."""

from collections.abc import Iterator
from pathlib import Path

from bare import Script
from product import Goal
from scratch import Scratch
from table import Row, by_turns

FILES, TASKS, ROUNDS = 20_000, 6, 3


def rows(base: Path, full: bool) -> Iterator[Row]:
    scratch = Scratch(base, FILES)
    goal, script = Goal(scratch, (ROUNDS + 1) * (TASKS + 1)), Script(scratch)
    # Git reads a new worktree's files again until its index is newer than they are.
    goal.land(2)
    script.seconds_per_task(2)
    ours, bare = by_turns(
        ROUNDS, lambda: goal.seconds_per_task(TASKS), lambda: script.seconds_per_task(TASKS)
    )
    yield Row(f"One landed task, {FILES:,} files", "ms", ours, "bare script", bare, most_times=3)

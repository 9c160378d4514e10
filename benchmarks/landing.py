"""The time per landed task in a small repository, and the cost of starting and ending a run."""

from collections.abc import Iterator
from pathlib import Path

from bare import Script
from product import Goal
from scratch import Scratch
from table import Row, by_turns

TASKS, ROUNDS = 30, 5


def new_goal(base: Path, more: str = "") -> float:
    return Goal(Scratch(base), TASKS + 1, more=more).seconds_per_task(TASKS)


def rows(base: Path, full: bool) -> Iterator[Row]:
    confined, free, bare, single = by_turns(
        ROUNDS,
        lambda: new_goal(base),
        lambda: new_goal(base, '[sandbox]\nlevel = "off"'),
        lambda: Script(Scratch(base)).seconds_per_task(TASKS),
        lambda: Goal(Scratch(base), 1).land(1),
    )
    yield Row("One landed task, sandbox off", "ms", free, "bare script", bare, most_times=2.5)
    yield Row("One landed task", "ms", confined, "sandbox off", free, most_times=1.5)
    yield Row("A whole `run` of one task", "ms", single)

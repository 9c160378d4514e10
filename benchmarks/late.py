"""The time per landed task late in a long goal, beside that early in one."""

from collections.abc import Iterator
from pathlib import Path

from history import fast_forward
from product import Goal
from scratch import Scratch
from table import Row, by_turns

EARLY, LATE = 50, 5_000
TASKS, ROUNDS = 9, 5
TIMED = ROUNDS * (TASKS + 1)


def rows(base: Path, full: bool) -> Iterator[Row]:
    young, old = Goal(Scratch(base), EARLY), Goal(Scratch(base), LATE)
    if full:
        old.land(LATE - TIMED)
    else:
        fast_forward(old, LATE - TIMED)
    late, early = by_turns(
        ROUNDS, lambda: old.seconds_per_task(TASKS), lambda: young.seconds_per_task(TASKS)
    )
    measure = f"One landed task, up to task {LATE:,}"
    yield Row(measure, "ms", late, f"up to task {EARLY}", early, most_times=1.25)

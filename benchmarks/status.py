"""The whole `midwatch status` process."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pages import fill
from product import MIDWATCH, Goal
from scratch import Scratch, expect
from table import Row, by_turns

TASKS, ROUNDS = 600, 15


def rows(base: Path, full: bool) -> Iterator[Row]:
    Goal(scratch := Scratch(base), TASKS).land(10)
    expect(len(_goal(scratch)["tasks"]) == TASKS, "`status` leaves tasks out")
    ours, python, libraries = by_turns(
        ROUNDS,
        lambda: scratch.timed(MIDWATCH, "status", "--json"),
        lambda: scratch.timed(sys.executable, "-c", "pass"),
        lambda: scratch.timed(sys.executable, "-c", "import click, hashlib, msgspec, sqlite3"),
    )
    yield Row("`status --json`, 600 tasks", "ms", ours, "`python -c pass`", python, most_times=6)
    yield Row("Importing its libraries alone", "ms", libraries, "`python -c pass`", python)
    many, few = by_turns(
        ROUNDS, *(partial(_with(base, n).timed, MIDWATCH, "status") for n in (10_000, 10))
    )
    yield Row("`status`, 10,000 turns", "ms", many, "10 turns", few, most_times=1.5)


def _with(base: Path, turns: int) -> Scratch:
    fill(scratch := Scratch(base), turns)
    expect(_goal(scratch)["usage"]["turns"] == turns, "`status` leaves turns out")
    return scratch


def _goal(scratch: Scratch) -> dict:
    return json.loads(scratch.run(MIDWATCH, "status", "--json"))["goals"][0]

"""The installed `midwatch` command, driven from outside. Its goal is always `g`."""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from scratch import AGENT, CHECK, Scratch, expect, until

MIDWATCH = str(Path(sys.executable).with_name("midwatch"))
LIMIT_REACHED = 4  # the exit code


def configure(
    scratch: Scratch, agent: Sequence[str] = AGENT, check: str = CHECK, more: str = ""
) -> None:
    """`more` follows the agent's command, so it can go on with that table."""
    (scratch.repo / "midwatch.toml").write_text(
        f"check = {json.dumps(check)}\n[agents.shell]\ncommand = {json.dumps(agent)}\n{more}\n"
    )


def run_command(scratch: Scratch, tasks: int, *options: str) -> list[str]:
    checklist = scratch.base / "tasks.md"
    checklist.write_text("".join(f"- [ ] Task {n}\n" for n in range(1, tasks + 1)))
    return [MIDWATCH, "run", "--tasks", str(checklist), "--goal", "g", "--agent", "shell", *options]


def query(scratch: Scratch, statement: str, *values: object) -> list:
    """The first column of each row."""
    with closing(sqlite3.connect(scratch.state / "store.db")) as db:
        return [row[0] for row in db.execute(statement, values)]


def latest(scratch: Scratch, kind: str) -> float:
    """When the last event of this kind was stored."""
    return query(scratch, "SELECT max(at) FROM events WHERE kind = ?", kind)[0]


class Goal:
    """A checklist that is landed a stretch at a time, each by a `midwatch run` of its own."""

    def __init__(self, scratch: Scratch, tasks: int, **settings: Any) -> None:
        """`settings` are for `configure`."""
        configure(scratch, **settings)
        self.scratch, self.landed = scratch, 0
        self._tasks, self._run = tasks, run_command(scratch, tasks)

    def land(self, tasks: int) -> float:
        """The seconds of the whole run."""
        self.landed += tasks
        code = LIMIT_REACHED if self.landed < self._tasks else 0
        seconds = self.scratch.timed(*self._run, "--max-turns", str(self.landed), code=code)
        self.scratch.expect_landed(self.landed)
        return seconds

    def seconds_per_task(self, tasks: int) -> float:
        """From one landing to the next. It lands one more task, which pays for the start."""
        whole = self.land(tasks + 1)
        latest = "SELECT at FROM events WHERE kind = 'landed' ORDER BY id DESC LIMIT ?"
        last, *_, first = query(self.scratch, latest, tasks + 1)
        expect(0 < last - first < whole, "The landings lie outside the run")
        return (last - first) / tasks


@contextmanager
def serving(scratch: Scratch) -> Iterator[tuple[int, dict[str, str]]]:
    """The port of a `midwatch serve`, and the headers that let a request in."""
    link = re.compile(r":(\d+)/\?token=(\S+)\s")
    with scratch.started(MIDWATCH, "serve", "--port", "0"):
        until(lambda: link.search(scratch.log.read_text()), "the server")
        port, token = link.search(scratch.log.read_text()).groups()
        yield int(port), {"Authorization": f"Bearer {token}"}

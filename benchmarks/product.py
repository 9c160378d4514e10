"""Timing the installed `midwatch` command, from outside."""

import json
import sys
import time
from pathlib import Path

from scratch import AGENT, CHECK, Scratch

MIDWATCH = str(Path(sys.executable).with_name("midwatch"))


def timed(scratch: Scratch, *argv: str, code: int = 0) -> float:
    began = time.perf_counter()
    scratch.run(*argv, code=code)
    return time.perf_counter() - began


def run_goal(scratch: Scratch, tasks: int, *, land: int | None = None) -> float:
    """The seconds of a whole `midwatch run`. With `land`, it stops after that many tasks."""
    land = land or tasks
    checklist = scratch.base / "tasks.md"
    checklist.write_text("".join(f"- [ ] Task {number}\n" for number in range(tasks)))
    (scratch.repo / "midwatch.toml").write_text(
        f"check = {json.dumps(CHECK)}\n[agents.instant]\ncommand = {json.dumps(AGENT)}\n"
    )
    options = ["--goal", "g", "--agent", "instant", "--max-turns", str(land)]
    code = 0 if land == tasks else 4
    seconds = timed(scratch, MIDWATCH, "run", "--tasks", str(checklist), *options, code=code)
    scratch.expect_landed("midwatch/g", land)
    return seconds


def status(scratch: Scratch) -> float:
    return timed(scratch, MIDWATCH, "status", "--json")

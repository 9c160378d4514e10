"""Many workers at once: how long they take together, and how many runs of the checks they need."""

import json
from pathlib import Path

from product import MIDWATCH, timed
from scratch import CHECK, Scratch

WORKERS = 16
TURN_SECONDS = 5
CHECK_SECONDS = 1
TARGET_SECONDS = 10


def seconds(base: Path) -> float:
    """A whole run in which every worker has one slow turn."""
    return _run(Scratch(base), TURN_SECONDS, CHECK, "")


def check_runs(base: Path, *, batch: bool) -> tuple[int, float]:
    """How often a slow check ran, by its own count, and the seconds of the whole run."""
    scratch, tally = Scratch(base), base / "tally"
    check = f'echo ran >> "{tally}"; sleep {CHECK_SECONDS}'
    taken = _run(scratch, 0, check, "" if batch else "batch = 1")
    return len(tally.read_text().splitlines()), taken


def _run(scratch: Scratch, turn_seconds: int, check: str, limits: str) -> float:
    agent = ["/bin/sh", "-c", f'sleep {turn_seconds}; echo done > "${{MIDWATCH_TASK##*/}}.txt"']
    checklist = scratch.base / "tasks.md"
    checklist.write_text("".join(f"- [ ] Task {number}\n" for number in range(WORKERS)))
    (scratch.repo / "midwatch.toml").write_text(
        f"check = {json.dumps(check)}\n[limits]\n{limits}\n"
        f"[agents.sleeper]\ncommand = {json.dumps(agent)}\n"
    )
    options = ["--goal", "g", "--agent", "sleeper", "--workers", str(WORKERS)]
    taken = timed(scratch, MIDWATCH, "run", "--tasks", str(checklist), *options)
    scratch.expect_landed("midwatch/g", WORKERS)
    return taken

"""Many workers at once: how long they take together, and how many runs of the checks they need."""

from collections.abc import Iterator
from pathlib import Path

from product import configure, run_command
from scratch import OWN_FILE, Scratch, lines
from table import Row

WORKERS = 16


def rows(base: Path, full: bool) -> Iterator[Row]:
    yield Row("16 workers, 5 s turns", "s", [_run(base, 5, 0)[0] for _ in range(2)], under=10)
    (batched, few), (singly, many) = _run(base, 0, 1), _run(base, 0, 1, "batch = 1")
    yield Row("16 workers, 1 s check", "s", [batched], "`batch = 1`", [singly])
    yield Row("16 workers, runs of that check", "runs", [few], "`batch = 1`", [many])


def _run(base: Path, turn: int, check: int, limits: str = "") -> tuple[float, int]:
    """The seconds of the whole run, and how often the check ran by its own count."""
    scratch = Scratch(base)
    tally, agent = scratch.base / "tally", ["/bin/sh", "-c", f"sleep {turn}; {OWN_FILE}"]
    configure(scratch, agent, f'echo ran >> "{tally}"; sleep {check}', f"[limits]\n{limits}")
    taken = scratch.timed(*run_command(scratch, WORKERS, "--workers", str(WORKERS)))
    scratch.expect_landed(WORKERS)
    return taken, len(lines(tally))

"""Midwatch's own overhead, beside the least that the same work could cost.

The two sides of each row take turns, so that a busy machine slows both.
"""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import bare
import importing
import product
import streams
import team
from scratch import Scratch

TARGET = 4
STATUS_TASKS = 600
TEAM_ROUNDS = 3
Pairs = list[tuple[float, float]]  # seconds of Midwatch and of its baseline


def landing(base: Path, tasks: int, rounds: int) -> tuple[Pairs, list[float]]:
    """The time per task, and the start-up. A run of one task is subtracted to tell them apart."""
    pairs, start_ups = [], []
    for number in range(rounds):
        short, long, script = (Scratch(base / f"{name}-{number}") for name in "abc")
        one = product.run_goal(short, 1)
        each = (product.run_goal(long, tasks + 1) - one) / tasks
        pairs.append((each, bare.seconds_per_task(script, tasks)))
        start_ups.append(one - each)
    return pairs, start_ups


def status(base: Path, rounds: int) -> Pairs:
    scratch = Scratch(base / "status")
    product.run_goal(scratch, STATUS_TASKS, land=10)
    python = (sys.executable, "-c", "pass")
    return [(product.status(scratch), product.timed(scratch, *python)) for _ in range(rounds)]


def teamwork(base: Path, rounds: int) -> list[list[str]]:
    times, batched, singly = [], [], []
    for number in range(rounds):
        times.append(team.seconds(base / f"workers-{number}"))
        batched.append(team.check_runs(base / f"batched-{number}", batch=True))
        singly.append(team.check_runs(base / f"singly-{number}", batch=False))
    rows = [[f"{team.TURN_SECONDS} s turns, instant check", "", with_range(times, 1)]]
    for limit, pairs in (("batched", batched), ("`batch = 1`", singly)):
        runs, seconds = zip(*pairs, strict=True)
        what = f"Instant turns, {team.CHECK_SECONDS} s check, {limit}"
        rows.append([what, with_range(runs, 0), with_range(seconds, 1)])
    return [[f"{team.WORKERS} workers, {team.WORKERS} tasks", "Check runs", "Seconds"], *rows]


def imports(base: Path, rounds: int) -> list[list[str]]:
    rows = [["Import", *(f"{size:,} tasks, seconds" for size in importing.SIZES), "Ratio"]]
    for format in importing.FORMATS:
        times = [
            [
                importing.seconds(base / f"{format}-{n}-{size}", format, size)
                for size in importing.SIZES
            ]
            for n in range(rounds)
        ]
        cells = [with_range(column, 2) for column in zip(*times, strict=True)]
        rows.append([format, *cells, with_range([large / small for small, large in times], 1)])
    return rows


def with_range(values: Sequence[float], digits: int) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def compared(what: str, baseline: str, pairs: Pairs) -> list[str]:
    ours, theirs = (milliseconds(median(side)) for side in zip(*pairs, strict=True))
    ratios = [one / other for one, other in pairs]
    return [what, ours, f"{theirs}, {baseline}", with_range(ratios, 1)]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=30, help="tasks to land in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if min(options.tasks, options.rounds) < 1:
        parser.error("--tasks and --rounds must be 1 or more")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs, "
        f"load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}; "
        f"medians of {options.rounds} rounds of {options.tasks} tasks\n",
        flush=True,
    )
    with tempfile.TemporaryDirectory(prefix="midwatch-bench-") as folder:
        per_task, start_ups = landing(Path(folder), options.tasks, options.rounds)
        reading = status(Path(folder), 3 * options.rounds)
        watched = streams.pairs(Path(folder), options.tasks, options.rounds)
        together = teamwork(Path(folder), min(options.rounds, TEAM_ROUNDS))
        imported = imports(Path(folder), min(options.rounds, TEAM_ROUNDS))
    print_table(
        [
            ["Measure", "Midwatch", "Baseline", "Ratio (range)"],
            compared("One landed task", "bare script", per_task),
            compared(f"The same, {streams.STREAMS} event streams", "no stream", watched),
            ["Start and end of `run`", milliseconds(median(start_ups)), "", ""],
            compared(f"`status --json`, {STATUS_TASKS} tasks", "`python -c pass`", reading),
        ]
    )
    print(f"\nThe target for a landed task is at most {TARGET} times the bare script.\n")
    print_table(together)
    print(f"\nThe target with {team.TURN_SECONDS} s turns is under {team.TARGET_SECONDS} s.\n")
    print_table(imported)
    print(f"\nThe target for the larger import is under {importing.TARGET_SECONDS} s.")


if __name__ == "__main__":
    main()

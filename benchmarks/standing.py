"""A standing goal at round 1,000 beside round 10: with rounds that find nothing, and that land."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from product import MIDWATCH, configure, query
from scratch import Scratch, expect, lines, until
from table import Row, by_turns

EARLY, LATE, STATUS_ROUNDS = 10, 1_000, 9
_TIMED = 8  # the last rounds of each run
# It lists one new issue once the last has landed, and waits for ever after the last round.
_LIST = """n=$(($(wc -l < "$HOME/rounds") + 1))
if [ $n -gt {rounds} ]; then : > "$HOME/reached"; exec sleep 3600; fi
{work}
echo $n >> "$HOME/rounds"
"""
_ISSUE = """until [ $n = 1 ] || git show midwatch/g:work.txt | grep -q "/t$((n - 1))/"
do sleep 0.02; done
echo "[{\\"number\\": $n, \\"title\\": \\"Issue $n\\"}]"
"""


class _Figures(NamedTuple):
    scratch: Scratch
    seconds: float  # of a round
    memory: int
    store: int
    folder: int
    refs: int


def rows(base: Path, full: bool) -> Iterator[Row]:
    for kind, lands in (("Empty", False), ("Landing", True)):
        early, late = (_after(Scratch(base), rounds, lands) for rounds in (EARLY, LATE))
        name, other = f"{kind} round {LATE:,}", f"round {EARLY}"
        yield Row(f"{name}, time", "ms", [late.seconds], other, [early.seconds], most_times=1.25)
        yield Row(f"{name}, RSS", "MB", [late.memory], other, [early.memory], most_times=1.25)
        yield Row(f"{name}, store", "MB", [late.store], other, [early.store])
        yield Row(f"{name}, goal's folder", "MB", [late.folder], other, [early.folder])
        if lands:
            yield Row(f"{name}, git refs", "refs", [late.refs], other, [early.refs])
        sides = (partial(each.scratch.timed, MIDWATCH, "status") for each in (late, early))
        ours, theirs = by_turns(STATUS_ROUNDS, *sides)
        yield Row(f"{name}, `status`", "ms", ours, other, theirs, most_times=1.25)


def _after(scratch: Scratch, rounds: int, lands: bool) -> _Figures:
    configure(scratch)
    (counted := scratch.base / "rounds").touch()
    script = scratch.base / "list"
    script.write_text(_LIST.format(rounds=rounds, work=_ISSUE if lands else "echo '[]'"))
    command = ["run", "--tasks-from", f"sh {script}", "--every", "0.01s", "--goal", "g"]
    with scratch.started(MIDWATCH, *command, "--agent", "shell") as process:
        seen: dict[int, float] = {}  # when each round was first known to be over
        while not (scratch.base / "reached").exists():
            expect(process.poll() is None, f"The run ended:\n{scratch.log.read_text()[-2000:]}")
            seen.setdefault(len(lines(counted)), counted.stat().st_mtime)
            time.sleep(0.005)
        done = "SELECT count(*) FROM tasks WHERE state = 'done'"
        until(lambda: query(scratch, done) == [rounds * lands], "the last landing")
        memory = psutil.Process(process.pid).memory_info().rss
    if lands:
        scratch.expect_landed(rounds)
    last = [n for n in seen if n >= rounds - _TIMED]
    seconds = median((seen[b] - seen[a]) / (b - a) for a, b in pairwise(last))
    files = (path for path in (scratch.state / "goals").rglob("*") if path.is_file())
    return _Figures(
        scratch,
        seconds,
        memory,
        sum(path.stat().st_size for path in scratch.state.glob("store.db*")),
        sum(path.stat().st_size for path in files),
        len(scratch.git("for-each-ref", "refs/midwatch").splitlines()),
    )

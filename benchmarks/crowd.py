"""The memory of 100 agents at once, before and while they print 200 MB. Linux only, for PSS."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil
from product import configure, run_command
from scratch import OWN_FILE, Scratch, expect, lines, until
from table import Row

AGENTS, BYTES = 100, 200_000_000


def rows(base: Path, full: bool) -> Iterator[Row]:
    if sys.platform != "linux":
        return
    each, added = _measure(base, AGENTS)
    yield Row("100 agents, PSS of a keeper", "MB", [each], under=12)
    yield Row("PSS added by 200 MB of output, of 100 agents", "MB", [added], under=20)
    yield Row("The same, all of one agent", "MB", [_measure(base, 1)[1]], under=20)


def _measure(base: Path, agents: int) -> tuple[float, int]:
    """A keeper's memory before the output, and what that adds to them all and the controller."""
    scratch = Scratch(base)
    up, loud, gate = (scratch.base / name for name in ("up", "loud", "gate"))
    script = (
        f'echo $PPID >> "{up}"; until [ -e "{gate}1" ]; do sleep 2; done; '
        f'yes "{"word " * 200}" | head -c {BYTES // agents}; '
        f'echo >> "{loud}"; until [ -e "{gate}2" ]; do sleep 2; done; {OWN_FILE}'
    )
    configure(scratch, ["/bin/sh", "-c", script])
    with scratch.started(*run_command(scratch, agents, "--workers", str(agents))) as process:
        try:
            until(lambda: len(lines(up)) == agents, "the agents")
            keepers = [psutil.Process(int(pid)) for pid in set(lines(up))]
            expect(len(keepers) == agents, "Each agent should have its own keeper")
            every = [psutil.Process(process.pid), *keepers]
            each, before = _pss(keepers) / agents, _pss(every)
            Path(f"{gate}1").touch()
            samples = []
            until(lambda: samples.append(_pss(every)) or len(lines(loud)) == agents, "the output")
            added = max(*samples, _pss(every)) - before
        finally:
            for number in "12":
                Path(f"{gate}{number}").touch()
        process.wait(300)
    scratch.expect_landed(agents)
    return each, added


def _pss(processes: list[psutil.Process]) -> int:
    return sum(process.memory_full_info().pss for process in processes)

"""Finding and ending a job's processes. A process is its id and its start time, never its name."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None)


class Process(NamedTuple):
    pid: int
    born: str

    @property
    def alive(self) -> bool:
        return identify(self.pid) == self

    def send(self, number: signal.Signals) -> None:
        if self.alive:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, number)


def identify(pid: int) -> Process | None:
    """None for a process that has ended, a zombie included."""
    try:
        if sys.platform == "linux":
            # Ticks since boot: unlike a time of day, setting the clock does not change them.
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            return None if state in b"ZX" else Process(pid, f"{_boot()}+{int(fields[18])}")
        process = psutil.Process(pid)
        dead = process.status() == psutil.STATUS_ZOMBIE
        return None if dead else Process(pid, str(process.create_time()))
    except (OSError, ValueError, psutil.Error):
        return None


def adopt_orphans() -> bool:
    """Become the parent of every descendant whose own parent ends, where the system can."""
    return sys.platform == "linux" and not _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants(pid: int) -> set[Process]:
    try:
        return _identified(child.pid for child in psutil.Process(pid).children(recursive=True))
    except psutil.Error:
        return set()


def marked(variable: str, value: str) -> set[Process]:
    """The other processes that inherited this variable, wherever they have moved since."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid != os.getpid() and psutil.Process(pid).environ().get(variable) == value:
                found.append(pid)
    return _identified(found)


def end(find: Callable[[], set[Process]], grace: float, hurry: Callable[[], bool] = bool) -> None:
    """SIGTERM, and after `grace` or on `hurry` SIGKILL, until `find` finds nothing."""
    started = time.monotonic()
    seen: set[Process] = set()
    # A process that even SIGKILL cannot end, such as another user's, must not hang the job.
    while (waited := time.monotonic() - started) < grace + 10:
        alive = find() | {process for process in seen if process.alive}
        if not alive:
            return
        grace = min(grace, waited) if hurry() else grace
        for process in alive if waited >= grace else alive - seen:
            process.send(signal.SIGKILL if waited >= grace else signal.SIGTERM)
        seen |= alive
        time.sleep(0.02)


def _identified(pids: Iterable[int]) -> set[Process]:
    return {process for pid in pids if (process := identify(pid))}


@cache
def _boot() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""

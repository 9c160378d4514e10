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
_GONE = (psutil.Error, OSError, SystemError)  # the last on macOS, for some of its own processes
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
    except (*_GONE, ValueError):
        return None


def adopt_orphans() -> bool:
    """Become the parent of every descendant whose own parent ends, where the system can."""
    return sys.platform == "linux" and not _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants(pid: int) -> set[Process]:
    try:
        return _identified(child.pid for child in psutil.Process(pid).children(recursive=True))
    except _GONE:
        return set()


def marked(variable: str) -> dict[str, set[Process]]:
    """The other processes that inherited this variable, wherever they have moved, by its value."""
    found: dict[str, set[Process]] = {}
    for pid in psutil.pids():
        with suppress(*_GONE):
            if pid != os.getpid() and (value := psutil.Process(pid).environ().get(variable)):
                found.setdefault(value, set()).update(_identified([pid]))
    return found


def listed_in(path: Path) -> set[Process]:
    with suppress(OSError):
        pairs = (line.partition(" ") for line in path.read_text().splitlines())
        return {Process(int(pid), born) for pid, _, born in pairs if pid.isdigit()}
    return set()


def list_in(path: Path, processes: Iterable[Process]) -> None:
    with suppress(FileNotFoundError):  # its folder may be out of sight for a while
        path.write_text("".join(f"{process.pid} {process.born}\n" for process in processes))


def resident(processes: Iterable[Process], *, exact: bool = False) -> int:
    """Their memory in bytes. `exact` is slow, and counts once what they share."""
    total = 0
    for pid, _ in processes:
        with suppress(*_GONE):
            process, size = psutil.Process(pid), None
            with suppress(psutil.AccessDenied):
                size = getattr(process.memory_full_info(), "pss", None) if exact else None
            total += process.memory_info().rss if size is None else size
    return total


@cache
def machine_memory() -> int:
    """In a container, the container's."""
    sizes = [int(psutil.virtual_memory().total)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(sizes)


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

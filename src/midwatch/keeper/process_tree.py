"""Tracking and ending all the processes of one job, including those that have detached."""

import os
from collections.abc import Callable
from contextlib import suppress

from midwatch.keeper.order import MARKER, JobFolder
from midwatch.system import processes
from midwatch.system.processes import Process


class ProcessTree:
    """A job's processes. While the keeper lives they are its descendants, since it adopts orphans.

    So that a later keeper can find them, they are recorded in a file and carry a marker in their
    environment.
    """

    def __init__(self, folder: JobFolder, grace: float) -> None:
        self._folder, self._grace = folder, grace
        self._adopts = processes.adopt_orphans()
        self._known: set[Process] = set()
        self.codes: dict[int, int | None] = {}  # of the children that the keeper waits for
        os.environ[MARKER] = str(folder.path)

    def end_survivors(self) -> None:
        """End what an earlier keeper of this job left running."""
        if self._folder.processes.exists():
            self._known |= processes.listed_in(self._folder.processes)
            processes.end(self._survivors, self._grace)
        processes.list_in(self._folder.processes, [])

    def add_child(self, pid: int) -> None:
        self.codes[pid] = None
        if process := processes.identify(pid):
            self._record({process})

    def record_descendants(self) -> None:
        self._record(processes.descendants(os.getpid()))

    def memory_left(self, limit: int) -> int:
        members = processes.descendants(os.getpid())
        self._record(members)
        if (left := limit - processes.resident(members)) >= 0:
            return left
        return limit - processes.resident(members, exact=True)

    def reap(self) -> bool:
        """Wait for the children that have exited, and say whether any child is left."""
        with suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    return True
                if pid in self.codes:
                    self.codes[pid] = os.waitstatus_to_exitcode(status)
        return False

    def members(self) -> set[Process]:
        found = processes.descendants(os.getpid()) if self.reap() else set()
        return found if self._adopts else found | self._survivors()

    def end(self, hurry: Callable[[], bool]) -> None:
        processes.end(self.members, self._grace, hurry)
        self.reap()

    def _survivors(self) -> set[Process]:
        found = {process for process in self._known if process.alive}
        found |= processes.marked(MARKER).get(str(self._folder.path), set())
        return found.union(*(processes.descendants(process.pid) for process in found))

    def _record(self, found: set[Process]) -> None:
        if not found <= self._known:
            self._known = found | {process for process in self._known if process.alive}
            processes.list_in(self._folder.processes, self._known)

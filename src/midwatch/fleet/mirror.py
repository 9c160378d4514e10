"""A node's journal, and its copy at the controller.

While the job runs, the copy grows from heartbeats: the latest chatter, and every fact that matters.
What no heartbeat carried is blank, so offsets agree. How the job ended is held back until its
capture has been fetched, and then the whole journal replaces the copy.
"""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from midwatch.core.observations import (
    Activity,
    Captured,
    Checked,
    Exited,
    Fact,
    Failed,
    Gauged,
    Reported,
    Started,
    Used,
)
from midwatch.keeper import journal
from midwatch.system import files

_ENDING = Reported | Failed | Exited | Captured | Checked
_RECENT, _AT_LEAST = 5, 20  # seconds and lines of chatter
_MOST_CHATTER = _MOST_FACTS = 250_000  # bytes

Line = tuple[int, bytes]


class Watch:
    """Follows a journal on the node."""

    def __init__(self, path: Path) -> None:
        self.offset = 0
        self.started = False
        self.last: Captured | Checked | None = None
        self._path = path
        self._facts: dict[object, Line] = {}
        self._chatter: deque[tuple[float, Line]] = deque()
        self._chatter_size = 0
        self._held_back = False

    def read_on(self) -> bool:
        """Says whether there was anything new."""
        before = self.offset
        for line, fact in _lines(self._path, self.offset):
            self.offset = line[0] + len(line[1])
            self.started |= isinstance(fact, Started)
            if isinstance(fact, Captured | Checked):
                self.last = fact
            self._held_back |= isinstance(fact, _ENDING)
            if not self._held_back:
                self._note(line, fact)
        return self.offset > before

    def lines(self) -> list[Line]:
        while len(self._chatter) > _AT_LEAST and self._chatter[0][0] < time.monotonic() - _RECENT:
            self._forget_oldest()
        return sorted([*self._facts.values(), *(line for _, line in self._chatter)])

    def _note(self, line: Line, fact: Fact) -> None:
        if isinstance(fact, Activity):
            self._chatter.append((time.monotonic(), line))
            self._chatter_size += len(line[1])
            while self._chatter_size > _MOST_CHATTER:
                self._forget_oldest()
        elif sum(len(data) for _, data in [line, *self._facts.values()]) > _MOST_FACTS:
            self._held_back = True  # nothing may overtake it
        else:
            self._facts[type(fact) if isinstance(fact, Used | Gauged) else line[0]] = line

    def _forget_oldest(self) -> None:
        self._chatter_size -= len(self._chatter.popleft()[1][1])


def extend(path: Path, lines: list[Line]) -> bool:
    """Add to the copy what it lacks of these lines, and say whether that was anything."""
    with path.open("ab") as copy:
        before = size = copy.tell()
        for start, data in lines:
            if start >= size:
                size += copy.write(_blank(start - size) + data)
    return size > before


def repair(path: Path) -> None:
    """Drop a line that a kill has torn, so that it is copied again."""
    if path.exists():
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)


def complete(path: Path, whole: Path, offset: int) -> None:
    """Put the whole journal in the copy's place. `offset` is how far the copy may have been read.

    A power cut on the node can have taken lines that were copied. The ending must lie beyond them.
    """
    data = whole.read_bytes()
    cut = next(line[0] for line, fact in _lines(whole, 0) if isinstance(fact, _ENDING))
    read = max(offset, path.stat().st_size if path.exists() else 0)
    with whole.open("wb") as file:
        file.write(data[:cut] + _blank(read - cut) + data[cut:])
        file.flush()
        os.fsync(file.fileno())
    whole.replace(path)
    files.sync_folder(path.parent)


def last_fact(path: Path) -> Captured | Checked | None:
    facts = (observation.fact for observation in journal.read(path, 0))
    return next((fact for fact in facts if isinstance(fact, Captured | Checked)), None)


def _lines(path: Path, offset: int) -> Iterator[tuple[Line, Fact]]:
    for data, observation in journal.read_lines(path, offset):
        yield (observation.offset - len(data), data), observation.fact


def _blank(size: int) -> bytes:
    return b" " * (size - 1) + b"\n" if size > 0 else b""

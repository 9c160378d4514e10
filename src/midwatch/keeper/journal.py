"""A job's journal: its facts, one JSON line each, bounded in size however much the agent prints."""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import msgspec

from midwatch.core.jobs import Fence
from midwatch.core.observations import Activity, Doing, Fact, Gauged, Observation, Used
from midwatch.core.secrets import Masker
from midwatch.system import bell, files

CHATTER_LIMIT = 4_000_000  # bytes; past it, only a sample and the last lines are kept
_TAIL = 100
_SAMPLE_EVERY = 30


class _Line(msgspec.Struct, frozen=True):
    at: float
    fence: Fence | None
    fact: Fact


_decode = msgspec.json.Decoder(_Line).decode


def read(path: Path, offset: int) -> Iterator[Observation]:
    return (observation for _, observation in read_lines(path, offset))


def read_lines(path: Path, offset: int) -> Iterator[tuple[bytes, Observation]]:
    """The whole lines after `offset`. One that a crash tore is passed over."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return
    with file:
        file.seek(offset)
        for data in file:
            if not data.endswith(b"\n"):
                return
            offset += len(data)
            try:
                line = _decode(data)
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue
            yield data, Observation(offset, line.at, line.fence, line.fact)


class Journal:
    def __init__(self, path: Path, fence: Fence | None, controller: Path, offset: int) -> None:
        self.masker = Masker([])
        self._path, self._fence, self._controller = path, fence, controller
        self._file = path.open("ab")
        self._size = self._file.tell()
        self._tail: deque[Activity] = deque(maxlen=_TAIL)
        self._latest: dict[type[Fact], Fact] = {}  # of the facts that supersede each other
        self._left_out = 0
        self._sampled = 0.0
        self._unflushed = False
        if self._size or offset:
            # End a torn line. And a power cut may have taken lines that the controller had read:
            # what follows must lie beyond them, or it would never be seen.
            self._size += self._file.write(b" " * max(offset - self._size, 0) + b"\n")

    def add(self, fact: Fact) -> None:
        if self._size < CHATTER_LIMIT:
            self._write(fact)
        elif isinstance(fact, Used | Gauged):
            self._latest[type(fact)] = fact
        elif not isinstance(fact, Activity):
            self._catch_up()
            self._write(fact)
        elif time.monotonic() - self._sampled > _SAMPLE_EVERY:
            self._sampled = time.monotonic()
            self._left_out += len(self._tail)
            self._tail.clear()
            self._catch_up()
            self._write(fact)
        else:
            self._left_out += len(self._tail) == _TAIL
            self._tail.append(fact)

    def close(self) -> None:
        self._file.close()

    def flush(self, *, ring: bool = True) -> None:
        if self._unflushed:
            self._unflushed = False
            self._file.flush()
            if ring:
                bell.ring(self._controller)

    def sync(self, *, folders: bool = False) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        for folder in self._path.parents[:2] if folders else ():
            files.sync_folder(folder)
        self.flush()

    def _catch_up(self) -> None:
        if self._left_out:
            self._write(Activity(Doing.NOTICE, f"[{self._left_out:,} lines left out of the log]"))
        for fact in self._tail:
            self._write(fact)
        for latest in self._latest.values():
            self._write(latest)
        self._left_out, self._latest = 0, {}
        self._tail.clear()

    def _write(self, fact: Fact) -> None:
        line = _Line(time.time(), self._fence, self.masker.record(fact))
        self._size += self._file.write(msgspec.json.encode(line) + b"\n")
        self._unflushed = True

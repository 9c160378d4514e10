"""Reading a process's output, of any size and encoding, in bounded memory."""

from collections.abc import Iterator

from midwatch.core.text import FAILURE, failure_lines
from midwatch.keeper.process import Listener

LINE_LIMIT = 4_000_000
_MOST_SEARCHED = 50_000_000  # bytes of output


class Lines:
    """Splits a stream into lines. Of one past the limit, only the beginning is kept."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._overlong = False

    def feed(self, data: bytes) -> Iterator[str]:
        *ended, rest = data.split(b"\n")
        for piece in ended:
            if self._partial:
                self._extend(piece)
                yield self.rest()
            else:
                yield piece.decode(errors="replace")
        self._extend(rest)

    def rest(self) -> str:
        line = self._partial.decode(errors="replace")
        if self._overlong:
            line += f" [... a line of over {LINE_LIMIT:,} bytes, cut here]"
        self._partial, self._overlong = bytearray(), False
        return line

    def _extend(self, piece: bytes) -> None:
        if not self._overlong:
            self._partial += piece
            if len(self._partial) > LINE_LIMIT:
                self._overlong = True
                del self._partial[1_000:]


class HeadAndTail(Listener):
    """Keeps the first and the last bytes of a command's output, and why it says that it failed."""

    _HEAD, _TAIL = 4_000, 8_000

    def __init__(self) -> None:
        self._kept = b""
        self._size = 0
        self._reasons: list[str] = []  # from between the head and the tail
        self.unread = bytearray()  # what the command is still to be given

    def input(self) -> bytearray | None:
        return self.unread or None

    def output(self, data: bytes, *, error: bool) -> None:
        first = self._size <= self._HEAD + self._TAIL
        self._size += len(data)
        self._kept += data
        if len(self._kept) > self._HEAD + self._TAIL:
            start = self._kept.rfind(b"\n", 0, self._HEAD) + 1 if first else self._HEAD
            dropped = self._kept[start : -self._TAIL + 300].decode(errors="replace")
            if self._size < _MOST_SEARCHED and FAILURE.search(dropped):
                self._reasons = failure_lines([*self._reasons, *dropped.splitlines()], 3_000)
            self._kept = self._kept[: self._HEAD] + self._kept[-self._TAIL :]

    def text(self) -> str:
        kept = self._kept
        if missing := self._size - len(kept):
            reasons = "".join(f"{line}\n" for line in self._reasons)
            gap = f"\n[... {missing:,} bytes left out ...]\n{reasons}".encode()
            kept = kept[: self._HEAD] + gap + kept[self._HEAD :]
        return kept.decode(errors="replace")

"""Reading a process's output, of any size and encoding, in bounded memory."""

from collections.abc import Iterator

from midwatch.keeper.process import Listener

LINE_LIMIT = 4_000_000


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
    """Keeps the first and the last bytes of a command's output."""

    _HEAD, _TAIL = 4_000, 8_000

    def __init__(self) -> None:
        self._kept = b""
        self._size = 0
        self.unread = bytearray()  # what the command is still to be given

    def input(self) -> bytearray | None:
        return self.unread or None

    def output(self, data: bytes, *, error: bool) -> None:
        self._size += len(data)
        self._kept += data
        if len(self._kept) > self._HEAD + self._TAIL:
            self._kept = self._kept[: self._HEAD] + self._kept[-self._TAIL :]

    def text(self) -> str:
        kept = self._kept
        if missing := self._size - len(kept):
            gap = f"\n[... {missing:,} bytes left out ...]\n".encode()
            kept = kept[: self._HEAD] + gap + kept[self._HEAD :]
        return kept.decode(errors="replace")

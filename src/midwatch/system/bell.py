"""A bell wakes a sleeping process. It is a named pipe, and carries no message."""

import fcntl
import os
import selectors
import termios
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


class Bell:
    """The listening end. Wait for it with select, or for many with `rung`."""

    def __init__(self, path: Path) -> None:
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        self._fd = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def fileno(self) -> int:
        return self._fd

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._fd, b".")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._fd, 1 << 16)

    def close(self) -> None:
        os.close(self._fd)


def rung(bells: Iterable[Bell], seconds: float) -> list[Bell]:
    """Waits for the first. Not with `select.select`, which refuses descriptors from 1024 up."""
    with selectors.DefaultSelector() as selector:
        for bell in bells:
            selector.register(bell, selectors.EVENT_READ, bell)
        return [key.data for key, _ in selector.select(seconds)]


def ring(path: Path, sound: bytes = b".") -> bool:
    """Wake the listener, and say whether there is one."""
    try:
        fd = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    with suppress(OSError):  # a full pipe has rung enough
        os.write(fd, sound)
    os.close(fd)
    return True


def has_listener(path: Path) -> bool:
    return ring(path, b"")


def is_answered(path: Path) -> bool:
    """Whether there is a listener, and it has cleared every ring so far."""
    if not has_listener(path):
        return False
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # on macOS only this end can count them
    try:
        return not any(fcntl.ioctl(fd, termios.FIONREAD, bytes(4)))
    finally:
        os.close(fd)

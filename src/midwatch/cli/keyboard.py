"""Single keys from the terminal, which is taken out of line mode only while they are wanted."""

import codecs
import os
import re
import select
import signal
import termios
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

_STDIN = 0
_LOCAL_MODES, _CHARACTERS = 3, 6  # in what tcgetattr gives
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\r\n|.", re.DOTALL)
_FATAL = (signal.SIGTSTP, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM)
_OTHER_SCREEN, _USUAL_SCREEN = "\x1b[?1049h", "\x1b[?1049l"


class Keyboard:
    """Ctrl-C and Ctrl-Z keep their meaning. Get one from `keyboard`."""

    def __init__(self, screen: TextIO | None = None) -> None:
        self.times_taken, self._screen = 0, screen
        self._saved: list[Any] | None = None
        self._lock = threading.RLock()
        self._decoder = codecs.getincrementaldecoder("utf-8")("ignore")

    def take(self) -> bool:
        """Whether keys can be read now. What was typed before they could be is dropped."""
        with self._lock, suppress(OSError, termios.error):
            if not is_in_foreground():
                return False
            modes = termios.tcgetattr(_STDIN)
            if self._saved is None or modes[_LOCAL_MODES] & termios.ICANON:  # as after `fg`
                self._saved = termios.tcgetattr(_STDIN)
                modes[_LOCAL_MODES] &= ~(termios.ICANON | termios.ECHO)
                modes[_CHARACTERS][termios.VMIN] = modes[_CHARACTERS][termios.VTIME] = 0
                termios.tcsetattr(_STDIN, termios.TCSANOW, modes)
                self.discard()
                self._switch(_OTHER_SCREEN)
                self.times_taken += 1
            return True
        return False

    def discard(self) -> None:
        """Drop what was typed and not read."""
        with suppress(OSError, termios.error):
            if is_in_foreground():
                termios.tcflush(_STDIN, termios.TCIFLUSH)

    def release(self) -> None:
        with self._lock, suppress(OSError, termios.error):
            saved, self._saved = self._saved, None
            if saved and is_in_foreground():  # otherwise the modes are another program's by now
                termios.tcsetattr(_STDIN, termios.TCSANOW, saved)
                self._switch(_USUAL_SCREEN)

    def _switch(self, sequence: str) -> None:
        if self._screen:  # unbuffered, since a signal may have come in the middle of a write
            os.write(self._screen.fileno(), sequence.encode())

    def read(self, seconds: float) -> list[str]:
        """The keys that came together, as when pasted. An escape sequence is one key."""
        if select.select([_STDIN], [], [], seconds)[0]:
            with self._lock, suppress(OSError):
                if self.take():
                    return _KEY.findall(self._decoder.decode(os.read(_STDIN, 4096)))
        return []

    def step_aside(self, number: int, frame: object) -> None:
        """Let a signal stop or end the process, with the terminal as it was found."""
        with self._lock:
            self.release()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            signal.signal(number, self.step_aside)


@contextmanager
def keyboard(screen: TextIO | None = None) -> Iterator[Keyboard]:
    """Enter it in the main thread. Any thread may then use the keyboard.

    A `screen` shows the terminal's alternate screen for as long as the keys are taken.
    """
    keys = Keyboard(screen)
    with ExitStack() as stack:
        for number in _FATAL:
            if os.isatty(_STDIN) and signal.getsignal(number) is signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, keys.step_aside))
        stack.callback(keys.release)
        yield keys


def is_in_foreground() -> bool:
    """Whether stdin is a terminal, and this process the one that may read it."""
    with suppress(OSError):
        return os.tcgetpgrp(_STDIN) == os.getpgrp()
    return False

"""Reading many small objects through one git, which ends when none is asked for a moment."""

import re
import subprocess
import threading
import time
from contextlib import suppress
from os import fsencode
from typing import NamedTuple

from midwatch.git.command import Git, GitError

_LINGERS = 0.5  # seconds
_HEADER = re.compile(rb"[0-9a-f]+ (\w+) (\d+)\n")


class Info(NamedTuple):
    type: str
    size: int


class Objects:
    def __init__(self, git: Git) -> None:
        self._git, self._lock = git, threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    def info(self, name: str) -> Info | None:
        """None if there is no such object."""
        return self._ask("info", name)[0]

    def blob(self, name: str, most: int) -> bytes:
        """Empty if it is none, or has more bytes than `most`."""
        found = self.info(name)
        fits = found and found.type == "blob" and found.size <= most
        return self._ask("contents", name)[1] if fits else b""

    def close(self) -> None:
        with self._lock, suppress(BrokenPipeError):
            process, self._process = self._process, None
            if process:
                with process:  # closes its pipes, and waits
                    pass

    def _ask(self, command: str, name: str) -> tuple[Info | None, bytes]:
        with self._lock:
            try:
                return self._exchange(command, name)
            except (EOFError, BrokenPipeError):
                self.close()
                raise GitError(
                    f"git cannot read {name} in {self._git.cwd}.", retry_after=5
                ) from None
            finally:
                self._last_used = time.monotonic()

    def _exchange(self, command: str, name: str) -> tuple[Info | None, bytes]:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = self._git.converse("cat-file", "--batch-command", "-z")
            threading.Thread(
                target=self._close_when_idle, args=[self._process], daemon=True
            ).start()
        asking, answers = self._process.stdin, self._process.stdout
        assert asking and answers
        asking.write(fsencode(f"{command} {name}\0"))
        asking.flush()
        if not (line := answers.readline()):
            raise EOFError
        if not (header := _HEADER.fullmatch(line)):
            for _ in range(name.count("\n")):  # it repeats the name
                answers.readline()
            return None, b""
        found = Info(header[1].decode(), int(header[2]))
        data = answers.read(found.size + 1) if command == "contents" else b""
        if command == "contents" and len(data) <= found.size:
            raise EOFError
        return found, data[:-1]

    def _close_when_idle(self, process: subprocess.Popen[bytes]) -> None:
        while self._process is process:
            time.sleep(_LINGERS)
            with self._lock:
                if self._process is process and time.monotonic() > self._last_used + _LINGERS:
                    self.close()

"""Running a shell command within limits of time and output, and leaving no process behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from midwatch.system import crash, processes
from midwatch.system.crash import Step

_MARKER = "MIDWATCH_COMMAND"
_ERRORS = 64_000  # bytes, from the end
_GRACE = 1


class Cut(StrEnum):
    """Why a command was not left to finish."""

    TIME = auto()
    OUTPUT = auto()
    UNWANTED = auto()


class Ran(NamedTuple):
    code: int
    output: bytes
    errors: bytes
    cut: Cut | None


def run(
    command: str,
    folder: Path,
    mark: str,
    *,
    seconds: float,
    most_bytes: int,
    is_unwanted: Callable[[], bool] = bool,
) -> Ran:
    """Its processes inherit `mark`, by which `end_marked` finds them if this one is killed."""
    with crash.around(Step.START_COMMAND):
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=folder,
            env=os.environ | {_MARKER: mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    with process:
        try:
            output, errors, cut = _read(process, seconds, most_bytes, is_unwanted)
        finally:
            # It has not been waited for, so its id, which is also its group's, is still its own.
            family = processes.descendants(process.pid)
            processes.end(lambda: {each for each in family if each.alive} | _marked(mark), _GRACE)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return Ran(process.returncode, output, errors, cut)


def end_marked(mark: str) -> None:
    processes.end(lambda: _marked(mark), _GRACE)


def _marked(mark: str) -> set[processes.Process]:
    return processes.marked(_MARKER).get(mark, set())


def _read(
    process: subprocess.Popen[bytes], seconds: float, most: int, is_unwanted: Callable[[], bool]
) -> tuple[bytes, bytes, Cut | None]:
    """Until the shell has exited. What it left in the background may hold the pipes for ever."""
    assert process.stdout and process.stderr
    output, errors, deadline = bytearray(), bytearray(), time.monotonic() + seconds
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, output)
        pipes.register(process.stderr, selectors.EVENT_READ, errors)
        while True:
            has_exited = processes.identify(process.pid) is None
            patience = 0.05 if pipes.get_map() else 0.002
            for pipe, _ in pipes.select(0 if has_exited else patience):
                pipe.data.extend(data := os.read(pipe.fd, 1 << 20))  # all that a pipe can hold
                if not data:
                    pipes.unregister(pipe.fileobj)
            del errors[:-_ERRORS]
            reasons = {
                Cut.OUTPUT: len(output) > most,
                Cut.TIME: not has_exited and time.monotonic() > deadline,
                Cut.UNWANTED: is_unwanted(),
            }
            if (cut := next(filter(reasons.get, reasons), None)) or has_exited:
                return bytes(output), bytes(errors), cut

"""The lock that allows a goal one controller. Its file names the process that holds it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from midwatch.errors import InputError
from midwatch.system.home import Home
from midwatch.system.locks import try_lock


class AlreadyRunning(InputError):
    pass


@contextmanager
def sole_controller(home: Home, goal: str) -> Iterator[None]:
    path = home.controller_lock(goal)
    if (lock := try_lock(path)) is None:
        raise AlreadyRunning(
            f"{goal} already has a controller (process {path.read_text() or 'unknown'}), which "
            f"takes up any new tasks. Watch it with `midwatch logs {goal} -f`, or stop it first."
        )
    try:
        os.ftruncate(lock, 0)
        os.write(lock, str(os.getpid()).encode())
        yield
    finally:
        os.close(lock)

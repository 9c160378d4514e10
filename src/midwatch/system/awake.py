"""Keeping the machine from sleeping, where the system offers that."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_INHIBITORS = (
    ("caffeinate", "-i"),
    ("systemd-inhibit", "--what=idle:sleep", "--who=midwatch", "--why=Agents are at work"),
)


@contextmanager
def kept_awake() -> Iterator[None]:
    """The inhibitor runs `cat` on a pipe from this process, so it cannot outlive it."""
    holder = None
    if command := next((c for c in _INHIBITORS if shutil.which(c[0])), None):
        with suppress(OSError):
            holder = subprocess.Popen(
                [*command, "cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    try:
        yield
    finally:
        if holder:
            try:
                holder.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                holder.kill()
                holder.wait()

"""What is done to the night from outside: to its keepers, its disk and its clock."""

import errno
import shutil
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

IN_NAMESPACE = ("unshare", "--user", "--map-root-user", "--mount")
NURSERY = "midwatch.keeper.forkserver"  # on its command line, and on that of each keeper
_ROOMY = "size=4g"


def can_mount(folder):
    mount = [*IN_NAMESPACE, "mount", "-t", "tmpfs", "soak", folder]
    return shutil.which("unshare") and not subprocess.run(mount, capture_output=True).returncode


class Disk:
    """A tmpfs that only this process's mount namespace has."""

    def __init__(self, folder, roomy):
        self._folder, self._roomy = folder, roomy
        subprocess.run(["mount", "-t", "tmpfs", "-o", _ROOMY, "soak", folder], check=True)

    def fill(self, seconds):
        """Shrink it, and take every byte that is or comes free for that long."""
        ballast, small = self._folder / "ballast", shutil.disk_usage(self._folder).used + 30_000_000
        with self._roomy, ballast.open("wb", buffering=0) as file:
            self._resize(f"size={small}")
            until = None
            while until is None or time.monotonic() < until:
                try:
                    file.write(bytes(1 << 20))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    until = until or time.monotonic() + seconds
                    time.sleep(0.05)
            ballast.unlink()
            self._resize(_ROOMY)

    def _resize(self, size):
        remount = ["mount", "--options-mode=ignore", "-o", f"remount,{size}", self._folder]
        subprocess.run(remount, check=True)


class Clock:
    """Jumps back and forth in turn, each time forth to later than it has ever been."""

    def __init__(self, path):
        self._path, self._shift, self._latest = path, 0, 0

    def jump(self, dice):
        step = dice.choice((61, 3_700, 90_000))
        self._set(self._shift - step if self._shift == self._latest else self._latest + step)

    def settle(self):
        self._set(self._latest + 3_700)

    def _set(self, shift):
        self._shift, self._latest = shift, max(shift, self._latest)
        with self._path.open("r+b") as file:
            file.write(struct.pack("d", shift))


def kill_keeper(stage, dice):
    """False if none was there to be killed."""
    processes = stage.processes()
    dice.shuffle(processes)
    for process in processes:
        with suppress(psutil.Error, OSError):
            if NURSERY in process.cmdline() and any(
                Path(file.path).match("jobs/*/lock") for file in process.open_files()
            ):
                process.kill()
                return True
    return False

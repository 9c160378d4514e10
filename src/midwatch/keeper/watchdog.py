"""Ends a job's processes when their keeper dies, since nothing would then enforce its limits.

Each keeper tells a waiting shell which job it holds. If the keeper's end of that pipe closes in
mid-job, the shell runs this module. So the price, while all is well, is one sleeping shell.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from midwatch.keeper.order import JobFolder
from midwatch.keeper.process_tree import ProcessTree
from midwatch.system.locks import try_lock

_SCRIPT = """
exec 3<&0
{
    while read -r line; do job=$line; done <&3
    [ -z "$job" ] || exec "$0" -P -m midwatch.keeper.watchdog $job
} &
"""


class Watchdog:
    """Make it before the keeper adopts orphans, or it would count among the job's processes."""

    def __init__(self) -> None:
        theirs, self._pipe = os.pipe()
        argv = ["/bin/sh", "-c", _SCRIPT, sys.executable]
        subprocess.run(argv, stdin=theirs, start_new_session=True, check=False)
        os.close(theirs)

    def watch(self, folder: JobFolder, grace: float) -> None:
        self._tell(f"{os.fsencode(folder.path).hex()} {grace}")

    def release(self) -> None:
        self._tell("")

    def _tell(self, line: str) -> None:
        with suppress(BrokenPipeError):
            os.write(self._pipe, f"{line}\n".encode())


def main(path: str, grace: str) -> None:
    folder = JobFolder(Path(os.fsdecode(bytes.fromhex(path))))
    # If the lock is taken, a new keeper has the job, and does the same.
    if folder.path.is_dir() and try_lock(folder.lock) is not None:
        ProcessTree(folder, float(grace)).end_survivors()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A job's worktree, made ready, and the commands that run in it."""

import hashlib
import os
import signal
import time
from pathlib import Path

from midwatch.core import durations
from midwatch.core.jobs import Stop
from midwatch.core.secrets import Masker
from midwatch.core.verdicts import CommandRun, Status
from midwatch.git import command as git
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.keeper.order import JobFolder, Order
from midwatch.keeper.output import HeadAndTail
from midwatch.keeper.supervisor import Ending, Supervisor
from midwatch.system.crash import Step
from midwatch.system.home import Home

_KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Workplace:
    def __init__(self, order: Order, folder: JobFolder, supervisor: Supervisor) -> None:
        self.job = job = order.job
        self.home = Home(Path(order.home))
        self.folder, self.supervisor = folder, supervisor
        repository = Repository(Path(job.git_dir))
        self.worktree = Worktree(repository, self.home.worktrees(job.goal) / job.worktree)
        self.masker = Masker([*os.environ.items(), *order.secrets])
        self.env = git.environment() | {
            "PWD": str(self.worktree.path),
            "MIDWATCH_GOAL": job.goal,
            "MIDWATCH_PORT": str(job.port),
        }

    def prepare(self, head: str, content: str, *, pristine: bool) -> None:
        """Check `content` out. A pristine worktree keeps no ignored files either."""
        self.folder.scratch.mkdir(exist_ok=True)
        if self.worktree.admin is None:
            name = hashlib.sha256(self.job.git_dir.encode()).hexdigest()[:16]
            self.worktree.create(head, self.home.path / "locks" / name)
        self.worktree.show(head, content, [] if pristine else None)

    def shell(self, command: str, time_limit: float) -> CommandRun:
        output, started = HeadAndTail(), time.monotonic()
        argv = ["/bin/sh", "-c", f"exec 2>&1\n{command}"]
        try:
            path = self.worktree.path
            ending = self.supervisor.run(argv, path, self.env, output, time_limit, Step.SPAWN_CHECK)
        except OSError as error:
            return CommandRun(command, Status.INCONCLUSIVE, f"could not start: {error}")
        status, detail = _read(ending, time_limit)
        return CommandRun(command, status, detail, time.monotonic() - started, output.text())


def _read(ending: Ending, time_limit: float) -> tuple[Status, str]:
    code = ending.code
    if ending.stop is Stop.DEADLINE:
        return Status.INCONCLUSIVE, f"timed out after {durations.show(time_limit)}"
    if ending.stop:
        return Status.INCONCLUSIVE, "was stopped"
    if code in (126, 127):
        return Status.INCONCLUSIVE, f"could not start (exit {code})"
    if -code in _KILLS or code - 128 in _KILLS:  # a shell reports its child's signal as 128 + n
        return Status.INCONCLUSIVE, f"was killed by signal {-code if code < 0 else code - 128}"
    return Status.FAILED if code else Status.PASSED, f"exited {code}"

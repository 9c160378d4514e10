"""A job's workspace: its worktree, set up, and the environment that its commands run in."""

import hashlib
import os
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from midwatch.core import durations
from midwatch.core.jobs import Stop
from midwatch.core.observations import Started
from midwatch.core.secrets import Masker
from midwatch.core.verdicts import CommandRun, Problem, Status
from midwatch.ecosystems import ALL
from midwatch.ecosystems.ecosystem import put_first
from midwatch.git import command as git
from midwatch.git import included, submodules
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.keeper import setup
from midwatch.keeper.order import JobFolder, Order
from midwatch.keeper.output import HeadAndTail
from midwatch.keeper.process import ProcessRunner, Termination
from midwatch.keeper.setup import SetupState
from midwatch.system.crash import Step
from midwatch.system.home import Home

_KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Workspace:
    def __init__(self, order: Order, folder: JobFolder, runner: ProcessRunner) -> None:
        self.job = job = order.job
        self.home, self.checkout = Home(Path(order.home)), Path(job.checkout)
        self.folder, self.runner = folder, runner
        repository = Repository(Path(job.git_dir))
        self.worktree = Worktree(repository, self.home.worktrees(job.goal) / job.worktree)
        self.started = Started(str(self.worktree.path), order.node)
        self.included = included.find(self.checkout, job.preparation.include, repository.git_dir)
        theirs = included.variables(self.checkout, self.included)
        self.masker = Masker([*os.environ.items(), *order.secrets, *theirs], job.public)

    def prepare(self, head: str, content: str, *, pristine: bool) -> CommandRun | None:
        """Check `content` out and set it up. Gives the run of `setup`, if that failed.

        A pristine worktree keeps no ignored file but the `include` files and what `setup` made.
        """
        worktree, command = self.worktree, self.job.preparation.setup
        self.folder.scratch.mkdir(exist_ok=True)
        if worktree.admin is None:
            name = hashlib.sha256(self.job.git_dir.encode()).hexdigest()[:16]
            worktree.create(head, self.home.path / "locks" / name)
        for ecosystem in ALL:
            ecosystem.prepare(worktree, self.job.preparation)
        last = setup.load(worktree) if command else SetupState()
        self._check_out(head, content, last.made, pristine)
        if command is None:
            return None
        inputs = setup.inputs(worktree, command)
        if inputs == last.inputs and all(os.path.lexists(worktree.path / p) for p in last.made):
            return None
        # From nothing, or a dependency that the commit has dropped would still be installed.
        setup.save(worktree, SetupState())
        self._check_out(head, content, [], pristine=True)
        run = self.shell(command, self.job.setup_time)
        made = setup.made(worktree, self.included)
        done = run.status is Status.PASSED
        setup.save(worktree, SetupState(inputs if done else "", made))
        self._check_out(head, content, made, pristine=True)  # it may have rewritten a lock file
        return None if done else run

    def setup_files(self) -> list[str]:
        """What no commit may take in, whatever the worktree's .gitignore has come to say."""
        made = setup.load(self.worktree).made if self.job.preparation.setup else []
        return [*made, *self.included]

    def environment(self) -> dict[str, str]:
        root, preparation = self.worktree.path, self.job.preparation
        env = git.environment()
        env |= {
            "PWD": str(root),
            "MIDWATCH_GOAL": self.job.goal,
            "MIDWATCH_PORT": str(self.job.port),
        }
        for ecosystem in ALL:
            env = ecosystem.environment(env, self.worktree, preparation)
            if preparation.setup and ecosystem.installed.programs:
                env = put_first(env, "PATH", [root / ecosystem.installed.programs])
        return env

    def wrapped(self, argv: Sequence[str]) -> list[str]:
        """The command line inside the configured `wrapper`."""
        places = {"worktree": self.worktree.path, "scratch": self.folder.scratch}
        wrapper = list(self.job.preparation.wrapper)
        for name, path in (places | {"git_dir": Path(self.job.git_dir)}).items():
            wrapper = [word.replace(f"{{{name}}}", str(path)) for word in wrapper]
        return [*wrapper, *argv]

    def shell(
        self,
        command: str,
        time_limit: float,
        output: HeadAndTail | None = None,
        env: Mapping[str, str] | None = None,
    ) -> CommandRun:
        output, env, started = output or HeadAndTail(), env or self.environment(), time.monotonic()
        argv, path = self.wrapped(["/bin/sh", "-c", f"exec 2>&1\n{command}"]), self.worktree.path
        try:
            ended = self.runner.run(argv, path, env, output, time_limit, Step.SPAWN_CHECK)
        except OSError as error:
            return not_started(command, error)
        status, detail, problem = _interpret(ended, time_limit)
        seconds = time.monotonic() - started
        return CommandRun(command, status, detail, seconds, output.text(), problem=problem)

    def _check_out(self, head: str, content: str, made: list[str], pristine: bool) -> None:
        worktree = self.worktree
        if self.job.preparation.setup or self.included:
            worktree.exclude([*made, *self.included])
        worktree.show(head, content, made if pristine else None)
        submodules.populate(worktree.git, self.checkout)
        self.included = worktree.not_tracked(self.included)
        setup.copy_in(worktree, self.checkout, self.included)


def not_started(command: str, why: Exception) -> CommandRun:
    detail = f"could not start: {why}"
    return CommandRun(command, Status.INCONCLUSIVE, detail, problem=Problem.START)


def _interpret(ended: Termination, time_limit: float) -> tuple[Status, str, Problem | None]:
    code = ended.code
    if ended.stop is Stop.DEADLINE:
        return Status.INCONCLUSIVE, f"timed out after {durations.show(time_limit)}", Problem.TIMEOUT
    if ended.stop:
        return Status.INCONCLUSIVE, "was stopped", Problem.KILLED
    if code in (126, 127):
        return Status.INCONCLUSIVE, f"could not start (exit {code})", Problem.START
    number = -code if code < 0 else code - 128  # a shell reports its child's signal as 128 + n
    if number in _KILLS:
        return Status.INCONCLUSIVE, f"was killed by signal {number}", Problem.KILLED
    return Status.FAILED if code else Status.PASSED, f"exited {code}", None

"""A job's worktree, made ready, and the commands that run in it."""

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
from midwatch.core.verdicts import CommandRun, Status
from midwatch.git import command as git
from midwatch.git import included, submodules
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.keeper import redirect
from midwatch.keeper import setup as setup_state
from midwatch.keeper.order import JobFolder, Order
from midwatch.keeper.output import HeadAndTail
from midwatch.keeper.process import ProcessRunner, Termination
from midwatch.system.crash import Step
from midwatch.system.home import Home

_KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Workplace:
    def __init__(self, order: Order, folder: JobFolder, runner: ProcessRunner) -> None:
        self.job = job = order.job
        self.home, self.checkout = Home(Path(order.home)), Path(job.checkout)
        self.folder, self.runner = folder, runner
        repository = Repository(Path(job.git_dir))
        self.worktree = Worktree(repository, self.home.worktrees(job.goal) / job.worktree)
        self.started = Started(str(self.worktree.path), order.node)
        self.included = included.find(self.checkout, job.preparation.include, repository.git_dir)
        theirs = included.variables(self.checkout, self.included)
        self.masker = Masker([*os.environ.items(), *order.secrets, *theirs])

    def prepare(self, head: str, content: str, *, pristine: bool) -> CommandRun | None:
        """Check `content` out and furnish it. Gives the run of `setup`, if that failed.

        A pristine worktree keeps no ignored file but those that it was furnished with.
        """
        worktree, setup = self.worktree, self.job.preparation.setup
        self.folder.scratch.mkdir(exist_ok=True)
        if worktree.admin is None:
            name = hashlib.sha256(self.job.git_dir.encode()).hexdigest()[:16]
            worktree.create(head, self.home.path / "locks" / name)
        if folders := self.job.preparation.python_path:
            redirect.install(worktree, folders)
        last = setup_state.load(worktree) if setup else setup_state.SetupState()
        self._show(head, content, last.made, pristine)
        if setup is None:
            return None
        inputs = setup_state.inputs(worktree, setup)
        if inputs == last.inputs and all(os.path.lexists(worktree.path / p) for p in last.made):
            return None
        # From nothing, or a dependency that the commit has dropped would still be installed.
        setup_state.save(worktree, setup_state.SetupState())
        self._show(head, content, [], pristine=True)
        run = self.shell(setup, self.job.setup_time)
        made = setup_state.made(worktree, self.included)
        done = run.status is Status.PASSED
        setup_state.save(worktree, setup_state.SetupState(inputs if done else "", made))
        self._show(head, content, made, pristine=True)  # it may have rewritten a lock file
        return None if done else run

    def setup_files(self) -> list[str]:
        """What no commit may take in, whatever the worktree's .gitignore has come to say."""
        made = setup_state.load(self.worktree).made if self.job.preparation.setup else []
        return [*made, *self.included]

    def environment(self) -> dict[str, str]:
        root, preparation = self.worktree.path, self.job.preparation
        env = git.environment()
        env |= {
            "PWD": str(root),
            "MIDWATCH_GOAL": self.job.goal,
            "MIDWATCH_PORT": str(self.job.port),
        }

        def put_first(variable: str, folders: Sequence[Path]) -> None:
            if folders:
                env[variable] = os.pathsep.join(
                    filter(None, [*map(str, folders), env.get(variable)])
                )

        if folders := [root / folder for folder in preparation.python_path]:
            put_first("PYTHONPATH", [redirect.folder(self.worktree), *folders])
        if preparation.setup:
            # Poetry would install this worktree into the operator's own environment.
            env.pop("VIRTUAL_ENV", None)
            put_first("PATH", [root / ".venv/bin", root / "node_modules/.bin"])
        return env

    def wrapped(self, argv: Sequence[str]) -> list[str]:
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
            ending = self.runner.run(argv, path, env, output, time_limit, Step.SPAWN_CHECK)
        except OSError as error:
            return CommandRun(command, Status.INCONCLUSIVE, f"could not start: {error}")
        status, detail = _read(ending, time_limit)
        return CommandRun(command, status, detail, time.monotonic() - started, output.text())

    def _show(self, head: str, content: str, made: list[str], pristine: bool) -> None:
        worktree = self.worktree
        if self.job.preparation.setup or self.included:
            worktree.exclude([*made, *self.included])
        worktree.show(head, content, made if pristine else None)
        submodules.populate(worktree.git, self.checkout)
        self.included = worktree.not_tracked(self.included)
        setup_state.copy_in(worktree, self.checkout, self.included)


def _read(ending: Termination, time_limit: float) -> tuple[Status, str]:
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

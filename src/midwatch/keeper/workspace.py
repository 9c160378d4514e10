"""A job's workspace: its worktree, set up, and the environment that its commands run in."""

import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from midwatch.core import durations, sizes
from midwatch.core.jobs import Stop
from midwatch.core.observations import Started
from midwatch.core.secrets import Masker
from midwatch.core.settings import Confinement, Confiner
from midwatch.core.verdicts import CommandRun, Problem, Status
from midwatch.ecosystems import ALL
from midwatch.ecosystems.detect import follow
from midwatch.ecosystems.ecosystem import put_first
from midwatch.git import command as git
from midwatch.git import included, submodules
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree, pattern
from midwatch.keeper import setup
from midwatch.keeper.confinement import Policy, forbidden_write, planned
from midwatch.keeper.order import JobFolder, Order
from midwatch.keeper.output import HeadAndTail
from midwatch.keeper.process import ProcessRunner, Termination
from midwatch.keeper.setup import SetupState
from midwatch.system import sandbox
from midwatch.system.crash import Step
from midwatch.system.home import Home
from midwatch.system.sandbox import Rule

_BUILDS = [each for ecosystem in ALL for each in ecosystem.installed.builds]
_KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Workspace:
    def __init__(self, order: Order, folder: JobFolder, runner: ProcessRunner) -> None:
        self.job = job = order.job
        self.home, self.checkout = Home(Path(order.home)), Path(job.checkout)
        self.folder, self.runner = folder, runner
        repository = Repository(Path(job.git_dir))
        self.worktree = Worktree(repository, self.home.worktrees(job.goal) / job.worktree)
        self._node, self._sandbox_fault = order.node, order.sandbox_fault
        self.confinement = Confinement()  # known once it is prepared
        # A node has a home for each goal, inside its own.
        whole_home = Home.find().path if order.node else self.home.path
        self.policy = Policy(
            job.preparation, self.worktree, folder.scratch, self.checkout, whole_home
        )
        self.renamed_checks: dict[str, str] = {}  # what a detected check is for this commit
        self.kept = self.home.goal(job.goal) / f"kept-{folder.path.name}"
        self.included = included.find(self.checkout, job.preparation.include, repository.git_dir)
        theirs = included.variables(self.checkout, self.included)
        self.masker = Masker([*os.environ.items(), *order.secrets, *theirs], job.public)

    @property
    def is_sandboxed(self) -> bool:
        return self.confinement.by is sandbox.CONFINER

    def started(self, confinement: Confinement | None = None) -> Started:
        return Started(str(self.worktree.path), self._node, confinement or self.confinement)

    def prepare(
        self, head: str, content: str, *, pristine: bool, task: str | None = None
    ) -> CommandRun | None:
        """Check `content` out and set it up. Gives the run of `setup`, if that failed.

        A pristine worktree keeps no ignored file but the `include` files and what `setup` made.
        """
        worktree = self.worktree
        self.confinement = planned(self.job.preparation, self._sandbox_fault)
        self.folder.scratch.mkdir(exist_ok=True)
        with worktree.opening(f"midwatch/{self.job.goal}", head, task):
            self._follow_manifests(content)
            command = self.job.preparation.setup
            self._link_siblings()
            for ecosystem in ALL:
                ecosystem.prepare(worktree, self.job.preparation)
            last = setup.load(worktree) if command else SetupState()
            self._check_out(content, last.made, pristine)
        if command is None:
            setup.forget(worktree)
            return None
        inputs = setup.inputs(worktree, command)
        if inputs != last.inputs or not all(os.path.lexists(worktree.path / p) for p in last.made):
            # From nothing, or a dependency that the commit has dropped would still be installed.
            return self._set_up(command, content, SetupState(inputs, [], []))
        if setup.sources(worktree, last.read) != last.sources:
            installs = list(filter(setup.is_install, last.made))
            return self._set_up(command, content, SetupState(inputs, installs, last.read))
        return None

    def _follow_manifests(self, content: str) -> None:
        preparation = self.job.preparation
        if (following := preparation.follows) is None or content == following.start:
            return
        repository = self.worktree.repository
        with closing(repository.trees.objects):  # or it would count among the job's processes
            found = follow(repository, content, following)
        if found:
            self.job = replace(self.job, preparation=replace(preparation, setup=found.setup))
            self.renamed_checks = {following.check: found.check}

    def _link_siblings(self) -> None:
        for name in self.job.preparation.siblings:
            with suppress(FileExistsError):
                self.worktree.path.with_name(name).symlink_to(self.checkout.with_name(name))

    def _set_up(self, command: str, content: str, kept: SetupState) -> CommandRun | None:
        worktree = self.worktree
        setup.save(worktree, SetupState())
        self._check_out(content, kept.made, pristine=True)
        watch = setup.ReadWatch(worktree)
        run = self.shell(command, self.job.setup_time)
        read_now = watch.read()
        made = setup.made(worktree, self.included)
        read: list[str] | None
        if read_now is None:  # the file system does not tell
            read = [] if all(map(setup.is_install, made)) else None
        else:  # what a kept install came from counts, though it was not read this time
            read = sorted({*read_now, *(kept.read or ())})
        self._check_out(content, made, pristine=True)  # it may have rewritten a lock file
        if run.status is not Status.PASSED:
            setup.save(worktree, SetupState("", made))
            return run
        setup.save(worktree, SetupState(kept.inputs, made, read, setup.sources(worktree, read)))
        return None

    def setup_files(self) -> list[str]:
        """What no commit may take in, whatever the worktree's .gitignore has come to say."""
        made = setup.load(self.worktree).made
        return [*made, *self.included]

    def environment(self) -> dict[str, str]:
        root, preparation = self.worktree.path, self.job.preparation
        inherited = git.environment(self.job.withheld)
        env = {name: self._repointed(name, value) for name, value in inherited.items()}
        env |= {
            "PWD": str(root),
            "MIDWATCH_GOAL": self.job.goal,
            "MIDWATCH_PORT": str(self.job.port),
            # Should .git be deleted, git must not find some repository further up.
            "GIT_CEILING_DIRECTORIES": str(root.parent),
        }
        for ecosystem in ALL:
            env = ecosystem.environment(env, self.worktree, preparation)
            if preparation.setup and ecosystem.installed.programs:
                env = put_first(env, "PATH", [root / ecosystem.installed.programs])
        return self.policy.environment(env) if self.is_sandboxed else env

    def _repointed(self, name: str, value: str) -> str:
        """A variable that leads into the operator's checkout would have their files checked."""
        if name == "HOME" or name.startswith(("MIDWATCH_", "XDG_", "GIT_")) or "/" not in value:
            return value

        def moved(entry: str) -> str:
            path = Path(os.path.realpath(entry)) if entry.startswith("/") else None
            if path is None or not path.is_relative_to(self.checkout):
                return entry
            own = self.worktree.path / path.relative_to(self.checkout)
            return str(own) if os.path.lexists(own) else entry

        return os.pathsep.join(map(moved, value.split(os.pathsep)))

    def confined(self, argv: Sequence[str], rules: Callable[[], list[Rule]]) -> list[str]:
        """The command line inside the sandbox, or else the configured `wrapper`."""
        if self.is_sandboxed:
            return [*sandbox.prefix(rules()), *argv]
        places = {"worktree": self.worktree.path, "scratch": self.folder.scratch}
        wrapper = list(self.job.preparation.wrapper)
        if "{git_dir}/worktrees" in wrapper:  # as was needed while these were linked worktrees
            Path(self.job.git_dir, "worktrees").mkdir(exist_ok=True)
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
        argv = self.confined(
            ["/bin/sh", "-c", f"exec 2>&1\n{command}"], lambda: self.policy.rules(env)
        )
        how = argv, self.worktree.path, env, output, time_limit, Step.SPAWN_CHECK
        try:
            ended = self.runner.run(*how, monitored=self.confinement.by is Confiner.BUBBLEWRAP)
        except OSError as error:
            return not_started(command, error)
        status, detail, problem = _interpret(ended, time_limit, self.runner.memory)
        seconds, text, forbidden = time.monotonic() - started, output.text(), ""
        if (
            self.is_sandboxed
            and status is not Status.PASSED
            and (forbidden := forbidden_write(text))
        ):
            detail += f"; the sandbox forbids writing {forbidden}, unless `sandbox.write` lists it"
        return CommandRun(
            command, status, detail, seconds, text, problem=problem, forbidden=forbidden
        )

    def _check_out(self, content: str, made: list[str], pristine: bool) -> None:
        worktree = self.worktree
        if self.job.preparation.setup or self.included:
            worktree.exclude([*made, *self.included])
        worktree.show(content, [*map(pattern, made), *_BUILDS] if pristine else None)
        submodules.populate(worktree.git, self.checkout)
        self.included = worktree.not_tracked(self.included)
        setup.copy_in(worktree, self.checkout, self.included)


def not_started(command: str, why: Exception) -> CommandRun:
    detail = f"could not start: {why}"
    return CommandRun(command, Status.INCONCLUSIVE, detail, problem=Problem.START)


def _interpret(
    ended: Termination, time_limit: float, memory: int
) -> tuple[Status, str, Problem | None]:
    code = ended.code
    if ended.stop is Stop.DEADLINE:
        return Status.INCONCLUSIVE, f"timed out after {durations.show(time_limit)}", Problem.TIMEOUT
    if ended.stop is Stop.MEMORY:
        detail = f"was stopped for using over {sizes.show(memory)} of memory (`limits.memory`)"
        return Status.INCONCLUSIVE, detail, Problem.MEMORY
    if ended.stop:
        return Status.INCONCLUSIVE, "was stopped", Problem.KILLED
    if code in (126, 127):
        return Status.INCONCLUSIVE, f"could not start (exit {code})", Problem.START
    number = -code if code < 0 else code - 128  # a shell reports its child's signal as 128 + n
    if number in _KILLS:
        return Status.INCONCLUSIVE, f"was killed by signal {number}", Problem.KILLED
    return Status.FAILED if code else Status.PASSED, f"exited {code}", None

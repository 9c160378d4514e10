"""A node's agents and repositories, and where it keeps each goal's files."""

import asyncio
import hashlib
import os
import re
import shutil
import socket
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from midwatch.agents import KNOWN
from midwatch.config import agents, settings
from midwatch.config.file import Config
from midwatch.core.jobs import Job, TurnJob
from midwatch.core.settings import Agent, Sandbox, SandboxLevel
from midwatch.errors import InputError
from midwatch.executor.local import LocalExecutor
from midwatch.fleet import wire
from midwatch.git.command import Git
from midwatch.git.repository import Repository
from midwatch.git.worktree import Worktree
from midwatch.system import files
from midwatch.system.bell import Bell
from midwatch.system.home import Home
from midwatch.system.locks import locked

KEPT_FOR = 3 * 86_400  # a goal's worktrees and journals, after its last job here


class GoalHome:
    """One goal's share of a node: a home of its own, with a local executor."""

    def __init__(self, home: Home, goal: str, executor: LocalExecutor) -> None:
        self.home, self.executor = home, executor
        self.worktrees = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self.used_at = time.monotonic()
        self._changed = asyncio.Event()
        home.goal(goal).mkdir(parents=True, exist_ok=True)
        self._bell = Bell(home.bell(goal))
        asyncio.get_running_loop().add_reader(self._bell, self._rung)

    async def wait_for_change(self, seconds: float) -> None:
        """Wait until a keeper has written something, or so long."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), seconds)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._bell)
        self._bell.close()
        self.executor.close()

    def _rung(self) -> None:
        self._bell.clear()
        self._changed.set()
        self._changed.clear()


@dataclass(frozen=True)
class NodeHome:
    path: Path
    name: str
    agents: dict[str, Agent]  # by what each offers
    envs: dict[str, dict[str, str]]
    wrapper: list[str]
    sandbox: Sandbox
    include_from: Path

    @classmethod
    def of(
        cls, home: Home, config: Config, folder: Path, name: str | None, include_from: Path | None
    ) -> "NodeHome":
        (path := home.path / "node").mkdir(exist_ok=True)
        config = replace(config, fleet=None)  # here the programs must really be installed
        found = [agents.choose(config, [each], folder)[0] for each in config.agents]
        for each in KNOWN.keys() - config.agents.keys():
            with suppress(InputError):
                found += agents.choose(config, [each], folder)
        return cls(
            path,
            _name(path, name),
            {wire.offer_of(agent): agent for agent in found},
            config.envs,
            agents.wrapper(config, folder),
            settings.sandbox(config),
            include_from.resolve() if include_from else path / "nothing",
        )

    def home(self, scope: str) -> Home:
        return Home(self.path / "scopes" / scope)

    def goal_home(self, scope: str, goal: str) -> GoalHome:
        home = self.home(scope)
        return GoalHome(home, goal, LocalExecutor(home, self.envs, node=self.name))

    def repository(self, url: str, commit: str) -> Repository:
        """A bare one for each remote, which its goals share."""
        path = self.path / "repositories" / hashlib.sha256(url.encode()).hexdigest()[:16]
        with locked(path.with_suffix(".lock")):
            if not path.exists():
                hashes = f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}"
                Git(path.parent).run("init", "-q", "--bare", hashes, f"{path}.new")
                Path(f"{path}.new").rename(path)
        return Repository(path)

    def fitted(self, job: Job, repository: Repository, port: int) -> Job:
        """The job with this machine's paths and programs."""
        wrapper = self.wrapper or list(job.preparation.wrapper)
        if wrapper and not Path(wrapper[0]).exists():
            wrapper[0] = shutil.which(Path(wrapper[0]).name) or wrapper[0]
        job = replace(
            job,
            git_dir=str(repository.git_dir),
            checkout=str(self.include_from),
            port=port,
            preparation=replace(job.preparation, wrapper=wrapper, sandbox=self._sandbox_for(job)),
        )
        if not isinstance(job, TurnJob):
            return job
        launch, own = job.launch, self.agents.get(wire.need_of(job))
        agent = launch.agent
        if own:
            agent = replace(agent, command=own.command, model=agent.model or own.model)
        else:  # it was taken off this node after the claim, and the launch will say so
            agent = replace(agent, command=[f"/the node {self.name} has no {agent.name}"])
        if launch.node != self.name:
            launch = replace(launch, resume=None, session_cost=0)
        return replace(job, launch=replace(launch, agent=agent))

    def _sandbox_for(self, job: Job) -> Sandbox:
        """The node's owner may ask for a stricter level than the goal's, and for more paths."""
        theirs, own = job.preparation.sandbox, self.sandbox
        levels = [theirs.level, own.level] if own.required else [theirs.level]
        return Sandbox(
            max(levels, key=list(SandboxLevel).index),
            theirs.required or own.required,
            [*theirs.write, *own.write],
            [*theirs.hide, *own.hide],
        )

    def tidy(self, busy: set[str]) -> None:
        """Remove the files of goals that have sent nothing for days. Captures stay in git."""
        for scope in self.path.glob("scopes/*"):
            newest = max((p.stat().st_mtime for p in scope.glob("goals/*/jobs")), default=0)
            if scope.name not in busy and 0 < newest < time.time() - KEPT_FOR:
                for private in scope.glob("goals/*/worktrees/*.private"):
                    Worktree(Repository(private), private.with_suffix("")).remove()
                files.remove(scope)
        for head in () if busy else self.path.glob("repositories/*/HEAD"):
            packing = Git(head.parent, ["-c", "gc.auto=6700", "-c", "gc.autoDetach=false"])
            packing.run("gc", "--auto", "--quiet", allow=None)


def _name(path: Path, given: str | None) -> str:
    """Two nodes of one name would each launch the same job, so the home adds a part of its own."""
    if given is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,39}", given, re.ASCII):
        raise InputError("--name takes up to 40 letters, digits, dots, hyphens and underscores.")
    if not (suffix := path / "id").exists():
        files.write_whole(suffix, os.urandom(3).hex().encode())
    return f"{given or socket.gethostname().partition('.')[0][:40]}-{suffix.read_text()}"

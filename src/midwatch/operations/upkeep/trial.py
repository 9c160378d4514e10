"""Running checks as a goal would, with no goal: nothing is stored, and nothing is left."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from midwatch.core.jobs import CheckJob, Halt, Hooks, Stop
from midwatch.core.observations import Checked, Started
from midwatch.core.records import Goal
from midwatch.core.settings import Agent, Flags, Settings
from midwatch.core.verdicts import CommandRun
from midwatch.executor.local import LocalExecutor
from midwatch.git.checkout import Checkout
from midwatch.keeper.order import JobFolder
from midwatch.lifecycle import jobs
from midwatch.operations.upkeep import tidying
from midwatch.system.home import Home
from midwatch.system.locks import locked

PREFIX = "doctor."  # no goal's id has a dot
_PORT = 20_990  # just below those of goals
_POLL = 0.02


class Tried(NamedTuple):
    prepared: float  # the seconds that the worktree and its setup took
    runs: list[CommandRun]


@dataclass
class Trial:
    home: Home
    name: str
    checkout: Checkout
    settings: Settings
    executor: LocalExecutor

    def goal(self, commit: str) -> Goal:
        """One that would begin at this commit. It is never stored."""
        return Goal(
            id=self.name,
            git_dir=str(self.checkout.git_dir),
            checkout=str(self.checkout.root),
            source="",
            objective="",
            origin=commit,
            start=commit,
            head=commit,
            flags=Flags(),
            settings=self.settings,
            created_at=0,
        )

    def check(
        self,
        commit: str,
        input: str = "",
        hooks: Hooks | None = None,
        through: Agent | None = None,
        measure: str = "",
    ) -> Tried:
        """Runs the checks, or else the measure."""
        settings = self.settings
        job = CheckJob(
            key=jobs.new_key(self.name, "check"),
            **jobs.site(self.goal(commit), "measure-1" if measure else "check-1", _PORT),
            commit=commit,
            commands=[measure] if measure else settings.checks or ["true"],
            measures=bool(measure),
            time_limit=settings.limits.check_time,
            junit=settings.junit,
            input=input,
            hooks=hooks,
            through=through,
        )
        offset, began, prepared = 0, time.time(), 0.0
        try:
            while True:
                self.executor.start(job, offset)
                for observation in self.executor.read(job.key, offset):
                    offset = observation.offset
                    if isinstance(observation.fact, Started):
                        prepared = observation.at - began
                    elif isinstance(observation.fact, Checked):
                        return Tried(prepared, observation.fact.run.commands)
                time.sleep(_POLL)
        except BaseException:
            self.executor.close()  # an order that was half sent must not start a keeper later
            self.executor.stop(job.key, Halt(Stop.SHUTDOWN, kill=True))
            raise
        finally:
            with locked(JobFolder(self.home.job(job.key)).lock):
                pass  # its keeper has gone, and has ended every process of the job


@contextmanager
def trial(
    home: Home, checkout: Checkout, settings: Settings, envs: Mapping[str, Mapping[str, str]]
) -> Iterator[Trial]:
    """It holds a lock as a controller does, so `gc` can tell when a killed one has left files."""
    name = PREFIX + os.urandom(4).hex()
    with locked(home.controller_lock(name)):
        try:
            with closing(LocalExecutor(home, envs)) as executor:
                yield Trial(home, name, checkout, settings, executor)
        finally:
            tidying.remove_folder(home, name)

"""Running checks as a goal would, with no goal: nothing is stored, and nothing is left."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass

from midwatch.core.jobs import CheckJob, Halt, Hooks, Stop
from midwatch.core.observations import Checked, Started
from midwatch.core.settings import Agent, Settings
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


@dataclass
class Trial:
    home: Home
    name: str
    checkout: Checkout
    settings: Settings
    executor: LocalExecutor

    def check(
        self,
        commit: str,
        input: str = "",
        hooks: Hooks | None = None,
        through: Agent | None = None,
        measure: str = "",
    ) -> tuple[float, list[CommandRun]]:
        """How long the worktree and its setup took, and each check's run, or else the measure's."""
        settings = self.settings
        job = CheckJob(
            key=jobs.new_key(self.name, "check"),
            goal=self.name,
            git_dir=str(self.checkout.git_dir),
            checkout=str(self.checkout.root),
            worktree="measure-1" if measure else "check-1",
            port=_PORT,
            preparation=settings.preparation,
            setup_time=settings.limits.check_time,
            grace=settings.limits.grace,
            public=settings.public,
            withheld=settings.withheld,
            memory=settings.limits.memory,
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
                        return prepared, observation.fact.run.commands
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

"""An executor runs jobs. The controller knows it by four verbs and nothing else."""

from typing import Protocol

from midwatch.core.jobs import Halt, Job, Steer
from midwatch.core.observations import Observation


class Executor(Protocol):
    def start(self, job: Job, offset: int) -> None:
        """See that the job runs to its last fact. Calling it again never launches it again.

        `offset` is how far the caller has read. Raises Obstacle if the job cannot be kept.
        """

    def read(self, key: str, offset: int) -> list[Observation]:
        """Some of the observations after `offset`, in order. Empty if there are none yet."""

    def send(self, key: str, steer: Steer) -> None:
        """Hand one more input to a turn. Its receipt comes as an observation."""

    def stop(self, key: str, halt: Halt) -> None:
        """Ask a job to end, started or not. Its last fact says that it has."""

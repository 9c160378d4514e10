"""What the executor and a keeper share: the order that starts one, and the job's folder."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from midwatch.core.jobs import Job

# Every process of a job inherits this variable, set to the job's folder.
MARKER = "MIDWATCH_JOB"


class Order(Struct, frozen=True):
    job: Job
    home: str
    offset: int  # how much of the journal the controller has applied
    env: dict[str, str]  # the agent's, which is why an order is never written to disk
    secrets: list[tuple[str, str]]  # every agent's, to be masked


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    @property
    def journal(self) -> Path:
        return self.path / "journal.jsonl"

    @property
    def requests(self) -> Path:
        return self.path / "requests.jsonl"

    @property
    def bell(self) -> Path:
        return self.path / "bell"

    @property
    def processes(self) -> Path:
        return self.path / "processes"

    @property
    def errors(self) -> Path:
        return self.path / "keeper.log"

    @property
    def scratch(self) -> Path:
        """The one place outside the worktree where the job's commands are meant to write."""
        return self.path / "scratch"

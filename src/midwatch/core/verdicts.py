"""What the checks found on a commit, and what that means for a candidate."""

from enum import StrEnum, auto

from msgspec import Struct


class Status(StrEnum):
    PASSED = auto()
    FAILED = auto()
    INCONCLUSIVE = auto()  # it could not start, timed out or was killed


class CommandRun(Struct, frozen=True):
    command: str
    status: Status
    detail: str  # "exited 1", "timed out after 20m"
    seconds: float = 0
    output: str = ""  # the head and the tail


class CheckRun(Struct, frozen=True):
    """One run of a list of commands on one commit."""

    commands: list[CommandRun]
    stopped: bool = False  # on request, so it says nothing about the commit

    @property
    def status(self) -> Status:
        found = {run.status for run in self.commands}
        worst = (Status.INCONCLUSIVE, Status.FAILED)
        return next((status for status in worst if status in found), Status.PASSED)

    @property
    def faults(self) -> list[CommandRun]:
        return [run for run in self.commands if run.status is not Status.PASSED]


class Ruling(StrEnum):
    PASSED = auto()
    UNCHECKED = auto()  # --no-check
    FAILED = auto()
    INCONCLUSIVE = auto()
    CONFLICT = auto()

    @property
    def may_land(self) -> bool:
        return self in (Ruling.PASSED, Ruling.UNCHECKED)


class Verdict(Struct, frozen=True):
    ruling: Ruling
    reason: str  # one line
    evidence: str = ""
    checks: list[str] = []  # the ids of the checks that it rests on; the first ran on the commit
    notes: list[str] = []


def transcript(runs: list[CommandRun]) -> str:
    return "\n\n".join(f"$ {run.command}\n{run.output.rstrip()}\n({run.detail})" for run in runs)


def summary(runs: list[CommandRun]) -> str:
    return "; ".join(f"`{run.command}` {run.detail}" for run in runs)

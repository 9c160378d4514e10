"""What the checks found on a commit, and what that means for a candidate."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.findings import Effect, Finding, Kind
from midwatch.core.measures import Reading
from midwatch.core.settings import Confinement


class Status(StrEnum):
    PASSED = auto()
    FAILED = auto()
    INCONCLUSIVE = auto()  # it could not start, timed out or was killed


class Problem(StrEnum):
    """Why a run is inconclusive."""

    TIMEOUT = auto()
    SETUP = auto()  # the `setup` command failed
    REPORT = auto()  # its test report cannot be read
    START = auto()  # the command or its worktree could not be started
    KILLED = auto()
    MEMORY = auto()


class TestOutcome(StrEnum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    EXPECTED_TO_FAIL = auto()
    BROKEN = auto()  # not a test, but a file of them that did not load

    @property
    def ran(self) -> bool:
        return self in (TestOutcome.PASSED, TestOutcome.FAILED)

    @property
    def failing(self) -> bool:
        return self in (TestOutcome.FAILED, TestOutcome.BROKEN)

    @property
    def silenced(self) -> bool:
        return self in (TestOutcome.SKIPPED, TestOutcome.EXPECTED_TO_FAIL)


Tests = dict[str, TestOutcome]


class CommandRun(Struct, frozen=True):
    command: str
    status: Status
    detail: str  # "exited 1", "timed out after 20m"
    seconds: float = 0
    output: str = ""  # the head and the tail
    tests: Tests | None = None  # None without a report
    selectable: bool = False  # its runner can be told to run only some tests
    problem: Problem | None = None
    forbidden: str = ""  # a path that it tried to write, and the sandbox keeps read-only
    reading: Reading | None = None  # of a measure

    @property
    def failing(self) -> list[str]:
        return [test for test, outcome in (self.tests or {}).items() if outcome.failing]

    @property
    def ran_no_test(self) -> bool:
        """By its own report. Without one, that cannot be told."""
        return self.tests is not None and not any(outcome.ran for outcome in self.tests.values())


class CheckRun(Struct, frozen=True):
    """One run of a list of commands on one commit."""

    commands: list[CommandRun]
    stopped: bool = False  # on request, so it says nothing about the commit
    tree: str = ""  # what commit hooks made of the candidate
    message: str = ""  # and of its message
    node: str | None = None  # of a fleet
    confinement: Confinement | None = None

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
    REVISE = auto()  # the checks pass, and the reviewer wants changes
    HELD = auto()  # the checks pass, and the guard does not believe them

    @property
    def may_land(self) -> bool:
        return self in (Ruling.PASSED, Ruling.UNCHECKED)


class Proof(Struct, frozen=True):
    """What a pass is based on, in short, so that a report need not read every run again."""

    commands: list[str]
    passed: int | None = None  # tests; None without per-test results
    fixed: int = 0  # that failed on the base
    new: int = 0
    fixed_names: list[str] = []  # the first few


class Verdict(Struct, frozen=True):
    ruling: Ruling
    findings: list[Finding] = []
    checks: list[str] = []  # the ids of the checks behind it; the first ran on the commit
    checked: str | None = None  # the commit that was checked: the top of its stack
    proof: Proof | None = None  # if checks ran and passed

    def having(self, effect: Effect) -> list[Finding]:
        return [finding for finding in self.findings if finding.effect is effect]

    def find(self, kind: Kind) -> Finding | None:
        return next((finding for finding in self.findings if finding.kind == kind), None)

    @property
    def flags(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_flag]

    @property
    def excused(self) -> bool:
        """A run failed, but as before or only once."""
        return bool(self.find(Kind.FLAKY) or self.find(Kind.FAILING_AS_BEFORE))


def transcript(runs: list[CommandRun]) -> str:
    return "\n\n".join(f"$ {run.command}\n{run.output.rstrip()}\n({run.detail})" for run in runs)


def summary(runs: list[CommandRun]) -> str:
    return "; ".join(f"`{run.command}` {run.detail}" for run in runs)

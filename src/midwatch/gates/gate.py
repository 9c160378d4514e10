"""What a gate is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, ParamSpec, Protocol, TypeVar

from midwatch.core import patches
from midwatch.core.check_requests import Answer, Request, Revision
from midwatch.core.findings import Finding, Section, Subject
from midwatch.core.patches import Cause
from midwatch.core.records import Candidate, Goal, Task
from midwatch.core.secrets import Masker
from midwatch.core.settings import GuardMode
from midwatch.core.text import excerpt
from midwatch.core.verdicts import CommandRun
from midwatch.git.repository import Repository

_P = ParamSpec("_P")
_T = TypeVar("_T")
_MOST_PATHS = 300  # of one patch that is kept as evidence


class Runner(Protocol):
    """Does a gate's slow work without stalling the controller."""

    @property
    def repository(self) -> Repository: ...

    @property
    def masker(self) -> Masker: ...

    async def call(self, slow: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Run it on a thread. Every use of git goes through this."""

    async def check(self, request: Request, *, confirm: bool = False) -> Answer:
        """With `confirm`, a run that failed is repeated, to tell flaky tests from broken ones."""

    def best_run(self, request: Request) -> list[CommandRun]:
        """Of the stored runs of these commands on this tree, the one with the fewest failures."""

    def forget(self, ids: Sequence[str]) -> None:
        """These checks met a broken machine, so they must not be reused."""

    def answer_on(self, subject: str) -> str | None:
        """What the operator has answered to an obstacle."""


class Step(NamedTuple):
    """One change under examination. A stack has one for each candidate."""

    old: str
    new: str
    task: Task | None = None  # None for someone else's commits on the branch
    candidate: Candidate | None = None


class Sync(NamedTuple):
    """The operator's side of a merge."""

    theirs: str
    automatic: str  # git's own merge as a commit, conflict markers and all
    conflicted: list[str]


@dataclass
class Case:
    """The question whether `revision` may follow `onto`, the branch's checked head."""

    runner: Runner
    goal: Goal
    onto: Revision
    revision: Revision
    # What has to be examined. A merge's step begins at git's own merge, since what the
    # operator's branch brings is the operator's.
    steps: Sequence[Step] = ()
    sync: Sync | None = None
    final: bool = False  # nothing comes after it that could fix a failure
    input: str = ""  # for the checks; without any, the branch's stands in
    # Filled in by the gates, for the later ones and for the verdict.
    base_runs: list[CommandRun] = field(default_factory=list)  # the goal's checks on `onto`
    runs: list[CommandRun] = field(default_factory=list)  # those and the tasks', on `revision`
    check_ids: list[str] = field(default_factory=list)

    @property
    def task(self) -> str | None:
        """On whose behalf checks are run."""
        return next((step.task.id for step in self.steps if step.task), None)

    @property
    def guard(self) -> GuardMode:
        """Of a stack, the strictest."""
        usual = self.goal.settings.guard
        modes = [(step.task.guard if step.task else None) or usual for step in self.steps]
        return min(modes, key=list(GuardMode).index, default=usual)

    @property
    def task_checks(self) -> list[str]:
        tasks = (step.task for step in self.steps if step.task)
        return list(dict.fromkeys(command for task in tasks for command in task.checks))

    async def edits(self, step: Step, paths: Sequence[str], cause: Cause) -> Section:
        read = self.runner.repository.trees.patches
        files = await self.runner.call(read, step.old, step.new, paths[:_MOST_PATHS])
        return await self.runner.call(self.patch_section, Subject.NAMED_FILES, files, 4_500, cause)

    def patch_section(
        self, subject: Subject, files: Sequence[str], limit: int, cause: Cause
    ) -> Section:
        """Masked before it is cut, because half a credential cannot be recognised."""
        return Section(subject, patches.excerpt(map(self.runner.masker.patch, files), limit, cause))

    def output_section(self, subject: Subject, text: str, limit: int) -> Section:
        return Section(subject, excerpt(self.runner.masker.text(text), limit))


class Gate(ABC):
    name: str

    @abstractmethod
    async def examine(self, case: Case) -> list[Finding]:
        """It may be asked again after a crash, so it changes nothing but `case`."""

    def defers(self, goal: Goal, candidate: Candidate) -> bool:
        """Whether it will make this candidate wait, which is then judged apart from the queue."""
        return False

"""A request to run commands on a commit, and its answer."""

from typing import NamedTuple

from midwatch.core.jobs import Hooks
from midwatch.core.measures import Measure
from midwatch.core.verdicts import CommandRun

TRIES = 3  # of a check that stays inconclusive


class Revision(NamedTuple):
    commit: str
    tree: str


class Measuring(NamedTuple):
    """What makes a request one run of a measure."""

    worktree: str  # each side keeps its own, so that alternating them rebuilds nothing
    announced: Measure | None  # in the event log, which has no line for each run
    alone: bool = False
    node: str = ""


class Request(NamedTuple):
    revision: Revision
    commands: list[str]
    task: str | None  # on whose behalf
    purpose: str = "checking"
    only: tuple[str, ...] = ()  # the names of the tests to run, if not all
    hooks: Hooks | None = None
    input: str = ""
    fresh_for: str = ""  # a tree on whose account a stored result must not be reused
    time_limit: float | None = None  # for a run that is expected to hang at times, and tried once
    measuring: Measuring | None = None


class Answer(NamedTuple):
    ids: list[str]
    runs: list[CommandRun]
    flaky: list[str]
    node: str = ""  # of a fleet

"""The facts that a job reports, in the order in which they happen."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.failures import Exit, Failure
from midwatch.core.jobs import Fence
from midwatch.core.results import Result
from midwatch.core.secrets import Spot
from midwatch.core.settings import Confinement
from midwatch.core.states import DeliveryState
from midwatch.core.usage import Usage
from midwatch.core.verdicts import CheckRun


class _Fact(Struct, frozen=True, tag_field="fact"):
    """Each fact spells out its tag, which journals store, so its class may be renamed."""


class Started(_Fact, frozen=True, tag="started"):
    """The worktree is ready. From here on the job is never launched again."""

    worktree: str
    node: str = ""
    confinement: Confinement | None = None


class Opened(_Fact, frozen=True, tag="opened"):
    """The agent has a session, and this is its own name for it."""

    handle: str
    cost: float = 0  # of the session so far, where that is the only figure that the agent gives


class Delivered(_Fact, frozen=True, tag="delivered"):
    delivery: str
    state: DeliveryState
    reason: str = ""


class Doing(StrEnum):
    SAY = auto()
    TOOL = auto()
    OUTPUT = auto()
    NOTICE = auto()  # retries, warnings and Midwatch's own remarks: not the agent at work


class Activity(_Fact, frozen=True, tag="activity"):
    doing: Doing
    text: str


class ChildState(StrEnum):
    RUNNING = auto()
    FINISHED = auto()
    DETACHED = auto()  # its session ended first, so nobody knows what became of it


class Child(_Fact, frozen=True, tag="child"):
    """One of the agent's own subagents. Its usage counts, and its result ends nothing."""

    id: str
    state: ChildState
    text: str = ""


class Used(_Fact, frozen=True, tag="used"):
    """The turn's usage so far. A total, so a repeat changes nothing."""

    usage: Usage


class Gauged(_Fact, frozen=True, tag="gauged"):
    """How full the agent's subscription window is; of several, the fullest."""

    used_percent: float
    resets_at: float | None


class Reported(_Fact, frozen=True, tag="reported"):
    """The agent finished, with a valid result or with the reason why it is none."""

    result: Result | None
    fault: str = ""


class Failed(_Fact, frozen=True, tag="failed"):
    failure: Failure


class Exited(_Fact, frozen=True, tag="exited"):
    exit: Exit


class Captured(_Fact, frozen=True, tag="captured"):
    """A turn's last fact."""

    commit: str | None  # None if the agent was never launched
    tree: str = ""
    changed: bool = False  # in this turn
    empty: bool = True  # the task has no unlanded work
    notes: list[str] = []
    fault: str = ""  # why a part of the work is missing from the commit, which must then not land
    credentials: list[Spot] = []  # the values of variables that this turn wrote into files


class Checked(_Fact, frozen=True, tag="checked"):
    """A check's last fact."""

    run: CheckRun


Fact = (
    Started
    | Opened
    | Delivered
    | Activity
    | Child
    | Used
    | Gauged
    | Reported
    | Failed
    | Exited
    | Captured
    | Checked
)


class Observation(Struct, frozen=True):
    offset: int  # where it ends in the job's journal, which also identifies it
    at: float
    fence: Fence | None  # None for a check
    fact: Fact

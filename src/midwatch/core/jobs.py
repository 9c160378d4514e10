"""A job is a turn or a check as an executor gets it: all that another machine would need."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.budgets import Allowance
from midwatch.core.results import Role
from midwatch.core.settings import Agent, Fleet, Limits, Preparation


class Stop(StrEnum):
    """Why a job's processes were told to end."""

    OPERATOR = auto()
    SHUTDOWN = auto()  # Ctrl-C, SIGTERM, or the machine going down
    DEADLINE = auto()
    LIMIT = auto()  # on tokens, cost or time of day
    MEMORY = auto()
    LINGERED = auto()  # the agent had finished, and did not exit


class TurnReason(StrEnum):
    """What a turn is for."""

    WORK = auto()
    REPAIR = auto()  # the work was refused, or the worker said that something broke
    REPLAN = auto()  # the worker said that the task was wrong


class Launch(Struct, frozen=True):
    """What a turn starts with. It is stored first and never edited."""

    agent: Agent
    base: str  # the branch's commit, which is HEAD in the worktree
    work: str | None  # the task's unlanded work, as a commit on `base`
    resume: str | None  # the agent's own name for the session to continue
    time_limit: float
    attached: bool = False  # the operator runs this turn, at a terminal
    allowance: Allowance = Allowance()  # the keeper enforces it, controller or not
    base_tree: str = ""  # if known, which spares the keeper a git call
    session_cost: float = 0  # of the session to continue, by the agent's own count
    occasion: TurnReason = TurnReason.WORK
    startup: float = Limits().startup
    silence: float = Limits().silence
    node: str = ""  # that holds the session to continue


class Fence(Struct, frozen=True):
    """What an observation must match to belong to a turn."""

    turn: str
    session: str
    epoch: int
    delivery: str


class _Job(Struct, frozen=True, kw_only=True, tag_field="kind"):
    key: str
    goal: str
    git_dir: str
    checkout: str  # the operator's; only ever read
    worktree: str  # a name such as work-1, of which the executor makes a path
    port: int
    preparation: Preparation
    setup_time: float
    grace: float
    fleet: Fleet | None = None  # None runs it on the controller's machine
    public: list[str] = []  # never masked
    withheld: list[str] = []  # variables that its commands do not inherit
    memory: int | None = None  # None is half of the machine that runs it


class TurnJob(_Job, frozen=True, kw_only=True, tag="turn"):
    fence: Fence
    role: Role
    task: str
    title: str
    launch: Launch
    brief: str
    diffs: list[tuple[str, str]] = []  # each pair of commits becomes .git/change-N.diff


class Hooks(Struct, frozen=True):
    """Makes a check job run the commit hooks in this folder, instead of commands."""

    folder: str
    parent: str
    message: str


class CheckJob(_Job, frozen=True, kw_only=True, tag="check"):
    commit: str
    commands: list[str]
    time_limit: float
    junit: list[str] = []
    only: list[str] = []  # the names of the tests to run, if not all
    hooks: Hooks | None = None
    input: str = ""  # for each command's standard input
    through: Agent | None = None  # run them in this agent's own sandbox
    measures: bool = False  # read a number from the output
    alone: bool = False  # no other check of the goal runs meanwhile
    node: str = ""  # of a fleet, that is asked first


Job = TurnJob | CheckJob


class Steer(Struct, frozen=True, tag="steer"):
    """One more input for a running turn."""

    delivery: str
    text: str


class Halt(Struct, frozen=True, tag="halt"):
    reason: Stop
    kill: bool = False


def capture_ref(turn: str) -> str:
    return f"refs/midwatch/{turn}"

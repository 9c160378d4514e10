"""What a goal runs with, once the flags and the configuration files are merged."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.budgets import Quota
from midwatch.core.measures import Measure, Purpose
from midwatch.core.quantities import Quantity
from midwatch.core.results import Role
from midwatch.core.usage import Price

MOST_WORKERS = 200
MOST_TURNS = 10**9
MOST_TOKENS = 10**15
MOST_DOLLARS = 10**9


class Permissions(StrEnum):
    READ_ONLY = "read-only"
    WORKSPACE = auto()
    FULL = auto()


class GuardMode(StrEnum):
    """Strictest first."""

    HOLD = auto()
    AUTO = auto()
    FLAG = auto()


class SandboxLevel(StrEnum):
    """Weakest first."""

    OFF = auto()
    REPO = auto()
    STRICT = auto()


class Sandbox(Struct, frozen=True):
    level: SandboxLevel = SandboxLevel.REPO
    required: bool = False  # the operator asked for it, so no job runs without it
    write: list[str] = []
    hide: list[str] = []


class Confiner(StrEnum):
    NONE = auto()
    BUBBLEWRAP = auto()
    SEATBELT = auto()
    WRAPPER = auto()
    AGENT = auto()  # its own sandbox


class Confinement(Struct, frozen=True):
    """What a job's processes ran inside."""

    by: Confiner = Confiner.NONE
    level: SandboxLevel = SandboxLevel.OFF  # of Midwatch's sandbox


class Agent(Struct, frozen=True):
    """A configured agent. Its `env` is left out: those values are never stored."""

    name: str
    kind: str
    command: list[str]
    model: str | None = None
    permissions: Permissions = Permissions.WORKSPACE
    quota: Quota | None = None
    reserve: float = 0  # the percentage of its subscription's window to leave alone
    price: Price | None = None
    overage: bool = False  # it may go on, for money, when its subscription's window is spent
    network: bool = True  # for commands inside its own sandbox


class Limits(Struct, frozen=True):
    turn_time: float = 3_600
    check_time: float = 1_200
    grace: float = 5
    stall: float = 900
    startup: float = 120  # for an agent's program to answer its first message
    silence: float = 600  # for its model service to send anything
    attempts: int = 5
    checks: int = 2  # that run at once
    batch: int = 16  # candidates that are checked together
    task_turns: int = 20
    min_free_mb: int = 500
    memory: int | None = None  # bytes, for all of a job's processes; None is half the machine's


class Following(Struct, frozen=True):
    """Says that the setup is detected anew for each commit, and so is a detected check."""

    start: str
    ecosystem: str = ""  # empty if there was no project at the start
    runner: str = ""
    check: str = ""  # as it was detected then


class Preparation(Struct, frozen=True):
    """How a worktree is made ready, and what its commands run inside."""

    setup: str | None = None
    include: list[str] = []
    wrapper: list[str] = []
    python_path: list[str] = []  # folders of the worktree that must shadow an editable install
    sandbox: Sandbox = Sandbox()
    siblings: list[str] = []  # folders beside the checkout that the project refers to
    follows: Following | None = None


class Fleet(Struct, frozen=True):
    """Where jobs go, if not to this machine."""

    temporal: str = ""  # the server's address; empty leaves it to Temporal's own settings
    remote: str = "origin"
    timeout: float = 60  # a node that is silent for this long has lost its jobs
    capture: float = 120  # between the captures that a running turn pushes
    patience: float = 30  # with the node that holds a task's session


class ForgeKind(StrEnum):
    GITHUB = auto()
    GITEA = auto()


class ForgeSettings(Struct, frozen=True):
    kind: ForgeKind | None = None  # None is told from the remote
    url: str = ""
    poll: float = 60
    bots: list[str] = []  # whose remarks are obeyed


class Settings(Struct, frozen=True):
    worker: list[Agent]  # in the order of fallback
    checks: list[str]  # empty only with --no-check
    preparation: Preparation = Preparation()
    limits: Limits = Limits()
    max_turns: int | None = None
    allow_failing: bool = False
    junit: list[str] = []
    protect: list[str] = []
    guard: GuardMode = GuardMode.HOLD
    leader: list[Agent] = []  # empty without --plan
    reviewer: list[Agent] = []  # empty without --review
    workers: int = 1
    lanes: int = 1
    max_tokens: int | None = None
    max_cost: float | None = None
    until: float | None = None
    notifies: bool = False  # the URLs are never stored
    assigned: list[Agent] = []  # those that single tasks ask for
    fleet: Fleet | None = None
    forge: ForgeSettings = ForgeSettings()
    hooks: bool = True
    public: list[str] = []  # values that look like credentials, but are in ids, paths or tasks
    measures: list[Measure] = []  # the ratchets, then the objective and its confirmation
    withheld: list[str] = []  # variables that no agent, check or setup inherits

    def agents(self, role: Role, asked: str | None = None) -> list[Agent]:
        """`asked` is the agent of a task that names its own."""
        if asked:
            return [agent for agent in self.assigned if agent.name == asked]
        every = {Role.WORKER: self.worker, Role.LEADER: self.leader, Role.REVIEWER: self.reviewer}
        return every[role]

    @property
    def all_agents(self) -> list[Agent]:
        """Those of every role and task, each once."""
        every = [*(agent for role in Role for agent in self.agents(role)), *self.assigned]
        return list({agent.name: agent for agent in every}.values())

    @property
    def objective(self) -> Measure | None:
        return next((each for each in self.measures if each.purpose is Purpose.OBJECTIVE), None)

    def turn_limit(self, given_tasks: int) -> int:
        return self.max_turns or max(50, 10 * given_tasks)


class Reading(StrEnum):
    """How to read a task list that could be read in several ways."""

    HEADINGS = "headings"
    BOXES = "boxes"
    BULLETS = "bullets"
    TABLE = "table"
    FILE = "file"
    ORDERED = "ordered"
    UNORDERED = "unordered"


class Until(Struct, frozen=True):
    text: str
    at: float


class Flags(Struct, frozen=True, omit_defaults=True):
    """The options of `run` that a goal remembers. `None` means never given."""

    checks: list[str] | None = None  # empty is --no-check
    agent: str | None = None
    max_turns: int | None = None
    allow_failing: bool | None = None
    workers: int | None = None
    plan: bool | None = None
    review: bool | None = None
    lanes: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None
    until: Until | None = None
    guard: GuardMode | None = None
    default_guard: GuardMode | None = None  # of the release that began the goal, if that differs
    follow: bool | None = None
    pr_each: bool | None = None
    every: float | None = None  # seconds between the rounds of a standing goal
    tasks_from: str | None = None  # a command that prints a task list
    when: str | None = None  # a command that says whether a round has anything to do
    measure: Measure | None = None  # --minimize or --maximize
    confirm: str | None = None
    target: Quantity | None = None
    patience: int | None = None
    read_as: Reading | None = None

    def for_one_task(self) -> "Flags":
        """Those of the goal that holds a single task's pull request."""
        kept = ("checks", "agent", "review", "guard", "default_guard", "follow")
        return Flags(allow_failing=True, workers=1, **{name: getattr(self, name) for name in kept})

    def over(self, earlier: "Flags") -> "Flags":
        pairs = ((getattr(self, f), getattr(earlier, f)) for f in self.__struct_fields__)
        return Flags(*(old if new is None else new for new, old in pairs))

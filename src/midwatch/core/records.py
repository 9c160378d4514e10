"""The rows of the store."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.failures import Cause, Exit, Failure
from midwatch.core.findings import Finding, Hold
from midwatch.core.jobs import Fence, Job, Launch, Stop
from midwatch.core.measures import PATIENCE, Baseline, Best, Comparison, Measure
from midwatch.core.notifications import NotificationKind, Sending
from midwatch.core.observations import Captured, Child
from midwatch.core.results import Replan, Result, Role, WorkerResult
from midwatch.core.settings import Confinement, Flags, GuardMode, Settings
from midwatch.core.states import (
    CandidateState,
    DeliveryState,
    DropState,
    GoalState,
    Phase,
    QuestionState,
    TaskState,
)
from midwatch.core.usage import Usage
from midwatch.core.verdicts import CheckRun, Verdict


class Record(Struct, frozen=True, kw_only=True):
    id: str


class Outside(Struct, frozen=True):
    """A step of a goal's branch that no worker made: a `sync`, or someone else's commits."""

    before: str
    after: str


class Goal(Record, frozen=True, kw_only=True):
    git_dir: str  # the repository: its linked worktrees share it
    checkout: str
    source: str  # the objective or task file by which `run` finds it again
    objective: str
    origin: str  # the ref that it came from
    start: str
    head: str  # the last commit of the branch that is known to be checked
    flags: Flags
    settings: Settings  # as of the last `run`
    created_at: float
    state: GoalState = GoalState.ACTIVE
    paused: bool = False
    closed_at: float | None = None
    given_tasks: int = 0
    unapproved: bool = False  # it began as a draft, and has not had its `start`
    check_input: str = ""  # of the last accepted result that had one
    finishing: bool = False  # the leader has said that it is met
    generation: int = 0  # raised by `retry`: check results of an earlier one are not reused
    rehearsed: str = ""  # a digest of the settings with which the rehearsal passed
    turns: int = 0  # taken when a turn is stored
    usage: Usage = Usage()  # the sum of the charges
    unmeasured: int = 0  # charges without any figure
    merged_head: str = ""  # its head when it was last merged
    merged_into: str = ""
    merge_passed: str = ""  # a digest of the last merged tree that passed, and of its checks
    pull_request: str = ""  # the URL
    pushed: bool = False  # set before `pr` first tries
    outside: list[Outside] = []  # oldest first
    met: bool = False  # it is done, or was when it was archived
    idle_at: str = ""  # of one that lingers: its head, once that has passed with no task open
    pull: int | None = None  # the number of the pull request that it follows
    pushed_head: str = ""  # what that has been given
    # With --pr-each, each task's change is carried into a goal of its own, for its pull request.
    parent: str | None = None
    parent_task: str = ""
    placing: bool = False  # no turn starts, while bases for that change are still being tried
    round_at: float | None = None  # of a standing goal's last round
    round_output: str = ""  # a digest of what its command printed when it last worked
    round_fault: str = ""  # of that command, as the operator was told; empty while it works
    baselines: list[Baseline] = []  # one for each measure, once it is rehearsed
    best: Best | None = None
    misses: int = 0  # experiments in a row without a gain

    def baseline(self, measure: Measure) -> Baseline | None:
        return next((each for each in self.baselines if each.command == measure.command), None)

    @property
    def objective_baseline(self) -> Baseline | None:
        return self.baseline(measure) if (measure := self.settings.objective) else None

    @property
    def patience(self) -> int:
        return self.flags.patience or PATIENCE

    @property
    def target(self) -> float | None:
        """In its measure's own unit."""
        baseline, given = self.objective_baseline, self.flags.target
        if not (baseline and given):
            return None
        return given.to(baseline.unit) if given.unit else given.value

    @property
    def has_reached_target(self) -> bool:
        measure, aim, best = self.settings.objective, self.target, self.best
        return bool(measure and best and aim is not None and measure.gain(aim, best.value) >= 0)

    @property
    def has_missed_target(self) -> bool:
        return self.met and self.target is not None and not self.has_reached_target

    @property
    def original(self) -> str:
        """The commit at which the operator last had their say."""
        return self.outside[-1].after if self.outside else self.start

    @property
    def has_unmerged_work(self) -> bool:
        return self.head not in (self.start, self.merged_head)

    @property
    def is_standing(self) -> bool:
        return self.flags.every is not None

    @property
    def has_pulls(self) -> bool:
        """Whether its controller opens pull requests as it goes."""
        return bool(self.flags.follow or self.flags.pr_each or self.parent)

    @property
    def lingers(self) -> bool:
        """Whether it stays open when its tasks are done."""
        return self.is_standing or self.has_pulls

    @property
    def branch(self) -> str:
        return f"midwatch/{self.id}"

    @property
    def turn_limit(self) -> int:
        return self.settings.turn_limit(self.given_tasks)


class Counts(Struct, frozen=True):
    """What parks a task. The operator's `retry` resets them."""

    attempts: int = 0  # refused or failed turns in a row
    idle: int = 0  # turns in a row that changed nothing
    unlanded: int = 0  # turns since the last landing
    faults: int = 0  # temporary faults in a row
    rests: int = 0  # usage limits in a row
    holds: int = 0  # candidates that the guard has held


class Work(Struct, frozen=True):
    """A task's unlanded changes: one commit on a commit of the branch."""

    commit: str
    tree: str
    base: str


class Merge(Struct, frozen=True):
    """What `sync` brings in."""

    theirs: str  # the second parent of the commit that lands
    merged: str  # git's own merge, conflict markers and all


class Task(Record, frozen=True, kw_only=True):
    """A piece of a goal. Leading the goal (number 0) and reviewing a task (minus that task's
    number) are stored as tasks too, since they need the same sessions, inboxes and counts."""

    goal: str
    number: int
    title: str
    state: TaskState
    role: Role = Role.WORKER
    details: str = ""
    source: str | None = None  # its identity in a task list
    is_experiment: bool = False  # it has one turn, and lands only with a gain
    listed: bool | None = None  # it came from a list; False once dropped for having left that
    checks: list[str] = []  # on top of the goal's
    scope: list[str] = []  # the paths that it may change; empty is all
    agent: str | None = None  # its only worker; None is the goal's
    guard: GuardMode | None = None  # None is the goal's
    steps: list[str] = []  # the words of its steps in a task list, to tell later ones from them
    context: list[str] = []  # ids of the passages around it in that list
    paused: bool = False
    cancelled_with_goal: bool = False  # so `retry GOAL` brings it back
    dropped: bool = False  # cancelled as unwanted, by `drop` or by the leader
    seen: int | None = None  # its number of turns when the operator last chose to keep its work
    lanes: int | None = None  # None is the goal's setting
    merge: Merge | None = None
    wake_at: float | None = None
    reserved_until: float = 0  # for an operator who waits to attach
    work: Work | None = None
    session: str | None = None
    turns: int = 0
    landings: int = 0  # for the leader, the sets of actions that were applied
    carried: int = 0  # of its landings, into a pull request of its own
    counts: Counts = Counts()
    summary: str = ""  # the worker's last words
    note: str = ""  # one line for the operator on where it stands
    feedback: str = ""  # for the next brief: why the last attempt was refused


class Passage(Record, frozen=True, kw_only=True):
    """What a task list says around its items. It is stored once, however many tasks share it."""

    goal: str
    text: str


class Dependency(Record, frozen=True, kw_only=True):
    goal: str
    task: str
    after: str


class Session(Record, frozen=True, kw_only=True):
    task: str
    agent: str
    kind: str
    worktree: str  # its history is full of this path, so it is resumed nowhere else
    handle: str | None = None
    cost: float = 0  # the agent's own running total, if it keeps one
    epoch: int = 1
    attached: bool = False  # its owner is the operator, and not the controller
    node: str = ""  # of a fleet, where the agent keeps its history


class Turn(Record, frozen=True, kw_only=True):
    goal: str
    task: str
    number: int
    role: Role
    job: str
    fence: Fence
    launch: Launch
    brief: str
    created_at: float
    lane: int = 0  # from 1, where several workers have the same brief
    reviews: list[str] = []  # the candidates that a reviewer is shown
    phase: Phase = Phase.STORED
    offset: int = 0  # how much of the job's journal is applied
    worktree: str | None = None
    activity: str = ""
    active_at: float | None = None
    stalled: bool = False
    children: list[Child] = []
    tool_calls: int = 0
    usage: Usage = Usage()
    result: Result | None = None
    fault: str = ""  # why the agent's answer is no result
    failure: Failure | None = None
    exit: Exit | None = None
    capture: Captured | None = None
    note: str = ""
    settled_at: float | None = None
    node: str = ""
    confinement: Confinement | None = None

    def last_seen(self, now: float) -> float:
        """When its spending counts from. A node's clock may differ, so it is kept in bounds."""
        return min(max(self.active_at or 0, self.created_at), now)

    @property
    def met_a_fault(self) -> bool:
        """Its service or its login failed before the model had done anything."""
        worked = self.tool_calls or self.usage.tokens or (self.capture and self.capture.changed)
        return bool(self.failure and self.failure.cause.is_external and not worked)

    @property
    def claim(self) -> WorkerResult | None:
        return self.result if isinstance(self.result, WorkerResult) else None

    @property
    def work(self) -> Work | None:
        """The unlanded work that it left."""
        if self.capture is None or self.capture.commit is None or self.capture.empty:
            return None
        return Work(self.capture.commit, self.capture.tree, self.launch.base)


class Delivery(Record, frozen=True, kw_only=True):
    turn: str
    session: str
    prompt: bool = True
    state: DeliveryState = DeliveryState.SUBMITTING
    reason: str = ""


class Charge(Record, frozen=True, kw_only=True):
    """What one turn cost. It has the turn's id, so there cannot be two."""

    goal: str
    agent: str
    at: float
    turns: int  # 0 if the agent provably never took the brief
    usage: Usage


class Built(Struct, frozen=True):
    """A commit, with its first parent and its tree."""

    onto: str
    commit: str
    tree: str


class Candidate(Record, frozen=True, kw_only=True):
    goal: str
    task: str
    turn: str | None  # whose work it is; settled already if it is checked again, None for `sync`
    work: Work | None  # None if there is nothing to commit
    message: str
    closes: bool  # the task is done if it passes
    created_at: float
    approved: list[Finding] = []  # the holds that the operator accepted for this work
    vetted: bool = False  # approved by the reviewer, or chosen from the lanes
    remarks: list[Finding] = []  # why, for its receipt
    size: int = 0  # in changed lines; known once it waits
    company: int = 1_000  # the largest stack that it may be checked in
    state: CandidateState = CandidateState.CHECKING
    onto: str | None = None
    commit: str | None = None
    tree: str | None = None
    verdict: Verdict | None = None
    flagged: bool = False  # its verdict has a flag
    flags_approved: bool = False  # at `merge` or `pr`
    closed_at: float | None = None
    original: Built | None = None  # as it was checked, if a `drop` has rewritten it since


class Rewrite(Struct, frozen=True):
    """How a branch gets rid of some commits."""

    old: str  # its head before
    new: str
    removed: list[str]
    reverts: bool  # `new` is a revert on top of `old`
    replaced: list[tuple[str, Built]] = []  # otherwise: each later commit, and what it becomes


class Drop(Record, frozen=True, kw_only=True):
    """The operator's wish to take the work of some tasks off the branch."""

    goal: str
    tasks: list[str]
    state: DropState = DropState.CHECKING
    rewrite: Rewrite | None = None
    verdict: Verdict | None = None  # on what remains
    needed_by: list[str] = []  # of a refusal: later tasks, or commits that are no task's
    fault: str = ""  # of a refusal without a verdict: what was in the way


class Check(Record, frozen=True, kw_only=True):
    goal: str
    fingerprint: str  # a digest of the tree and of all that a run on it depends on
    commit: str
    tree: str
    run: CheckRun | None = None


class LiveJob(Record, frozen=True, kw_only=True):
    """A job from its creation to its last fact. It holds a worktree and ten ports."""

    goal: str
    task: str | None
    worktree: str
    port: int
    job: Job
    created_at: float
    offset: int = 0
    stop: Stop | None = None
    node: str = ""  # once one has started it


class Topic(StrEnum):
    WORKER = auto()  # a worker or the leader asked
    REPLAN = auto()
    STALL = auto()
    COOLDOWN = "rest"  # an agent waits for an unknown time; no answer is needed
    NOTICE = auto()  # nothing waits for the answer
    PARKED = auto()
    BLOCKED = auto()  # a cancelled task keeps others from starting
    APPROVAL = auto()  # the guard holds a candidate
    AGENT = auto()  # the agent cannot run at all
    ENVIRONMENT = auto()  # a worker says that it is broken
    OBSTACLE = auto()  # withdrawn by itself when the cause clears
    FORGE = auto()  # about a pull request; withdrawn likewise


class Question(Record, frozen=True, kw_only=True):
    goal: str
    task: str | None
    topic: Topic
    key: str  # a goal has one open question for each key
    text: str
    created_at: float
    choices: list[str] = []
    recommend: str = ""
    deadline: float | None = None
    state: QuestionState = QuestionState.OPEN
    answer: str | None = None
    timed_out: bool = False
    closed_at: float | None = None
    hold: Hold | None = None  # of an approval
    subject: str = ""  # of an obstacle: exactly what `approve` would accept


class Experiment(Record, frozen=True, kw_only=True):
    """What came of one try at a goal's measure. It has its task's id."""

    goal: str
    at: float
    idea: str  # in the worker's words
    kept: bool
    reason: str  # why not; for agents too
    comparison: Comparison | None  # None if it did not get as far
    ref: str  # that holds the work of one that was not kept


class LearnedNote(Record, frozen=True, kw_only=True):
    """A fact about the repository, by an agent's own account."""

    goal: str
    turn: str
    agent: str
    text: str
    words: str  # without case and punctuation, to tell a repeat by
    dropped: bool = False  # its row stays, so that it cannot be learned again
    kept_by: str | None = None  # the task that commits it


class FeedbackKind(StrEnum):
    CHECK = auto()  # open until a check of its name passes
    REMARK = auto()  # open until it has had its reply


class Feedback(Record, frozen=True, kw_only=True):
    """Something that a pull request was told. Its id is its key, so it is acted on once."""

    goal: str
    kind: FeedbackKind
    name: str  # the check's, or the remark's id
    task: str | None  # None for a remark that is not obeyed
    url: str = ""
    open: bool = True


class Notification(Record, frozen=True, kw_only=True):
    goal: str
    news: NotificationKind
    subject: str  # the question, the agent, the limit, or when the goal closed
    until: float | None = None  # the end of a cooldown
    pending: bool = True
    sendings: list[Sending] = []


class Message(Record, frozen=True, kw_only=True):
    """An entry of an inbox. Its id is its key, so a repeat is ignored."""

    inbox: str
    text: str
    created_at: float
    turn: str | None = None  # the turn that claimed it
    delivery: str | None = None  # the last one that carried it
    consumed: bool = False
    doubt: bool = False  # that delivery may or may not have arrived


class Revised(Record, frozen=True, kw_only=True):
    """A change of plan, as the leader or a worker explained it."""

    goal: str
    at: float
    replan: Replan


class Cooldown(Record, frozen=True, kw_only=True):
    """An agent, by name, that has hit its usage limit or whose service fails. All goals wait."""

    until: float
    reason: str
    cause: Cause = Cause.USAGE_LIMIT
    streak: int = 1  # failures of that kind in a row


class Gauge(Record, frozen=True, kw_only=True):
    """An agent's last report on its subscription window, by its name."""

    used_percent: float
    resets_at: float


class Event(Struct, frozen=True):
    id: int
    at: float
    goal: str
    subject: str
    kind: str
    text: str
    warning: bool = False  # it tells of a hold or a flag

"""Every state that a stored record can be in, and every legal move between them."""

from collections.abc import Mapping
from enum import StrEnum, auto


class GoalState(StrEnum):
    DRAFT = auto()
    ACTIVE = auto()
    DONE = auto()
    CANCELLED = auto()
    ARCHIVED = auto()

    @property
    def open(self) -> bool:
        return self in (GoalState.DRAFT, GoalState.ACTIVE)


class TaskState(StrEnum):
    BLOCKED = auto()  # a task that it comes after is not done
    READY = auto()
    RUNNING = auto()  # a turn or a candidate is under way
    SLEEPING = auto()
    ASKING = auto()
    PARKED = auto()
    IDLE = auto()  # the leader or a reviewer, with nothing to do
    DONE = auto()
    CANCELLED = auto()

    @property
    def closed(self) -> bool:
        return self in (TaskState.DONE, TaskState.CANCELLED)

    @property
    def open(self) -> bool:
        """It has work to do. An idle leader or reviewer is neither open nor closed."""
        return not self.closed and self is not TaskState.IDLE


class Phase(StrEnum):
    """The last phase that a turn has reached. It has reached all the earlier ones too."""

    STORED = auto()
    STARTED = auto()
    REPORTED = auto()
    CAPTURED = auto()
    CHECKED = auto()
    SETTLED = auto()

    def reached(self, other: "Phase") -> bool:
        return _PHASES.index(self) >= _PHASES.index(other)


_PHASES = list(Phase)


class CandidateState(StrEnum):
    CHECKING = auto()
    WAITING = auto()  # it has passed, and waits for a review or for the other lanes
    LANDING = auto()  # the intent to move the branch is recorded
    LANDED = auto()
    PASSED = auto()  # it passed and had nothing to commit
    REFUSED = auto()
    DROPPED = auto()  # its task was cancelled, or another lane was chosen
    REMOVED = auto()  # it had landed, and the operator has dropped its task


class DropState(StrEnum):
    CHECKING = auto()
    MOVING = auto()  # the intent to move the branch is recorded
    DONE = auto()
    REFUSED = auto()

    @property
    def open(self) -> bool:
        return self in (DropState.CHECKING, DropState.MOVING)


class DeliveryState(StrEnum):
    SUBMITTING = auto()
    ACCEPTED = auto()
    REJECTED = auto()
    DEFERRED = auto()  # provably not taken, and worth another try
    UNKNOWN = auto()


class QuestionState(StrEnum):
    OPEN = auto()
    ANSWERED = auto()
    WITHDRAWN = auto()


_AT_REST = "blocked ready running cancelled"  # blocked, if what it came after has reopened

TRANSITIONS: Mapping[type[StrEnum], Mapping[str, str]] = {
    GoalState: {
        "draft": "active cancelled archived",
        "active": "done cancelled archived",
        "done": "active archived",
        "cancelled": "draft active archived",
    },
    TaskState: {
        "blocked": "ready cancelled",
        "ready": "blocked running cancelled",
        "running": "ready sleeping asking parked idle done cancelled",
        "idle": _AT_REST,
        "done": "ready cancelled",  # cancelled, when its work is taken off the branch
        "sleeping": _AT_REST,
        "asking": _AT_REST,
        "parked": _AT_REST,
        "cancelled": "blocked ready running done",  # done, if the branch had moved already
    },
    Phase: {
        "stored": "started",
        "started": "reported",
        "reported": "captured",
        "captured": "checked",
        "checked": "settled",
    },
    CandidateState: {
        "checking": "waiting landing passed refused dropped",
        "waiting": "checking refused dropped",
        "landing": "landed checking",
        "landed": "removed",
    },
    DropState: {"checking": "moving refused", "moving": "done checking refused"},
    DeliveryState: {"submitting": "accepted rejected deferred unknown"},
    QuestionState: {"open": "answered withdrawn"},
}


def is_legal(old: StrEnum, new: StrEnum) -> bool:
    return old == new or new in TRANSITIONS[type(old)].get(old, "").split()

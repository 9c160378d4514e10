"""Every state that a stored record can be in, and every legal move between them."""

from collections.abc import Mapping
from enum import StrEnum, auto


class GoalState(StrEnum):
    ACTIVE = auto()
    DONE = auto()
    CANCELLED = auto()


class TaskState(StrEnum):
    BLOCKED = auto()  # a task that it comes after is not done
    READY = auto()
    RUNNING = auto()  # a turn or a candidate is under way
    SLEEPING = auto()
    ASKING = auto()
    PARKED = auto()
    DONE = auto()
    CANCELLED = auto()

    @property
    def closed(self) -> bool:
        return self in (TaskState.DONE, TaskState.CANCELLED)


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
    LANDING = auto()  # the intent to move the branch is recorded
    LANDED = auto()
    PASSED = auto()  # it passed and had nothing to commit
    REFUSED = auto()
    DROPPED = auto()  # its task was cancelled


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


_AT_REST = "ready running cancelled"

TRANSITIONS: Mapping[type[StrEnum], Mapping[str, str]] = {
    GoalState: {"active": "done cancelled", "done": "active", "cancelled": "active"},
    TaskState: {
        "blocked": "ready cancelled",
        "ready": "blocked running cancelled",
        "running": "ready sleeping asking parked done cancelled",
        "sleeping": _AT_REST,
        "asking": _AT_REST,
        "parked": _AT_REST,
        "cancelled": "blocked ready running",
    },
    Phase: {
        "stored": "started",
        "started": "reported",
        "reported": "captured",
        "captured": "checked",
        "checked": "settled",
    },
    CandidateState: {
        "checking": "landing passed refused dropped",
        "landing": "landed checking",
    },
    DeliveryState: {"submitting": "accepted rejected deferred unknown"},
    QuestionState: {"open": "answered withdrawn"},
}


def is_legal(old: StrEnum, new: StrEnum) -> bool:
    return old == new or new in TRANSITIONS[type(old)].get(old, "").split()

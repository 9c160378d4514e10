"""The ids that derive from a goal's or a task's id."""

from collections.abc import Iterator
from itertools import count

OBJECTIVE = "objective"  # the source of the task that is all of its goal, or of its latest round
ROUND_FAULT = "round fault"  # the key of the notice that a standing goal's command fails


def goal_of(id: str) -> str:
    return id.partition("/")[0]


def numbered(stem: str) -> Iterator[str]:
    """The ids that a new goal tries, until one is free."""
    return (stem if number == 1 else f"{stem}-{number}" for number in count(1))


def leader_of(goal: str) -> str:
    return f"{goal}/leader"


def notes_of(goal: str) -> str:
    """The inbox that is never consumed, because every later brief of the goal carries it."""
    return f"{goal}/notes"


def review_of(task: str) -> str:
    return f"{task}/review"


def reviewed_by(review: str) -> str:
    """The task of a review. Any other task's id is returned unchanged."""
    return review.removesuffix("/review")


def checks_at(head: str) -> str:
    """The subject of the obstacle that the checks have stopped working at a branch's head."""
    return f"checks {head}"

"""Long lists, a page at a time. They grow only at the end, so a reader misses and repeats none."""

from collections.abc import Callable
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from midwatch.core.records import Event
from midwatch.operations.context import Context
from midwatch.operations.reading import details, logs, status
from midwatch.store.table import GoalTable, R

_T = TypeVar("_T")


class Page(Struct, Generic[_T], frozen=True):
    items: list[_T]
    next: int | None  # the `after` of the next page; None on the last


class GoalPage(status.Status, frozen=True, omit_defaults=True):
    next: int | None = None


def goals(context: Context, after: int, limit: int | None) -> GoalPage:
    ids = context.store.goals.ids()[after:]
    page = _cut(ids, after, limit or len(ids))
    return GoalPage([status.goal_status(context, id) for id in page.items], page.next)


def tasks(context: Context, goal: str, after: int, limit: int) -> Page[status.TaskStatus]:
    store, goal = context.store, context.goal(goal).id
    with store.snapshot():
        found = store.tasks.of(goal, limit + 1, after)
        return _cut(status.task_statuses(store, goal, found), after, limit)


def turns(context: Context, goal: str, after: int, limit: int) -> Page[details.TurnSummary]:
    return _rows(context.store.turns, details.turn_summary, context.goal(goal).id, after, limit)


def questions(context: Context, goal: str, after: int, limit: int) -> Page[status.QuestionStatus]:
    return _rows(
        context.store.questions, status.question_status, context.goal(goal).id, after, limit
    )


def events(context: Context, goal: str, after: int, limit: int) -> Page[Event]:
    """Here `after` is an event's id."""
    found = context.store.events.of(context.goal(goal).id, after, limit + 1)
    return Page(found[:limit], found[limit - 1].id if len(found) > limit else None)


def entries(context: Context, id: str, after: int, limit: int) -> Page[logs.Entry]:
    """The exception: while turns run side by side, each of them grows in its own place."""
    rest = islice(logs.entries(context, logs.subject_of(context, id)), after, None)
    return _cut(list(islice(rest, limit + 1)), after, limit)


def _rows(
    table: GoalTable[R], shown: Callable[[R], _T], goal: str, after: int, limit: int
) -> Page[_T]:
    found = table.of(goal, limit + 1, after)
    return _cut([shown(row) for row in found], after, limit)


def _cut(found: list[_T], after: int, limit: int) -> Page[_T]:
    return Page(found[:limit], after + limit if len(found) > limit else None)

"""The routes that only read. They give the records that `--json` prints."""

from typing import Annotated, TypeVar

from fastapi import Query
from msgspec import Struct

from midwatch.core.records import Event
from midwatch.errors import NotFound
from midwatch.operations.context import Context
from midwatch.operations.reading import details, diff, logs, notes, paging, report, spending
from midwatch.operations.reading.paging import GoalPage, Page
from midwatch.operations.reading.receipts import Receipt
from midwatch.operations.reading.status import QuestionStatus, TaskStatus
from midwatch.operations.starting import repositories
from midwatch.operations.starting.repositories import KnownRepository
from midwatch.operations.upkeep.verify import Audit, verify
from midwatch.web.typed import Routes

routes = Routes("reads")

_T = TypeVar("_T")
_PAGE = 100
_After = Annotated[int, Query(ge=0, le=2**53, description="The `next` of the page before")]
_Limit = Annotated[int, Query(ge=1, le=1_000)]


class Repositories(Struct, frozen=True):
    repositories: list[KnownRepository]


@routes.get("/api/repositories")
def list_repositories(context: Context) -> Repositories:
    """Where a goal can be started: where the server was, and wherever a goal has been."""
    return Repositories(repositories.known(context))


@routes.get("/api/goals")
def list_goals(
    context: Context, after: _After = 0, limit: Annotated[int | None, Query(ge=1, le=1_000)] = None
) -> GoalPage:
    """Without `limit`, what `midwatch status --all --json` prints."""
    return paging.goals(context, after, limit)


@routes.get("/api/goals/{goal}")
def show_goal(context: Context, goal: str) -> details.GoalDetail:
    return _shown(context, goal, details.GoalDetail, "goal")


@routes.get("/api/goals/{goal}/tasks")
def list_tasks(
    context: Context, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[TaskStatus]:
    return paging.tasks(context, goal, after, limit)


@routes.get("/api/goals/{goal}/turns")
def list_turns(
    context: Context, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[details.TurnSummary]:
    return paging.turns(context, goal, after, limit)


@routes.get("/api/goals/{goal}/questions")
def list_questions(
    context: Context, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[QuestionStatus]:
    return paging.questions(context, goal, after, limit)


@routes.get("/api/goals/{goal}/events")
def list_events(
    context: Context, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[Event]:
    return paging.events(context, goal, after, limit)


@routes.get("/api/goals/{goal}/report")
def show_report(context: Context, goal: str) -> report.Report:
    return report.report(context, context.goal(goal))


@routes.get("/api/goals/{goal}/notes")
def list_notes(context: Context, goal: str) -> notes.Notes:
    """What the goal's agents say that they have learned."""
    return notes.notes(context, goal)


@routes.get("/api/tasks/{id:path}")
def show_task(context: Context, id: str) -> details.TaskDetail:
    return _shown(context, id, details.TaskDetail, "task")


@routes.get("/api/turns/{id:path}")
def show_turn(context: Context, id: str) -> Receipt:
    """The turn's receipt."""
    return _shown(context, id, Receipt, "turn")


@routes.get("/api/questions/{id:path}")
def show_question(context: Context, id: str) -> QuestionStatus:
    return _shown(context, id, QuestionStatus, "question")


@routes.get("/api/logs/{id:path}")
def list_logs(
    context: Context, id: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[logs.Entry]:
    """What the agents and the checks said, in a turn, a task or a goal."""
    return paging.entries(context, id, after, limit)


@routes.get("/api/diff/{id:path}")
def show_diff(context: Context, id: str) -> diff.Diff:
    """The change of a goal, a task or a turn, with credentials masked."""
    return diff.diff(context, id)


@routes.get("/api/usage")
def show_usage(context: Context, goal: str | None = None) -> spending.Breakdown:
    """What one goal has spent, or all of them."""
    return spending.usage(context, goal, everywhere=True)


@routes.get("/api/verify")
def show_audit(context: Context, goal: str | None = None) -> Audit:
    """Audit the store against git and the receipts, for one goal or for all of them."""
    return verify(context, goal, everywhere=True)


def _shown(context: Context, id: str, kind: type[_T], name: str) -> _T:
    found = details.show(context, id)
    if isinstance(found, kind):
        return found
    raise NotFound(
        f"{context.subject(id).id} is not a {name}. /openapi.json lists the other routes."
    )

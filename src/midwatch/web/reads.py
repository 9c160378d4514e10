"""The routes that only read. They give the records that `--json` prints."""

from typing import Annotated, TypeVar

from fastapi import Query
from msgspec import Struct

from midwatch.core.records import Event
from midwatch.errors import NotFound
from midwatch.operations import details, diff, logs, paging, report, repositories, spending
from midwatch.operations.desk import Desk
from midwatch.operations.paging import GoalPage, Page
from midwatch.operations.receipts import Receipt
from midwatch.operations.status import QuestionStatus, TaskStatus
from midwatch.web.typed import Routes

routes = Routes("reads")

_T = TypeVar("_T")
_PAGE = 100
_After = Annotated[int, Query(ge=0, le=2**53, description="The `next` of the page before")]
_Limit = Annotated[int, Query(ge=1, le=1_000)]


class Repositories(Struct, frozen=True):
    repositories: list[repositories.KnownRepository]


@routes.get("/api/repositories")
def list_repositories(desk: Desk) -> Repositories:
    """Where a goal can be started: where the server was, and wherever a goal has been."""
    return Repositories(repositories.known(desk))


@routes.get("/api/goals")
def list_goals(
    desk: Desk, after: _After = 0, limit: Annotated[int | None, Query(ge=1, le=1_000)] = None
) -> GoalPage:
    """Without `limit`, what `midwatch status --all --json` prints."""
    return paging.goals(desk, after, limit)


@routes.get("/api/goals/{goal}")
def show_goal(desk: Desk, goal: str) -> details.GoalDetail:
    return _shown(desk, goal, details.GoalDetail, "goal")


@routes.get("/api/goals/{goal}/tasks")
def list_tasks(desk: Desk, goal: str, after: _After = 0, limit: _Limit = _PAGE) -> Page[TaskStatus]:
    return paging.tasks(desk, goal, after, limit)


@routes.get("/api/goals/{goal}/turns")
def list_turns(
    desk: Desk, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[details.TurnSummary]:
    return paging.turns(desk, goal, after, limit)


@routes.get("/api/goals/{goal}/questions")
def list_questions(
    desk: Desk, goal: str, after: _After = 0, limit: _Limit = _PAGE
) -> Page[QuestionStatus]:
    return paging.questions(desk, goal, after, limit)


@routes.get("/api/goals/{goal}/events")
def list_events(desk: Desk, goal: str, after: _After = 0, limit: _Limit = _PAGE) -> Page[Event]:
    return paging.events(desk, goal, after, limit)


@routes.get("/api/goals/{goal}/report")
def show_report(desk: Desk, goal: str) -> report.Report:
    return report.report(desk, desk.goal(goal))


@routes.get("/api/tasks/{id:path}")
def show_task(desk: Desk, id: str) -> details.TaskDetail:
    return _shown(desk, id, details.TaskDetail, "task")


@routes.get("/api/turns/{id:path}")
def show_turn(desk: Desk, id: str) -> Receipt:
    """The turn's receipt."""
    return _shown(desk, id, Receipt, "turn")


@routes.get("/api/questions/{id:path}")
def show_question(desk: Desk, id: str) -> QuestionStatus:
    return _shown(desk, id, QuestionStatus, "question")


@routes.get("/api/logs/{id:path}")
def list_logs(desk: Desk, id: str, after: _After = 0, limit: _Limit = _PAGE) -> Page[logs.Entry]:
    """What the agents and the checks said, in a turn, a task or a goal."""
    return paging.entries(desk, id, after, limit)


@routes.get("/api/diff/{id:path}")
def show_diff(desk: Desk, id: str) -> diff.Diff:
    """The change of a goal, a task or a turn, with credentials masked."""
    return diff.diff(desk, id)


@routes.get("/api/usage")
def show_usage(desk: Desk, goal: str | None = None) -> spending.Breakdown:
    """What one goal has spent, or all of them."""
    return spending.usage(desk, goal, everywhere=True)


def _shown(desk: Desk, id: str, kind: type[_T], name: str) -> _T:
    found = details.show(desk, id)
    if isinstance(found, kind):
        return found
    raise NotFound(f"{desk.subject(id).id} is not a {name}. /openapi.json lists the other routes.")

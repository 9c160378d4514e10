"""The dashboard's pages. They only read: their forms go to the API."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath
from time import localtime, strftime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from midwatch.core.ids import goal_of
from midwatch.core.records import Goal, Question
from midwatch.core.text import clip, some
from midwatch.errors import NotFound
from midwatch.operations.context import Context
from midwatch.operations.reading import dashboard, previews
from midwatch.operations.reading.status import moment
from midwatch.operations.starting import repositories
from midwatch.views import board, graph, html, receipt
from midwatch.web.context import context_for

router = APIRouter(include_in_schema=False)

_Number = Annotated[int | None, Query(ge=1, le=10**9)]
_RECENT = 8  # events beside a page
_STATIC = {
    "midwatch.css": "text/css",
    "change.css": "text/css",
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


@router.get("/")
def home(request: Request, page: _Number = None) -> Response:
    with context_for(request) as context:
        view, events = (
            dashboard.overview(context, page or 1),
            dashboard.activity(context, None, 1, _RECENT),
        )
        return _page(request, context, "home", view=view, events=events)


@router.get("/new")
def new_goal(request: Request) -> Response:
    with context_for(request) as context:
        return _page(request, context, "new", repositories=repositories.known(context))


@router.get("/activity")
def activity(
    request: Request, goal: str | None = None, page: _Number = None, upto: _Number = None
) -> Response:
    with context_for(request) as context:
        try:
            goal = goal and context.goal(goal).id
        except NotFound as error:
            return _page(request, context, "missing", status=404, why=str(error))
        events = dashboard.activity(context, goal, page or 1, 100, upto)
        return _page(request, context, "activity", goal or "", events=events)


@router.get("/goals/{id:path}")
def subject(
    request: Request,
    id: str,
    view: Literal["board", "graph", board.Place] = "board",
    page: _Number = None,
    upto: _Number = None,
    turns: Literal["all"] | None = None,
    diff: Literal["all"] | None = None,
    file: str | None = None,
) -> Response:
    """Whatever an id names. A question is shown with its task, or else with its goal."""
    with context_for(request) as context:
        try:
            found = context.subject(id.removesuffix("/"))
        except NotFound as error:
            return _page(request, context, "missing", status=404, why=str(error))
        if isinstance(found, Question):
            return RedirectResponse(f"/goals/{found.task or found.goal}", 303)
        if diff:
            change = previews.previews(context, found, previews.A_PAGE, page or 1, file)
            about = goal_of(found.id)
            return _page(request, context, "whole_change", about, view=change, file=file)
        if isinstance(found, Goal):
            goal = dashboard.goal_view(context, found.id, all_turns=bool(turns))
            events = dashboard.activity(context, found.id, 1, _RECENT)
            return _page(
                request, context, "goal", found.id, view=goal, shown=view, page=page, events=events
            )
        work = dashboard.work_view(context, found, page or 1, upto)
        return _page(request, context, "work", found.goal, id=found.id, view=work)


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    content = files("midwatch.views").joinpath("static", name).read_bytes()
    return Response(content, media_type=_STATIC[name])


def _page(
    request: Request,
    context: Context,
    name: str,
    goal: str = "",
    status: int = 200,
    **values: object,
) -> Response:
    """The page follows the events of `goal`, or all."""
    text = (
        _templates()
        .get_template(f"{name}.html")
        .render(
            values,
            about=goal,
            here=request.url.path,
            now=context.store.now(),
            last_event=context.store.events.last_id(),
        )
    )
    return HTMLResponse(text, status)


@cache
def _templates() -> Environment:
    made = html.environment()
    made.globals.update(
        board=board,
        graph=graph,
        receipt=receipt,
        Sheet=dashboard.Sheet,
        unseen=dashboard.unseen,
    )
    made.tests.update(multiline=lambda text: "\n" in text)
    made.filters.update(
        clip=clip,
        some=some,
        moment=moment,
        clock=lambda at: strftime("%H:%M:%S", localtime(at)),
        folder=lambda path: PurePath(path).name,
    )
    return made

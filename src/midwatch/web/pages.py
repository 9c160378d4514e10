"""The dashboard's pages. They only read: their forms go to the API."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath
from time import localtime, strftime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from midwatch.core.records import Goal, Question
from midwatch.core.text import clip, some
from midwatch.errors import NotFound
from midwatch.operations import browsing, repositories
from midwatch.operations.desk import Desk
from midwatch.operations.status import moment
from midwatch.render import board, graph, html, patches, receipt
from midwatch.web.desks import desk_for

router = APIRouter(include_in_schema=False)

_Number = Annotated[int | None, Query(ge=1, le=10**9)]
_RECENT = 8  # events beside a page
_STATIC = {
    "midwatch.css": ("midwatch.render", "text/css"),
    "dashboard.css": ("midwatch.web", "text/css"),
    "dashboard.js": ("midwatch.web", "text/javascript"),
    "icon.svg": ("midwatch.web", "image/svg+xml"),
}


@router.get("/")
def home(request: Request, page: _Number = None) -> Response:
    with desk_for(request) as desk:
        view, events = browsing.overview(desk, page or 1), browsing.activity(desk, None, 1, _RECENT)
        return _page(request, desk, "home", view=view, events=events)


@router.get("/new")
def new_goal(request: Request) -> Response:
    with desk_for(request) as desk:
        return _page(request, desk, "new", repositories=repositories.known(desk))


@router.get("/activity")
def activity(request: Request, goal: str | None = None, page: _Number = None) -> Response:
    with desk_for(request) as desk:
        try:
            goal = goal and desk.goal(goal).id
        except NotFound as error:
            return _page(request, desk, "missing", status=404, why=str(error))
        events = browsing.activity(desk, goal, page or 1, 100)
        return _page(request, desk, "activity", goal or "", events=events)


@router.get("/goals/{id:path}")
def subject(
    request: Request,
    id: str,
    view: Literal["board", "graph", board.Place] = "board",
    page: _Number = None,
    turns: Literal["all"] | None = None,
    diff: Literal["all"] | None = None,
) -> Response:
    """Whatever an id names. A question is shown with its task, or else with its goal."""
    with desk_for(request) as desk:
        try:
            found = desk.subject(id.removesuffix("/"))
        except NotFound as error:
            return _page(request, desk, "missing", status=404, why=str(error))
        if isinstance(found, Question):
            return RedirectResponse(f"/goals/{found.task or found.goal}", 303)
        if isinstance(found, Goal):
            goal = browsing.goal_view(desk, found.id, all_turns=bool(turns))
            events = browsing.activity(desk, found.id, 1, _RECENT)
            return _page(
                request, desk, "goal", found.id, view=goal, shown=view, page=page, events=events
            )
        work = browsing.work_view(desk, found, page or 1)
        return _page(request, desk, "work", found.goal, id=found.id, view=work, whole=bool(diff))


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    package, kind = _STATIC[name]
    return Response(files(package).joinpath("static", name).read_bytes(), media_type=kind)


def _page(
    request: Request, desk: Desk, name: str, goal: str = "", status: int = 200, **values: object
) -> Response:
    """The page follows the events of `goal`, or all."""
    text = (
        _templates()
        .get_template(f"{name}.html")
        .render(
            values,
            about=goal,
            here=request.url.path,
            now=desk.store.now(),
            last_event=desk.store.last_event(),
        )
    )
    return HTMLResponse(text, status)


@cache
def _templates() -> Environment:
    made = html.environment("midwatch.web")
    made.globals.update(
        board=board, graph=graph, patches=patches, receipt=receipt, Sheet=browsing.Sheet
    )
    made.filters.update(
        clip=clip,
        some=some,
        moment=moment,
        clock=lambda at: strftime("%H:%M:%S", localtime(at)),
        folder=lambda path: PurePath(path).name,
    )
    return made

"""The routes that change something. Each starts a detached controller where one is needed."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from midwatch.config.flags import checked
from midwatch.core.plans import MOST_LANES
from midwatch.core.settings import (
    MOST_DOLLARS,
    MOST_TOKENS,
    MOST_TURNS,
    MOST_WORKERS,
    Flags,
    GuardMode,
)
from midwatch.errors import InputError
from midwatch.operations.context import Context
from midwatch.operations.handover import merging, publishing
from midwatch.operations.starting import amending, repositories
from midwatch.operations.starting.background import attend, attended, launch
from midwatch.operations.starting.start import Request
from midwatch.operations.steering import commands, dropping, noting, syncing, telling
from midwatch.operations.steering.commands import Change
from midwatch.views.pulls import pull_request_body
from midwatch.web.typed import Routes

routes = Routes("actions")

_Name = Annotated[str, Meta(min_length=1, max_length=200)]
_Several = Annotated[list[str], Meta(max_length=1_000)]
_Version = Annotated[
    _Name, Meta(description="As it was read. If it has changed, the status is 409")
]
_Head = Annotated[_Name, Meta(description="The goal's `head` as it was read. Any other gives 409")]


class _Body(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class _Limits(_Body, frozen=True, kw_only=True):
    max_turns: Annotated[int, Meta(ge=1, le=MOST_TURNS)] | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=MOST_TOKENS)] | None = None
    max_cost: Annotated[float, Meta(gt=0, le=MOST_DOLLARS)] | None = None
    until: _Name | None = None


class Seen(_Body, frozen=True, kw_only=True):
    version: _Version | None = None


class Amendment(_Limits, frozen=True):
    """What is left out stays as it is. `checks` replaces all of them."""

    checks: _Several | None = None
    version: _Version | None = None


class NewGoal(_Limits, frozen=True):
    """The options of `midwatch run`. Without `checks`, the repository's own apply."""

    repo: Annotated[_Name, Meta(description="An id from /api/repositories")]
    objective: str
    goal: _Name | None = None
    checks: _Several | None = None
    no_check: bool = False
    allow_failing: bool | None = None
    agent: _Name | None = None
    workers: Annotated[int, Meta(ge=1, le=MOST_WORKERS)] | None = None
    lanes: Annotated[int, Meta(ge=1, le=MOST_LANES)] | None = None
    plan: bool = False
    draft: bool = False
    review: bool | None = None
    again: bool = False
    guard: GuardMode | None = None


class NewTask(_Body, frozen=True):
    title: str
    after: _Several = []
    checks: _Several = []
    scope: _Several = []
    guard: GuardMode | None = None


class Answer(Seen, frozen=True):
    text: str


class Target(_Body, frozen=True):
    id: Annotated[_Name, Meta(description="A goal or a task")]


class NoteId(_Body, frozen=True):
    id: Annotated[_Name, Meta(description="A note, such as GOAL/n1")]


class SeenTarget(Target, frozen=True):
    version: _Version | None = None


class Retrial(SeenTarget, frozen=True):
    fresh: bool = False
    because: Annotated[str, Meta(description="A remark. It sends a done task back")] | None = None


class Unwanted(_Body, frozen=True):
    ids: Annotated[_Several, Meta(description="Landed tasks of one goal")]
    versions: Annotated[_Several, Meta(description="One for each id, or none")] = []


class _Handing(_Body, frozen=True):
    approve: Annotated[bool, Meta(description="Approve the flagged changes")] = False
    head: _Head | None = None


class Merging(_Handing, frozen=True):
    into: Annotated[_Name, Meta(description="Any other checked-out branch gives 409")] | None = None


class Publishing(_Handing, frozen=True):
    remote: _Name | None = None
    base: _Name | None = None
    draft: bool = False


class Telling(Target, frozen=True):
    text: str
    when: Literal["next_turn", "now", "interrupt"] = "next_turn"


@routes.post("/api/goals")
def start_goal(context: Context, body: NewGoal) -> Change:
    """Create a goal in a known repository, or find it again, and run it in the background."""
    if body.checks and body.no_check:
        raise InputError(
            "`checks` and `no_check` contradict each other. Give one.",
            field="checks",
            advice="Leave this empty to run without checks, or untick No check.",
        )
    flags = Flags(
        checks=[] if body.no_check else body.checks or None,
        agent=body.agent,
        max_turns=body.max_turns,
        allow_failing=body.allow_failing,
        workers=body.workers,
        plan=body.plan,
        review=body.review,
        lanes=body.lanes,
        max_tokens=body.max_tokens,
        max_cost=body.max_cost,
        guard=body.guard,
    )
    flags = checked(flags, body.until, draft=body.draft)
    request = Request(body.objective, body.goal, flags=flags, again=body.again, draft=body.draft)
    return launch(repositories.context_in(context, body.repo), request)


@routes.post("/api/goals/{goal}/tasks")
def add_task(context: Context, goal: str, body: NewTask) -> Change:
    """Add a task. A finished goal reopens."""
    added = commands.add(context, goal, body.title, body.after, body.checks, body.scope, body.guard)
    return attended(context, added)


@routes.post("/api/goals/{goal}/start")
def approve_draft(context: Context, goal: str, body: Seen) -> Change:
    """Let the work on a draft begin. With `version`, not while the leader revises the plan."""
    return attended(context, commands.start(context, goal, body.version))


@routes.post("/api/goals/{goal}/amend")
def amend(context: Context, goal: str, body: Amendment) -> Change:
    """Change limits, or replace the checks. A controller that is running takes them up."""
    flags = Flags(
        body.checks, max_turns=body.max_turns, max_tokens=body.max_tokens, max_cost=body.max_cost
    )
    return attended(
        context, amending.amend(context, goal, checked(flags, body.until), body.version)
    )


@routes.post("/api/goals/{goal}/merge")
def merge(context: Context, goal: str, body: Merging) -> merging.Merged:
    """Merge the checked work into the branch of the goal's own checkout. See `outcome`."""
    there = Context(context.home, context.store, Path(context.goal(goal).checkout))
    return merging.merge(
        there, goal, lambda offer: body.approve, lambda text: None, head=body.head, into=body.into
    )


@routes.post("/api/goals/{goal}/pr")
def pr(context: Context, goal: str, body: Publishing) -> publishing.Published:
    """Push the checked work, and open or update a pull request. See `outcome`."""
    options = publishing.Options(body.remote, body.base, body.draft)
    return publishing.publish(
        context, goal, options, lambda offer: body.approve, pull_request_body, body.head
    )


@routes.post("/api/goals/{goal}/sync")
def sync(context: Context, goal: str) -> Change:
    """Merge the branch that the goal came from into it. It may answer only after the checks."""
    return attended(context, syncing.sync(context, goal))


@routes.post("/api/notes/keep")
def keep_note(context: Context, body: NoteId) -> Change:
    """Commit a note to the repository's file for agents. It answers after the checks."""
    return noting.keep_note(context, body.id)


@routes.post("/api/notes/drop")
def drop_note(context: Context, body: NoteId) -> Change:
    """Keep a note out of later briefs."""
    return noting.drop_note(context, body.id)


@routes.post("/api/goals/{goal}/archive")
def archive(context: Context, goal: str) -> Change:
    """Put a goal away. Its branch and its history are kept."""
    return commands.archive(context, goal)


@routes.post("/api/questions/{id:path}/answer")
def answer(context: Context, id: str, body: Answer) -> Change:
    """Answer with one of the question's choices, or with free text."""
    return attended(context, commands.answer(context, id, body.text, body.version))


@routes.post("/api/pause")
def pause(context: Context, body: SeenTarget) -> Change:
    """Start no more turns. One that is under way finishes."""
    return commands.pause(context, body.id, version=body.version)


@routes.post("/api/resume")
def resume(context: Context, body: SeenTarget) -> Change:
    """Let a paused goal or task go on, or one that has lost its controller."""
    return attended(context, commands.pause(context, body.id, paused=False, version=body.version))


@routes.post("/api/cancel")
def cancel(context: Context, body: SeenTarget) -> Change:
    """Stop a goal or a task, and keep its work."""
    return commands.cancel(context, body.id, body.version)


@routes.post("/api/retry")
def retry(context: Context, body: Retrial) -> Change:
    """Try a parked or cancelled task, or goal, again. `fresh` replaces the session."""
    change = commands.retry(
        context, body.id, fresh=body.fresh, because=body.because, version=body.version
    )
    return attended(context, change)


@routes.post("/api/keep")
def keep(context: Context, body: SeenTarget) -> Change:
    """Note that you have seen a task's work, until it has another turn."""
    return commands.keep(context, body.id, body.version)


@routes.post("/api/drop")
def drop(context: Context, body: Unwanted) -> dropping.Dropped:
    """Take landed tasks off the branch. It answers once the rest is checked. See `dropped`."""
    before = {goal.id for goal in context.store.goals.open()}
    dropped = dropping.drop(context, body.ids, body.versions)
    if dropped.goal not in before:  # whoever reopened it meanwhile took this for its controller
        attend(context, dropped.goal)
    return dropped


@routes.post("/api/tell")
def tell(context: Context, body: Telling) -> Change:
    """Send a message to a task, or to a goal's leader."""
    return attended(
        context, telling.tell(context, body.id, body.text, telling.When[body.when.upper()])
    )

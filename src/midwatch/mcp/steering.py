"""The tools that start and steer goals. Their docstrings are what a model is told of them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import json
from msgspec.structs import replace
from pydantic import Field

from midwatch.config.flags import checked
from midwatch.core.settings import MOST_DOLLARS, MOST_TOKENS, MOST_TURNS, MOST_WORKERS, Flags
from midwatch.core.text import clip, given
from midwatch.errors import InputError
from midwatch.mcp import authority
from midwatch.operations.context import Context, open_context
from midwatch.operations.starting import background
from midwatch.operations.starting.start import Request
from midwatch.operations.steering import commands, telling

Id = Annotated[str, Field(description="A goal, or a task such as GOAL/t3")]
Commands = Annotated[list[str], Field(description="Shell commands, run with the operator's rights")]


def run(
    objective: Annotated[str | None, Field(description="What to achieve, in full")] = None,
    task_file: Annotated[str | None, Field(description="A checklist or export of tasks")] = None,
    repository: Annotated[str, Field(description="Its folder. Default: the current one")] = ".",
    goal: Annotated[str | None, Field(description="An id for the new goal")] = None,
    checks: Commands | None = None,
    allow_failing: Annotated[bool, Field(description="Excuse what fails at the start")] = False,
    agent: Annotated[str | None, Field(description="Such as codex or claude")] = None,
    workers: Annotated[int, Field(ge=1, le=MOST_WORKERS)] | None = None,
    plan: Annotated[bool, Field(description="Let a leader plan the tasks")] = False,
    draft: Annotated[bool, Field(description="Plan, then wait for `start`")] = False,
    review: Annotated[bool, Field(description="Have each change reviewed")] = False,
    max_turns: Annotated[int, Field(ge=1, le=MOST_TURNS)] | None = None,
    max_tokens: Annotated[int, Field(ge=1, le=MOST_TOKENS)] | None = None,
    max_cost: Annotated[float, Field(gt=0, lt=MOST_DOLLARS, description="Dollars")] | None = None,
    until: Annotated[str | None, Field(description="When to stop: 07:30 or 8h")] = None,
    again: Annotated[bool, Field(description="A fresh goal, though this one exists")] = False,
) -> str:
    """Start a new goal from the last commit, and return at once. Agents work on it in the
    background, on the operator's account, also after this conversation ends. Checked work lands on
    the branch midwatch/GOAL. Give `checks` only where none are configured or detected."""
    if objective is None and task_file is None:
        raise InputError("Give an `objective` or a `task_file`. `resume` goes on with a goal.")
    written = given(repository, "repository")
    folder = Path(os.path.expanduser(written))  # noqa: PTH111 - pathlib's raises on an unknown user
    if not folder.is_dir():
        raise InputError(f"There is no folder {written!r}. Give the `repository`'s full path.")
    flags = Flags(
        checks=checks or None,
        agent=agent,
        max_turns=max_turns,
        allow_failing=allow_failing or None,
        workers=workers,
        plan=plan,
        review=review or None,
        max_tokens=max_tokens,
        max_cost=max_cost,
    )
    flags = checked(flags, until, draft=draft)
    if task_file is not None:  # as a full path, `-` is not the protocol's input
        task_file = str(folder.resolve() / given(task_file, "task file"))
    request = Request(objective, goal, task_file, flags, again=again, draft=draft)
    with open_context(folder, create=True) as context:
        return _told(background.launch(context, authority.allowed_request(context, request)))


def add(
    goal: str,
    title: Annotated[str, Field(description="The task. Further lines are its details")],
    after: Annotated[list[str], Field(description="Tasks that must be done first")] | None = None,
    checks: Commands | None = None,
    scope: Annotated[list[str], Field(description="The paths that it may change")] | None = None,
) -> str:
    """Add a task to a goal. A finished goal reopens. `checks` run after the goal's own."""
    return _attend(lambda c: commands.add(c, goal, title, after or (), checks or (), scope or ()))


def tell(id: Id, text: str, when: Literal["next_turn", "now", "interrupt"] = "next_turn") -> str:
    """Send the operator's message to a task, or to a goal's leader. `now` steers the running turn,
    and `interrupt` stops it and begins the next with this. A done task reopens."""
    return _attend(lambda context: telling.tell(context, id, text, telling.When[when.upper()]))


def answer(question: Annotated[str, Field(description="Such as GOAL/q1")], text: str) -> str:
    """Answer a question for the operator, with one of its choices or free text. It is final.
    A change that the guard holds can be rejected ("reject: why") but never approved here."""
    return _attend(lambda c: commands.answer(c, *authority.allowed_answer(c, question, text)))


def start(goal: str) -> str:
    """Let work begin on a draft. Let the operator see its plan first, which `show` has."""
    return _attend(lambda context: commands.start(context, goal))


def pause(id: Id) -> str:
    """Start no more turns for a goal or a task. A turn under way finishes."""
    with open_context() as context:
        return _told(commands.pause(context, id))


def resume(id: Id) -> str:
    """Go on with a paused goal or task, or with a goal that has no controller."""
    return _attend(lambda context: commands.pause(context, id, paused=False))


def cancel(id: Id) -> str:
    """Stop a goal or a task, with its running agents. Its work is kept."""
    with open_context() as context:
        return _told(commands.cancel(context, id))


def retry(id: Id, fresh: bool = False) -> str:
    """Try a parked or cancelled task or goal again. `fresh` discards the agent's session."""
    return _attend(lambda context: commands.retry(context, id, fresh=fresh))


def archive(goal: str) -> str:
    """Put a goal away, finished or not. Its branch and its history are kept."""
    with open_context() as context:
        return _told(commands.archive(context, goal))


def _attend(operation: Callable[[Context], commands.Change]) -> str:
    with open_context() as context:
        return _told(background.attended(context, operation(context)))


def _told(change: commands.Change) -> str:
    return json.encode(replace(change, message=clip(change.message, 4_000))).decode()

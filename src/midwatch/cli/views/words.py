"""Phrases and rows that several views share."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from midwatch.cli.views import held
from midwatch.cli.views.page import Fit, Line, Span, is_terminal, line, verbatim
from midwatch.core.records import Event, Topic
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import clip, count, one_line
from midwatch.core.usage import Usage
from midwatch.operations.status import GoalStatus, QuestionStatus, Spend, TaskStatus, moment

_T = TypeVar("_T")

_STYLES = {
    "green": "done landed passed accepted answered",
    "red": "refused failed parked conflict rejected failure",
    "yellow": "asking question open paused inconclusive unchecked unknown notice stopped held",
    "cyan": "active running turn checking landing",
    "dim": "cancelled blocked withdrawn dropped settled",
}
_STYLE = {word: style for style, words in _STYLES.items() for word in words.split()}


def style_of(word: str) -> str:
    return _STYLE.get(word, "")


def styled(word: str, width: int = 0) -> Span:
    return word.ljust(width), style_of(word)


@cache
def _room_is_short() -> bool:
    return is_terminal(sys.stdout)


def label(id: str) -> str:
    """An id under its goal's heading. A terminal is spared the goal; a script gets all of it."""
    return id.partition("/")[2] if _room_is_short() else id


def waiting(goal: GoalStatus) -> str:
    sentence = goal.waiting or ""
    return sentence.replace(f"{goal.id}/", "") if _room_is_short() else sentence


def in_repository(goal: GoalStatus, command: str) -> str:
    """A command that works only in the goal's repository, made to work from here."""
    with suppress(OSError):
        if Path.cwd().is_relative_to(goal.repo):
            return command
    return f"cd {shlex.quote(goal.repo)} && {command}"


def goal_state(goal: GoalStatus) -> str:
    return "paused" if goal.paused and goal.state is GoalState.ACTIVE else goal.state


def task_state(task: TaskStatus) -> str:
    at_rest = not task.state.closed and task.state is not TaskState.RUNNING
    return "paused" if task.paused and at_rest else task.state


def tally(goal: GoalStatus) -> str:
    done = sum(task.state is TaskState.DONE for task in goal.tasks)
    cancelled = sum(task.state is TaskState.CANCELLED for task in goal.tasks)
    rest = f", {cancelled:,} cancelled" if cancelled else ""
    rest += f", {len(flagged):,} flagged" if (flagged := goal.flagged) else ""
    return f"{done:,} of {count(len(goal.tasks), 'task')} done{rest}"


def figures(usage: Usage | Spend) -> str:
    """What is unknown is said to be unknown."""
    taken, given, cost = usage.input_tokens, usage.output_tokens, usage.cost_usd
    if taken is None and given is None:
        return "tokens and cost unknown" if cost is None else f"tokens unknown, {_dollars(cost)}"
    price = "cost unknown" if cost is None else _dollars(cost)
    return f"{_tokens(taken)} tokens in, {_tokens(given)} out, {price}"


def spend(usage: Spend, limit: int | None = None) -> str:
    turns = f"{usage.turns:,} of {count(limit, 'turn')}" if limit else count(usage.turns, "turn")
    if not usage.turns:
        return turns
    known = Usage(usage.input_tokens, usage.output_tokens, usage.cost_usd).known
    if known and usage.unmeasured_turns:
        turns += f" ({usage.unmeasured_turns:,} unmeasured)"
    return f"{turns}, {figures(usage)}"


def _tokens(number: int | None) -> str:
    if number is None:
        return "unknown"
    if number < 10_000:
        return f"{number:,}"
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{number / 1e6:.1f}M"


def _dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def at_most(
    limit: int | None, items: Sequence[_T], rows: Callable[[_T], Iterator[Line]], rest: str
) -> Iterator[Line]:
    """`rest` says where the ones that are left out can be seen."""
    shown = items if limit is None or len(items) <= limit + 1 else items[:limit]
    for item in shown:
        yield from rows(item)
    if left := len(items) - len(shown):
        yield line((f"and {left:,} more: {rest}", "dim"), indent=2)


def question_lines(question: QuestionStatus, limit: int = 2_000, rows: int = 8) -> Iterator[Line]:
    """An open question, and the command that answers it."""
    id = label(question.id)
    if question.topic is Topic.APPROVAL:
        yield from held.in_short(question, id, rows)
    else:
        yield Line([clip(question.text, limit)], ["  ", (id, "yellow"), "  "])
    yield from answer_lines(question, len(id) + 4)


def answer_lines(question: QuestionStatus, indent: int) -> Iterator[Line]:
    if question.topic is Topic.APPROVAL:
        for choice, effect in (("approve", "land it as it is"), ("reject", "send it back")):
            command = f"midwatch answer {question.id} {choice:<7}"
            yield verbatim((command, "cyan"), (f"  # {effect}", "dim"), indent=indent)
        return
    if question.choices:
        choices = " | ".join(one_line(choice, 200) for choice in question.choices)
        yield line(("choices: ", "dim"), choices, indent=indent)
    if question.recommend:
        when = f", taken at {moment(question.deadline)} if unanswered" if question.deadline else ""
        yield line(("recommended: ", "dim"), question.recommend, (when, "dim"), indent=indent)
    yield verbatim((answer_command(question), "cyan"), indent=indent)


def answer_command(question: QuestionStatus) -> str:
    if question.topic is Topic.APPROVAL:  # neither answer is the likely one
        return f"midwatch show {question.id}, then approve or reject"
    likely = question.recommend or next(iter(question.choices), "")
    fits = likely and likely == one_line(likely, 60)
    return f"midwatch answer {question.id} " + (shlex.quote(likely) if fits else '"YOUR ANSWER"')


def event_line(event: Event, *, short: bool, stamp: str | None = None) -> Line:
    """`short` leaves the goal out of the subject, where there is only one."""
    subject = (label(event.subject) or "goal") if short else event.subject
    wary = event.text.startswith("held: ") or " (flagged: " in event.text
    lead: list[Span] = [(stamp or moment(event.at), "dim"), "  ", (f"{subject:<6}", "bold"), " "]
    return Line([(event.text, "yellow" if wary else _event_style(event.kind))], lead, Fit.WRAP)


def _event_style(kind: str) -> str:
    return "" if kind in ("turn", "settled") else "dim" if kind == "checking" else style_of(kind)

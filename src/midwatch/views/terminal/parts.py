"""Styles and rows that several views share. What the pages also say is in `views/words.py`."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from midwatch.core.records import Event, Topic
from midwatch.core.text import clip, one_line
from midwatch.operations.reading.status import GoalStatus, QuestionStatus, moment
from midwatch.views import words
from midwatch.views.terminal import held
from midwatch.views.terminal.page import Fit, Line, Span, is_terminal, line, verbatim

_T = TypeVar("_T")
_ALIGNED = 54  # a longer command would push every comment off a narrow terminal

_STYLES = {
    "green": "done kept landed passed accepted answered approve delivered",
    "red": "refused failed parked conflict rejected failure undelivered",
    "yellow": "asking question open paused inconclusive unchecked unknown notice stopped held "
    "revise draft",
    "cyan": "active running turn checking landing review lanes attached",
    "dim": "cancelled blocked withdrawn dropped settled archived",
}
_STYLE = {word: style for style, every in _STYLES.items() for word in every.split()}


def style_of(word: str) -> str:
    return _STYLE.get(word, "")


def styled(word: str, width: int = 0) -> Span:
    return word.ljust(width), style_of(word)


@cache
def _room_is_short() -> bool:
    return is_terminal(sys.stdout)


def label(id: str) -> str:
    """An id under its goal's heading. A terminal is spared the goal; a script gets all of it."""
    return words.short(id) if _room_is_short() else id


def labelled(goal: GoalStatus, sentence: str) -> str:
    """The sentence with each of the goal's ids as its `label`."""
    return sentence.replace(f"{goal.id}/", "") if _room_is_short() else sentence


def in_repository(goal: GoalStatus, command: str) -> str:
    """A command that works only in the goal's repository, made to work from here."""
    with suppress(OSError):
        if Path.cwd().is_relative_to(goal.repo):
            return command
    return f"cd {shlex.quote(goal.repo)} && {command}"


def pace(workers: int, lanes: int) -> str:
    return (f", {workers} at once" if workers > 1 else "") + (
        f", {lanes} lanes for each task" if lanes > 1 else ""
    )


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
    if question.held:
        yield from held.in_short(question.id, question.held, id, rows)
    else:
        yield Line([asker(question), clip(question.text, limit)], ["  ", (id, "yellow"), "  "])
    yield from answer_lines(question, len(id) + 4)


def asker(question: QuestionStatus) -> Span:
    """The other topics name their task in their text."""
    unnamed = question.topic in (Topic.WORKER, Topic.PARKED, Topic.REPLAN)
    return f"{label(question.task)}: " if question.task and unnamed else "", "dim"


def answer_lines(question: QuestionStatus, indent: int) -> Iterator[Line]:
    if question.topic is Topic.APPROVAL:
        for choice, effect in (("approve", "land it as it is"), ("reject", "send it back")):
            command = f"midwatch answer {question.id} {choice:<7}"
            yield verbatim((command, "cyan"), (f"  # {effect}", "dim"), indent=indent)
        return
    if question.choices:
        choices = " | ".join(one_line(choice, 200) for choice in question.choices)
        yield line(("choices: ", "dim"), choices, indent=indent)
    yield from recommendation(question, indent)
    yield verbatim((words.answer_command(question), "cyan"), indent=indent)


def recommendation(question: QuestionStatus, indent: int) -> Iterator[Line]:
    if question.recommend:
        when = f", taken at {moment(question.deadline)} if unanswered" if question.deadline else ""
        advice = one_line(question.recommend, 400)
        yield line(("recommended: ", "dim"), advice, (when, "dim"), indent=indent)


def answered_lines(question: QuestionStatus) -> Iterator[Line]:
    id = label(question.id)
    text = question.held.reasons[0] if question.held else question.text
    yield Line([text], [f"  {id}  "])
    yield line(("answer: ", "dim"), words.answer(question), indent=len(id) + 4)


def commands(steps: list[tuple[str, str]]) -> Iterator[Line]:
    """Each command beside its purpose."""
    width = max((len(command) for command, _ in steps if len(command) <= _ALIGNED), default=0)
    for command, purpose in steps:
        yield Line([(f"{command:<{width}}", "cyan"), (f"  # {purpose}", "dim")], ["  "], Fit.LEAVE)


def subject_width(goal: GoalStatus) -> int:
    return len("t10/review/1" if goal.reviewers else "leader/1" if goal.leader else "t10/10")


def event_line(event: Event, *, short: bool, stamp: str | None = None, width: int = 6) -> Line:
    """`short` leaves the goal out of the subject, where there is only one."""
    subject = (label(event.subject) or "goal") if short else event.subject

    lead: list[Span] = [
        (stamp or moment(event.at), "dim"),
        "  ",
        (subject.ljust(width), "bold"),
        " ",
    ]
    return Line(
        [(event.text, "yellow" if event.warning else _event_style(event.kind))], lead, Fit.WRAP
    )


def _event_style(kind: str) -> str:
    return "" if kind in ("turn", "settled") else "dim" if kind == "checking" else style_of(kind)

"""The typed result that ends a turn in each role, and how an agent's answer is read."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum, auto
from typing import Literal

import msgspec
from msgspec import Struct

from midwatch.core.text import clip, one_line, plain

LONGEST_WAIT = 7 * 86_400
FROM_DRIVERS = ("check_input", "replan")  # fields that no agent is asked for, or can set
_TEXT_LIMIT = 4_000
_NUMBERS = ("wait_seconds", "line", "lane", "lanes")
# Longer lists are clipped. A plan must not be, so it is kept long enough to be refused.
_LIST_LIMITS = {"actions": 2_000, "after": 2_000, "findings": 50, "scope": 200}


class Role(StrEnum):
    WORKER = auto()
    LEADER = auto()
    REVIEWER = auto()


class Outcome(StrEnum):
    DONE = auto()
    NO_CHANGE = auto()
    PROGRESS = auto()
    REPAIR = auto()
    REPLAN = auto()
    QUESTION = auto()
    WAIT = auto()
    BLOCKED = auto()  # by its environment


class Ask(Struct, frozen=True):
    text: str
    choices: list[str] = []
    recommend: str = ""
    wait_seconds: float | None = None


class WorkerResult(Struct, frozen=True, tag="worker", tag_field="role"):
    outcome: Outcome
    summary: str = ""
    next: str = ""
    commit_message: str = ""
    question: Ask | None = None
    wait_seconds: float | None = None
    check_input: str = ""  # what the checks of this work get on their standard input
    replan: "Replan | None" = None  # the change of plan, to be recorded
    learned: list[str] = []

    def __post_init__(self) -> None:
        if self.outcome in (Outcome.NO_CHANGE, Outcome.BLOCKED) and not self.summary.strip():
            raise ValueError(f"`{self.outcome}` needs a `summary` that says why")
        if self.outcome is Outcome.QUESTION and not (self.question and self.question.text.strip()):
            raise ValueError("`question` needs a `question` object with a `text`")
        if self.outcome is Outcome.WAIT and not (self.wait_seconds or 0) > 0:
            raise ValueError("`wait` needs a positive `wait_seconds`")


class Comment(Struct, frozen=True):
    """One of a reviewer's `findings`."""

    text: str
    path: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path
        return f"{place}: {self.text}" if place else self.text


class ReviewResult(Struct, frozen=True, tag="reviewer", tag_field="role"):
    verdict: Literal["approve", "revise"]
    summary: str = ""
    findings: list[Comment] = []
    lane: int | None = None  # the one chosen, where several are compared
    learned: list[str] = []

    def __post_init__(self) -> None:
        if self.verdict == "revise" and not (self.findings or self.summary.strip()):
            raise ValueError("`revise` needs `findings` or a `summary` that say what to change")


class _Action(Struct, frozen=True, tag_field="do"):
    """Each action spells out its tag, which agents write and the store keeps."""


class Add(_Action, frozen=True, tag="add"):
    title: str
    id: str = ""
    details: str = ""
    after: list[str] = []
    scope: list[str] = []
    check: list[str] = []
    lanes: int | None = None


class Tell(_Action, frozen=True, tag="tell"):
    task: str
    text: str


class Retry(_Action, frozen=True, tag="retry"):
    task: str
    text: str = ""


class Drop(_Action, frozen=True, tag="drop"):
    task: str
    text: str = ""


class AskOperator(_Action, frozen=True, tag="ask"):
    text: str
    choices: list[str] = []
    recommend: str = ""
    wait_seconds: float | None = None


class Replan(_Action, frozen=True, tag="replan"):
    assumed: str
    found: str
    change: str


class Note(_Action, frozen=True, tag="note"):
    text: str


class Finish(_Action, frozen=True, tag="finish"):
    pass


Action = Add | Tell | Retry | Drop | AskOperator | Replan | Note | Finish


class LeaderResult(Struct, frozen=True, tag="leader", tag_field="role"):
    actions: list[Action]
    summary: str = ""
    learned: list[str] = []


Result = WorkerResult | ReviewResult | LeaderResult
RESULTS: Mapping[Role, type[Result]] = {
    Role.WORKER: WorkerResult,
    Role.REVIEWER: ReviewResult,
    Role.LEADER: LeaderResult,
}


def read(answer: object, role: Role) -> Result:
    """Validate an answer, given as JSON text or already parsed. Raises ValueError."""
    if isinstance(answer, str):
        answer = parse(answer)
    if not isinstance(answer, dict):
        raise ValueError("the result is not a JSON object")
    answer = {name: value for name, value in answer.items() if plain(name) not in FROM_DRIVERS}
    try:
        result: Result = msgspec.convert(_tidy(answer, depth=4), RESULTS[role], strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(one_line(str(error), 300)) from None
    return result


def parse(text: str) -> object:
    """The JSON value that `text` is, alone or in one code fence. Prose is never searched."""
    fenced = re.fullmatch(r"```(?:json)?\r?\n(.*)```", text.strip(), re.DOTALL)
    try:
        return json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        raise ValueError(f"the result is not JSON: {one_line(text, 80)!r}") from None


def _tidy(value: object, depth: int, key: str = "") -> object:
    """Clip what is too long, and treat null as left out, which a strict schema cannot say."""
    if key in ("after", "scope", "check") and not isinstance(value, list | dict):
        value = [value] if value else []
    if key == "learned":  # a note in the wrong shape is not worth a turn
        value = [
            each
            for each in (value if isinstance(value, list) else [value])
            if isinstance(each, str)
        ]
    if isinstance(value, int) and key in ("id", "task", "after[]"):
        return str(value)
    if isinstance(value, str) and key in _NUMBERS:  # or it would escape its bounds
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, str):
        is_word = key in ("outcome", "verdict", "do")
        return plain(value).strip().lower() if is_word else clip(plain(value), _TEXT_LIMIT)
    if isinstance(value, int | float) and key == "wait_seconds":
        return min(value, LONGEST_WAIT) if value > 0 else 0
    if isinstance(value, int | float) and key in _NUMBERS:
        return max(min(value, 10**9), 0)
    if isinstance(value, list):
        kept = value[: _LIST_LIMITS.get(key, 20)] if depth else []
        return [_tidy(item, depth - 1, f"{key}[]") for item in kept]
    if isinstance(value, dict):
        items = value.items() if depth else ()
        return {plain(k): _tidy(v, depth - 1, k) for k, v in items if v is not None}
    return value

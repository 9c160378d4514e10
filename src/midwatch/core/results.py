"""The typed result that ends a turn: its schema, and how an agent's answer is read."""

import json
import re
from enum import StrEnum, auto
from typing import Any

import msgspec
from msgspec import Struct

from midwatch.core.text import clip, one_line, plain

LONGEST_WAIT = 7 * 86_400
_TEXT_LIMIT = 4_000


class Role(StrEnum):
    WORKER = auto()


class Outcome(StrEnum):
    DONE = auto()
    NO_CHANGE = auto()
    PROGRESS = auto()
    REPAIR = auto()
    REPLAN = auto()
    QUESTION = auto()
    WAIT = auto()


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

    def __post_init__(self) -> None:
        if self.outcome is Outcome.NO_CHANGE and not self.summary.strip():
            raise ValueError("`no_change` needs a `summary` that says why")
        if self.outcome is Outcome.QUESTION and not (self.question and self.question.text.strip()):
            raise ValueError("`question` needs a `question` object with a `text`")
        if self.outcome is Outcome.WAIT and not (self.wait_seconds or 0) > 0:
            raise ValueError("`wait` needs a positive `wait_seconds`")


def read(answer: object) -> WorkerResult:
    """Validate an answer, given as JSON text or already parsed. Raises ValueError."""
    if isinstance(answer, str):
        answer = parse(answer)
    if not isinstance(answer, dict):
        raise ValueError("the result is not a JSON object")
    try:
        return msgspec.convert(_tidy(answer, depth=3), WorkerResult, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(one_line(str(error), 300)) from None


def parse(text: str) -> object:
    """The JSON value that `text` is, alone or in one code fence. Prose is never searched."""
    fenced = re.fullmatch(r"```(?:json)?\r?\n(.*)```", text.strip(), re.DOTALL)
    try:
        return json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        raise ValueError(f"the result is not JSON: {one_line(text, 80)!r}") from None


def _tidy(value: object, depth: int, key: str = "") -> object:
    """Clip what is too long, and treat null as left out, which a strict schema cannot say."""
    if isinstance(value, str):
        return value.strip().lower() if key == "outcome" else clip(plain(value), _TEXT_LIMIT)
    if isinstance(value, int | float) and key == "wait_seconds":
        return min(value, LONGEST_WAIT) if value > 0 else 0
    if isinstance(value, list):
        return [_tidy(item, depth - 1) for item in value[:20]] if depth else []
    if isinstance(value, dict):
        items = value.items() if depth else ()
        return {plain(k): _tidy(v, depth - 1, k) for k, v in items if v is not None}
    return value


def schema(*, strict: bool) -> dict[str, Any]:
    """The result's JSON Schema. The strict form requires every field, and lets null stand in."""

    def describe(kind: msgspec.inspect.Type) -> dict[str, Any]:
        info = msgspec.inspect
        match kind:
            case info.StructType(fields=fields):
                return {
                    "type": "object",
                    "properties": {f.name: field(f) for f in fields},
                    "required": [f.name for f in fields if strict or f.required],
                    "additionalProperties": False,
                }
            case info.UnionType(types=types):
                return describe(next(t for t in types if not isinstance(t, info.NoneType)))
            case info.EnumType(cls=members):
                return {"type": "string", "enum": [member.value for member in members]}
            case info.ListType(item_type=item):
                return {"type": "array", "items": describe(item)}
        return {"type": "string" if isinstance(kind, info.StrType) else "number"}

    def field(spec: msgspec.inspect.Field) -> dict[str, Any]:
        described = describe(spec.type)
        return described if spec.required else {"anyOf": [described, {"type": "null"}]}

    return describe(msgspec.inspect.type_info(WorkerResult))

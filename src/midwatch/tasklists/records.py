"""An object, a row or a file as a record, whose fields are known by the names of their keys."""

import re
from collections.abc import Iterable

from msgspec import Struct

from midwatch.core.text import plain
from midwatch.tasklists.items import Item
from midwatch.tasklists.vocabulary import FIELDS, Field, name_of

CODE = re.compile(r"[A-Z]{0,6}[- ]?\d[\d.]*+[a-z]?")
NOTHING = ("", "none", "n a", "null", "no")
BLANK: tuple[object, ...] = ("", "~", "null", [], {})


class Record(Struct):
    fields: dict[Field, list[tuple[str, object]]]  # each with its name, the best name first
    others: list[tuple[str, object]]
    line: int | None = None
    part: int = 0  # the table or group that it is in, each of which may number from 1
    context: list[int] = []
    skip: str = ""  # that of its group
    steps: list[Item] = []

    def texts(self, field: Field) -> list[str]:
        return [text for _, value in self.fields.get(field, []) if (text := text_of(value))]

    def text(self, *fields: Field) -> str:
        return next((text for field in fields for text in self.texts(field)), "")

    @property
    def title(self) -> str:
        return self.text(Field.TITLE, Field.NAME, Field.DESCRIPTION)

    @property
    def has_status(self) -> bool:
        return Field.STATUS in self.fields or Field.IS_DONE in self.fields

    @property
    def is_task(self) -> bool:
        """Whether its keys alone say so."""
        is_named = Field.NAME in self.fields or Field.DESCRIPTION in self.fields
        is_planned = self.has_status or Field.PRIORITY in self.fields
        return Field.TITLE in self.fields or (is_named and is_planned)


def record(pairs: Iterable[tuple[str, object]], line: int | None = None) -> Record:
    made = Record({}, [], line)
    for key, value in pairs:
        name = name_of(key)
        if name not in FIELDS and "/" in key:  # "Module / Task"
            titles = (n for n in map(name_of, key[:100].split("/")) if n in FIELDS)
            name = next((n for n in titles if FIELDS[n][0] is Field.TITLE), name)
        if known := FIELDS.get(name):
            made.fields.setdefault(known[0], []).append((name, value))
        else:
            made.others.append((name, value))
    for named in made.fields.values():
        named.sort(key=lambda pair: FIELDS[pair[0]][1])
    _set_codes_aside(made)
    return made


def _set_codes_aside(row: Record) -> None:
    """A key such as `task` or `story` may hold T1 or 18, beside one that says what that is."""
    titles = row.fields.get(Field.TITLE, [])
    if not (codes := [pair for pair in titles if CODE.fullmatch(text_of(pair[1]))]):
        return
    worded = [pair for pair in titles if pair not in codes and pair[1]]
    has_id = bool(row.text(Field.ID, Field.ROW))
    if worded or row.text(Field.NAME) or (row.text(Field.DESCRIPTION) and not has_id):
        row.fields[Field.TITLE] = worded
        (row.others if has_id else row.fields.setdefault(Field.ROW, [])).extend(codes)


def text_of(value: object) -> str:
    if value is None or value in BLANK:
        return ""
    if isinstance(value, dict):
        pairs = ((key, text_of(each)) for key, each in value.items())
        return "\n".join(f"{key}: {_hanging(text)}" for key, text in pairs if text)
    if isinstance(value, list):
        return "\n".join(f"- {_hanging(text)}" for text in map(text_of, value) if text)
    return plain(str(value)).strip()


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")

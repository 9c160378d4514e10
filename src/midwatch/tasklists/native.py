"""Midwatch's own form, in TOML. It alone may hold commands, and it refuses unknown keys."""

import difflib
import re
from collections import Counter
from typing import Any

from msgspec import Struct

from midwatch.core.settings import GuardMode
from midwatch.core.text import as_list, one_line, plain
from midwatch.tasklists.documents import Id, from_toml, id_of, record
from midwatch.tasklists.items import DONE, Fault, Item, TaskList, key_of, limit_count

_FIRST = re.compile(r"^[^\S\n]*+([^#\s].*)", re.MULTILINE)
_OPENING = re.compile(r"\[\[|\[tasks?\]\s*$|[\w-]+\s*=", re.IGNORECASE)
_TABLE = re.compile(r"^[^\S\n]*+(?:\[\[? *+tasks? *+\]|tasks?\s*+=)", re.MULTILINE | re.IGNORECASE)


class _Task(Struct):
    title: str
    id: Id = ""
    details: str = ""
    after: list[Id] | Id = []
    scope: list[str] | str = []
    check: list[str] | str = []
    agent: str = ""
    guard: str = ""
    done: bool = False


def fits(text: str) -> bool:
    first = _FIRST.search(text)
    return bool(first and _OPENING.match(first[1]) and _TABLE.search(text))


def read(text: str) -> TaskList:
    lines, line, end = list[int](), 1, 0
    for start in _TABLE.finditer(text):
        line, end = line + text.count("\n", end, start.start()), start.start()
        lines.append(line)
        limit_count(len(lines))
    document = _known(from_toml(text), ("title", "task", "tasks"), None)
    tables = document.get("task", document.get("tasks"))
    if not isinstance(tables, list) or ("task" in document and "tasks" in document):
        raise Fault("each task needs the line [[task]] above it, with two brackets on each side.")
    limit_count(len(tables))
    items, seen = [], Counter[str]()
    for index, table in enumerate(tables):
        at = lines[index] if len(lines) == len(tables) else None
        table = _known(table, _Task.__struct_fields__, at) if isinstance(table, dict) else table
        task = record(table, _Task, f"task {index + 1}", at)
        id = id_of(task.id)
        key = f"toml: {id.casefold()}" if id else key_of(plain(task.title), seen)
        item = Item(key, task.title, task.details, id, at, skip=DONE if task.done else "")
        after = task.after if isinstance(task.after, list) else [task.after]
        item.after = [f"toml: {id_of(other).casefold()}" for other in after]
        item.checks, item.scope = _listed(task.check), _listed(task.scope)
        item.agent = one_line(task.agent) or None
        if mode := task.guard.strip().lower():
            if mode not in list(GuardMode):
                raise Fault(f"`guard` must be one of {', '.join(GuardMode)}.", at)
            item.guard = GuardMode(mode)
        items.append(item)
    found = TaskList("Midwatch TOML", items, record(document.get("title", ""), str, "`title`"))
    context = found.within([], found.heading)
    for item in items:
        item.context = context
    return found


def _known(table: dict[str, Any], keys: tuple[str, ...], line: int | None) -> dict[str, Any]:
    spelt = {key.lower(): value for key, value in table.items()}
    if len(spelt) < len(table):
        raise Fault("a key is given twice, in different letter case. Keep one.", line)
    for key in (one_line(key) for key in spelt if key not in keys):
        close = difflib.get_close_matches(key, keys, 1)
        remedy = f"Did you mean `{close[0]}`?" if close else f"The keys here are {', '.join(keys)}."
        raise Fault(f"unknown key `{key}`. {remedy}", line)
    return spelt


def _listed(value: list[str] | str) -> list[str]:
    return as_list([plain(text) for text in as_list(value)])

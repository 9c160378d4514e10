"""Telling a list's format by its content, and reading it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from midwatch.core.settings import Reading
from midwatch.core.text import one_line, plain, some
from midwatch.errors import InputError
from midwatch.tasklists import (
    beads,
    github,
    markdown,
    native,
    nested,
    outline,
    signs,
    tables,
    task_files,
    taskmaster,
    unknown,
)
from midwatch.tasklists.account import quoted
from midwatch.tasklists.documents import from_json, from_yaml
from midwatch.tasklists.items import TITLE_LIMIT, Fault, Item, TaskList, limit_count, paragraphs
from midwatch.tasklists.ordering import arrange

_FORMATS = (
    "Midwatch reads Markdown with lines such as `- [ ] Fix the date` or `## Task 1: Fix the date`, "
    "TOML with [[task]] tables, and JSON, YAML or CSV with a header, in which each task has a "
    "`title`."
)
_FENCED = re.compile(r"\s*```\w*\n(.*\n)```\s*", re.DOTALL)
_JSON = re.compile(r"\s*(\{|\[(?![ xX]\] +\w|[^\]\n\"{]{1,200}\]\())")  # no box, and no link
_YAML = re.compile(r"(?:[^\S\n]*+(?:#.*|---|%YAML.*)?\n)*+ *(- +\{? *)?([\w\"'-]+):(?:\s|$)")
_FRONT_MATTER = re.compile(r"\s*+--- *+\n.*?\n--- *+\n(?!\s*+(- +)?[\w-]++:\s)", re.DOTALL)
_NESTED_KEY = re.compile(r"^ ++(?:- ++)?[a-z][\w-]*+:(?:\s|$)", re.MULTILINE)
_ENTRY = re.compile(r"^[ \t]*+- ++(?:id|title|name): ", re.MULTILINE)
_COMMENT = re.compile(r"^ {0,2}#.*", re.MULTILINE)  # deeper, it may be a heading in a description
_ORDERS = (None, Reading.ORDERED, Reading.UNORDERED)


def read(
    text: str, name: str, asked: Reading | None = None, *, path: str | None = "FILE"
) -> TaskList:
    """Its tasks come first, in the order in which they run. A command's output has no `path`."""
    with _naming(name):
        return _arranged(_recognised(text, asked, path), asked)


def read_folder(files: dict[str, str], name: str, asked: Reading | None = None) -> TaskList:
    with _naming(name):
        if asked not in (*_ORDERS, Reading.FILE):
            raise Fault(f"--read-as {asked} is for one Markdown file. Leave it out.")
        return _arranged(task_files.read(files), asked)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        name = f"{name}/{fault.file}" if fault.file else name
        where = f"{name}, line {fault.line}" if fault.line else name
        raise InputError(f"{where}: {fault}") from None


def _arranged(found: TaskList, asked: Reading | None) -> TaskList:
    for item in found.items:
        _tidy(item)
    places = {item.key: place for place, item in enumerate(found.items)}
    found.heading, found.items = one_line(found.heading), arrange(found.items)
    tasks = [item for item in found.items if not item.skip]
    titles = Counter((item.parent, item.title) for item in tasks if not item.id)
    if repeated := [one_line(title, 40) for (_, title), times in titles.items() if times > 1]:
        found.notices.append(f"Listed more than once, and a task each time: {some(repeated)}.")
    in_turn = asked is Reading.ORDERED or (found.in_turn and asked is not Reading.UNORDERED)
    if in_turn:
        for earlier, later in pairwise(tasks):
            later.after = list(dict.fromkeys([*later.after, earlier.key]))
        found.notices += _reordered(tasks, places)
    if len(tasks) > 1 and not asked:
        found.account.others.append(Reading.UNORDERED if in_turn else Reading.ORDERED)
    said = list(found.account.notices(_order(tasks, in_turn)))
    if found.account.taken:
        said += signs.notices(found, tasks, in_turn=in_turn)
    found.notices[:0] = said
    return found


def _reordered(tasks: list[Item], places: dict[str, int]) -> list[str]:
    """In a chain, a priority that only meant importance makes the other tasks wait."""
    moved = [
        f"{quoted(later.title)} for {quoted(earlier.title)}"
        for earlier, later in pairwise(tasks)
        if places[earlier.key] > places[later.key] and earlier.rank < later.rank
    ]
    return [f"By priority, these wait for one listed below them: {some(moved)}."] if moved else []


def _order(tasks: list[Item], in_turn: bool) -> str:
    if len(tasks) < 2:
        return ""
    if in_turn or all(earlier.key in later.after for earlier, later in pairwise(tasks)):
        return "each after the one before"
    waiting = sum(bool(task.after) for task in tasks)
    return f"side by side, but for {waiting:,} that must wait" if waiting else "side by side"


def _recognised(text: str, asked: Reading | None, path: str | None) -> TaskList:
    if (fenced := _FENCED.fullmatch(text)) and "\n```" not in fenced[1]:  # copied from a chat
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    if not text.strip():
        raise Fault(f"no tasks were found: it is empty. {_FORMATS}")
    found = _from_data(text) if asked in _ORDERS else None
    if found := found or markdown.read(text, asked, from_command=path is None):
        return found
    seen = unknown.in_text(text, from_command=path is None)
    refusal = f"no tasks were found: its format is unknown. {seen} {_FORMATS}"
    if path is None:
        raise Fault(refusal)
    dashes = "-- " if text.startswith("-") else ""
    raise Fault(
        f"{refusal}\n"
        "If its headings, bullets or rows are tasks, add --read-as headings, bullets or table. "
        "If it is prose, let a leader plan the tasks:\n"
        f'  midwatch run --plan {dashes}"$(cat {shlex.quote(path)})"'
    )


def _from_data(text: str) -> TaskList | None:
    """None for what may be Markdown. A description in YAML or CSV may have boxes too."""
    if native.fits(text):
        return native.read(text)
    has_boxes = outline.has_boxes(text)
    if _JSON.match(text) and not has_boxes:
        return _from_json(from_json(text))
    if text.lstrip().startswith(("//", "/*")) and not has_boxes:
        raise Fault("it begins with a comment, which JSON does not allow. Remove that.")
    if (start := _YAML.match(text)) and not _FRONT_MATTER.match(text):
        # "Note: ..." and "- fix: ..." begin Markdown as often as YAML.
        is_yaml = start[2].islower() and bool((_ENTRY if has_boxes else _NESTED_KEY).search(text))
        try:
            if found := nested.read(document := from_yaml(text), "YAML"):
                found.account.prose.append(("comments", "\n".join(_COMMENT.findall(text))))
                return found
        except Fault:
            if is_yaml:
                raise
        if is_yaml:
            raise _unknown_data("YAML", document)
    return tables.from_csv(text)


def _from_json(documents: list[tuple[int, Any]]) -> TaskList:
    only = documents[0][1]
    is_one = len(documents) == 1 and isinstance(only, dict)
    if is_one and "userStories" not in only and (tags := taskmaster.tags(only)):
        return taskmaster.read(tags)
    rows: list[tuple[int | None, Any]] = []
    for line, document in documents:
        page = document.get("items") if isinstance(document, dict) else document
        if isinstance(page, list):  # of results, or with `gh api --slurp` of further pages
            limit_count(len(page))
            rows += [(None, row) for e in page for row in (e if isinstance(e, list) else [e])]
        else:
            rows.append((line, document))
    if not rows:
        return TaskList("JSON", [])
    objects = [row for _, row in rows if isinstance(row, dict)]
    if any(beads.fits(row) and "number" not in row for row in objects):
        return beads.read(rows)
    if any(map(github.fits, objects)):
        return github.read([row for _, row in rows])
    found = nested.read(only, "JSON") if is_one else None
    # One object is a list of one only with an id, since a server's error has a title and a status.
    if not found and (not is_one or {"id", "title"} <= only.keys()):
        found = nested.read([row for _, row in rows], "JSON")
    if not found:
        raise _unknown_data("JSON", only)
    return found


def _unknown_data(syntax: str, document: object) -> Fault:
    seen = unknown.in_data(document)
    return Fault(f"no tasks were found: it is {syntax} of an unknown format. {seen} {_FORMATS}")


def _tidy(item: Item) -> None:
    whole = " ".join(plain(item.title).split())
    if not (whole or item.skip or item.is_group):
        raise Fault(f"{item.id or 'a task'} has no title. Give it one.", item.line)
    item.title, item.words = one_line(whole, TITLE_LIMIT), plain(item.words) or whole
    item.details = paragraphs("" if item.title == whole else whole, plain(item.details))
    for step in item.steps:
        _tidy(step)

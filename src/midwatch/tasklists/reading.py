"""Telling a list's format by its content, and reading it."""

import re
from typing import Any

from midwatch.core.text import one_line, plain
from midwatch.errors import InputError
from midwatch.tasklists import (
    beads,
    checklist,
    github,
    native,
    outline,
    ralph,
    ralphex,
    speckit,
    taskmaster,
)
from midwatch.tasklists.documents import from_json
from midwatch.tasklists.items import TITLE_LIMIT, Fault, Item, TaskList, limit_count, paragraphs
from midwatch.tasklists.ordering import arrange

_FORMATS = (
    "Midwatch reads Markdown with lines such as `- [ ] Fix the date`, TOML with [[task]] tables, "
    "Ralph's prd.json, Beads, Task Master and `gh issue list --json number,title,body`."
)
_FENCED = re.compile(r"\s*```\w*\n(.*\n)```\s*", re.DOTALL)


def read(text: str, name: str) -> TaskList:
    """Its tasks come first, in the order in which they run."""
    try:
        found = _recognised(text)
        for item in found.items:
            _tidy(item)
        found.items = arrange(found.items)
    except Fault as fault:
        where = f"{name}, line {fault.line}" if fault.line else name
        raise InputError(f"{where}: {fault}") from None
    found.heading = one_line(found.heading)
    return found


def _recognised(text: str) -> TaskList:
    if (fenced := _FENCED.fullmatch(text)) and "\n```" not in fenced[1]:  # copied from a chat
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    if native.fits(text):
        return native.read(text)
    if outline.has_boxes(text):
        return _from_markdown(outline.read(text))
    if text.lstrip().startswith(("{", "[")):
        return _from_json(from_json(text))
    if text.lstrip().startswith(("//", "/*")):
        raise Fault("it begins with a comment, which JSON does not allow. Remove that.")
    what = "its format is unknown" if text.strip() else "it is empty"
    raise Fault(f"no tasks were found: {what}. {_FORMATS}")


def _from_markdown(page: outline.Outline) -> TaskList:
    limit_count(sum(len(section.boxes) for section in page.sections) + len(page.unread))
    if speckit.fits(page):
        found = speckit.read(page)
    else:
        found = ralphex.read(page) if ralphex.fits(page) else checklist.read(page)
    limit_count(len(found.items))
    found.heading = page.heading
    found.items += page.unread
    return found


def _from_json(documents: list[tuple[int, Any]]) -> TaskList:
    only = documents[0][1]
    if len(documents) == 1 and isinstance(only, dict):
        if "userStories" in only:
            return ralph.read(only)
        if tags := taskmaster.tags(only):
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
    for row in (row for _, row in rows if isinstance(row, dict)):
        if beads.fits(row) and "number" not in row:
            return beads.read(rows)
        if github.fits(row):
            return github.read([row for _, row in rows])
    raise Fault(f"no tasks were found: it is JSON of an unknown format. {_FORMATS}")


def _tidy(item: Item) -> None:
    whole = " ".join(plain(item.title).split())
    if not (whole or item.skip or item.is_group):
        raise Fault(f"{item.id or 'a task'} has no title. Give it one.", item.line)
    item.title, item.words = one_line(whole, TITLE_LIMIT), plain(item.words) or whole
    item.details = paragraphs("" if item.title == whole else whole, plain(item.details))
    for step in item.steps:
        _tidy(step)

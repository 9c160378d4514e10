"""A Markdown file for each task, with its fields in front matter, as Backlog.md keeps them."""

import re

from midwatch.core.text import plain
from midwatch.tasklists import outline, record_lists
from midwatch.tasklists.account import quoted
from midwatch.tasklists.documents import from_yaml
from midwatch.tasklists.items import Fault, TaskList
from midwatch.tasklists.records import Record, record
from midwatch.tasklists.vocabulary import Field

FORMAT = "Task files"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_HANDLE = re.compile(r"^((?:assignee|reporter): *| *- )(\[?@.*)", re.MULTILINE)  # not YAML
_MARKER = re.compile(r"^<!-- [A-Z_:]+ -->\n?", re.MULTILINE)


def fits(text: str) -> bool:
    """A plan may have front matter too, but hardly with all of these."""
    found = _FRONT_MATTER.match(text)
    keys = re.findall(r"^(id|title|status) *:", found[1].lower(), re.MULTILINE) if found else []
    return len(set(keys)) == 3


def read(files: dict[str, str]) -> TaskList:
    found, rows, others = TaskList(FORMAT, []), [], []
    for name, text in files.items():
        try:
            row = _record(plain(text))
        except Fault as fault:
            fault.file = name
            raise
        rows += [row] if row else []
        others += [] if row else [name]
    if not rows:
        raise Fault(
            "no tasks were found: no Markdown file has front matter with a `title`. Give a folder "
            "of task files, such as backlog/tasks, or the one file that holds the list."
        )
    found.account.taken = "the files with a title in their front matter"
    for name in others:
        found.account.leave(quoted(name), "file")
    return record_lists.read(found, rows)


def _record(text: str) -> Record | None:
    if not (found := _FRONT_MATTER.match(text)):
        return None
    above = "\n" * text.count("\n", 0, found.start(1))
    fields = from_yaml(above + _HANDLE.sub(r"\1", found[1]))
    if not isinstance(fields, dict) or not record(fields.items()).text(Field.TITLE, Field.NAME):
        return None
    row = record([*fields.items(), ("body", _MARKER.sub("", text[found.end() :]))])
    if outline.has_boxes(text):
        row.steps = outline.read(text).boxes
    return row

"""What was seen in a text that is no list, so that its author can tell what to change."""

import re

from midwatch.core.text import count, one_line, some
from midwatch.tasklists import outline, tables

_MOST_WORDS = 6  # in the name of a column
_BULLET = re.compile(r" *(?:-|\d+\.) ")


def in_data(document: object) -> str:
    """Names keys and never values, since a server's answer may hold a secret."""
    if isinstance(document, dict) and document:
        listed = ((key, keys) for key, value in document.items() if (keys := _entry_keys(value)))
        inner = next((f" Those under {_names([key])} are {keys}." for key, keys in listed), "")
        return f"Its keys are {_names(list(document))}.{inner}"
    if keys := _entry_keys(document):
        return f"The keys of its first entry are {keys}."
    return "It has no keys, nor entries with keys."


def in_text(text: str, *, from_command: bool) -> str:
    """A command's output is only counted, since it may hold a secret too."""
    page = outline.read(text)
    found = list(tables.cells_in(page))
    if found and not from_command:
        headers = [(cells[0], tables.names_in(cells[0])) for _, cells in found]
        header, names = max(headers, key=lambda pair: (pair[1].has_status, pair[1].is_task))
        needed = {"`title`": names.is_task, "`status`": names.has_status}
        missing = " and one named ".join(name for name, has in needed.items() if not has)
        advice = f"needs one named {missing}" if missing else "no rows"
        return f"Its likeliest table has the columns {_names(header)}, and {advice}."
    lines = [line for line in text.splitlines() if line.strip()]
    for mark in ",;\t":
        if len(lines) > 1 and lines[0].count(mark) == lines[1].count(mark) > 0:
            first = "" if from_command else f" ({_names(lines[0].split(mark))})"
            is_terse = all(len(cell.split()) <= _MOST_WORDS for cell in lines[0].split(mark))
            if is_terse and f"{mark} " not in lines[0]:
                cause = f"It looks like CSV, but its first row{first} is no header of tasks"
                return f"{cause}: name the column of their titles `title`."
    bullets = sum(bool(_BULLET.match(block)) for s in page.sections for block in s.prose)
    return (
        f"It has {count(len(lines), 'line')} with {count(len(page.sections) - 1, 'heading')}, "
        f"{count(bullets, 'bullet')}, {count(len(found), 'table')} and no box."
    )


def _entry_keys(value: object) -> str:
    first = value[0] if isinstance(value, list) and value else None
    return _names(list(first)) if isinstance(first, dict) else ""


def _names(names: list[str]) -> str:
    return some([f"`{one_line(name, 30)}`" for name in names], 8)

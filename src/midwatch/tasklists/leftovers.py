"""What looks like a list in a Markdown file, but was not read as one."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from midwatch.core.settings import Reading
from midwatch.tasklists import headings, tables
from midwatch.tasklists.account import Account, quoted
from midwatch.tasklists.outline import ABOUT_WORK, PLACEHOLDER, Outline, Section

_BULLET = re.compile(r"(?:-|\d++\.) (.*)", re.DOTALL)
_NUMBERED = re.compile(r"\W{0,6}[A-Z]?\d{1,3}(?:\.\d|[.):]\D)")
_MARKED = re.compile(r"[ \t]*+(?:[•◦▪●○□⬜🔲❌⏳🚧]|TODO\b|-[^\W\d]|\W{0,3}\[ ?\])")
_HIDDEN = re.compile(r"^[ \t]*+(?:[-*+] )?\[ \]|<li\b|<tr\b", re.MULTILINE)
_READ_AS = {"bullet": Reading.BULLETS, "row": Reading.TABLE, "heading": Reading.HEADINGS}


def count(
    page: Outline,
    account: Account,
    tasks: Collection[int],
    rows: Mapping[int, int],
    *,
    of_bullets: bool,
) -> None:
    """By a heading's line, `tasks` are those that are tasks, and `rows` how many rows it gave.

    Where any bullet is a task, any line beside them may be one.
    """
    holding = {
        up.line
        for section in page.sections
        if section.boxes or section.line in tasks or section.line in rows
        for up in section.path
    }
    families = {_family(section) for section in page.sections if section.line in tasks}
    first = min(tasks, default=0)
    outside = [s for s in page.sections if not any(up.line in tasks for up in s.path)]
    for section in sorted(outside, key=_unlikeliness):
        kinds = Counter[str]()
        if section.line not in holding and section.title != page.heading:
            is_sibling = section.line > first and _family(section) in families
            if _is_numbered(section.title) or (is_sibling and not section.is_background):
                kinds["heading"] = 1
        if prose := [
            t for t in section.prose if not (section.line in rows and tables.count_rows(t))
        ]:
            account.prose.append((section.title, "\n".join([section.title, *prose])))
        every = of_bullets and not section.is_background
        listed = [(text, found) for text in section.prose if (found := _listed_in(text, every))]
        for _, found in listed:
            kinds.update(found)
        kinds["row"] -= rows.get(section.line, 0)
        kinds["HTML item"] = len(_HIDDEN.findall("\n".join(section.html)))
        place = section.title or next((text for text, _ in listed), "".join(section.html[:1]))
        for noun, number in (+kinds).items():
            account.leave(quoted(place), noun, number)
            if noun in _READ_AS and not section.is_background:
                account.others.append(_READ_AS[noun])


def _listed_in(text: str, every_line: bool) -> Counter[str]:
    if text.startswith("```"):
        return +Counter({"code line": text.count("[ ] ")})
    if rows := tables.count_rows(text):
        return Counter(row=rows)
    if bullet := _BULLET.fullmatch(text):
        return Counter() if PLACEHOLDER.fullmatch(bullet[1]) else Counter(bullet=1)
    lines = [] if text.startswith(" ") else text.splitlines()
    if every_line:
        return Counter("line" for line in lines if not line.rstrip("*_ ").endswith(":"))
    return Counter("line" for line in lines if _MARKED.match(line) or _is_numbered(line))


def _is_numbered(text: str) -> bool:
    return bool(_NUMBERED.match(text)) or headings.has_label(text)


def _family(section: Section) -> tuple[int, int]:
    return section.above.line if section.above else 0, section.level


def _unlikeliness(section: Section) -> tuple[bool, bool]:
    """Only the first few places are named, so those that may hold work come first."""
    is_work = section.boxes or ABOUT_WORK.search(section.title) or _is_numbered(section.title)
    return section.is_background, not is_work

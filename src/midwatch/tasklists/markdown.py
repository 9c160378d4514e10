"""Choosing how to read a Markdown file, and saying which reading was taken."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from midwatch.core.settings import Reading
from midwatch.core.text import count, some
from midwatch.tasklists import checklist, headings, leftovers, outline, speckit, tables, task_files
from midwatch.tasklists.account import quoted, under
from midwatch.tasklists.items import DONE, GROUP, OUTSIDE_TABLE, Fault, Item, TaskList, limit_count
from midwatch.tasklists.outline import ABOUT_WORK, MARKED, Outline, Section
from midwatch.tasklists.records import Record
from midwatch.tasklists.vocabulary import Field, skip_for

_STRUCTURES = (Reading.HEADINGS, Reading.BOXES, Reading.BULLETS, Reading.TABLE, Reading.FILE)
_MOST_TABLES = 3
_FEWEST_ROWS = 4  # that outweigh a box
_SPECIFIES = re.compile(r"\W{0,3}(?:(?:N?FR|AC|SC|REQ)-?\d|(?:Given|Then)\b)")


def read(text: str, asked: Reading | None, *, from_command: bool) -> TaskList | None:
    """None for prose."""
    page = outline.read(text)
    limit_count(len(page.boxes) + len(page.unread))
    rows = tables.in_markdown(page, with_status=asked is not Reading.TABLE)
    is_phased, headed = speckit.fits(page), headings.certain(page)
    plausible = {  # the likeliest first
        Reading.FILE: task_files.fits(text) and not (is_phased or _has_task_steps(page, headed)),
        Reading.HEADINGS: is_phased or headed,
        Reading.BOXES: page.boxes or (page.unread and not rows),
        Reading.TABLE: rows,
    }
    readings = [reading for reading, holds in plausible.items() if holds]
    if not is_phased and _is_about_its_table(page, headed, rows):
        readings.insert(bool(plausible[Reading.FILE]), Reading.TABLE)
    readings += [Reading.HEADINGS] if headings.stages(page) else []
    if asked is Reading.BULLETS or not (page.boxes or any(plausible.values())):
        bulleted = outline.read(text, bullets=True)
        is_list = _is_plain_list(bulleted, from_command)
        if is_list and not (readings or asked in _STRUCTURES):
            _refuse_rivals(bulleted)
        readings += [Reading.BULLETS] if is_list else []
    if (reading := asked if asked in _STRUCTURES else next(iter(readings), None)) is None:
        return None
    if reading is Reading.FILE:
        found, page.unread = task_files.read({"": text}), []
    elif reading is Reading.TABLE:
        found = tables.from_markdown(page, rows)
    elif reading is Reading.HEADINGS and is_phased:
        found = speckit.read(page)
    elif reading is Reading.HEADINGS:
        found = headings.read(page, headings.likeliest(page), [r for _, t in rows for r in t])
    else:
        page = bulleted if reading is Reading.BULLETS else page
        found = checklist.of_bullets(page) if reading is Reading.BULLETS else checklist.read(page)
        if asked not in _STRUCTURES and checklist.is_numbered(found):
            found = checklist.by_number(found, page.unread)
    stages = sorted(headings.stages(page))
    if reading is not Reading.HEADINGS and asked is not Reading.BOXES and stages:
        for item in found.items:
            item.stage = bisect(stages, item.line or 0)
        found.in_turn |= reading is not Reading.TABLE or not any(i.after for i in found.items)
    if reading is Reading.BOXES and asked is not Reading.BOXES:
        found.in_turn |= checklist.has_numbered_sections(page)
    if asked and not (found.items or page.unread):
        raise Fault(f"no tasks were found with --read-as {asked}. Choose another reading.")
    if reading is Reading.TABLE:
        taken = {item.key for item in found.items}  # a row may have a box's words
        for box in page.boxes:
            box.skip, box.after = box.skip or OUTSIDE_TABLE, []
            box.key = f"line {box.line}" if box.key in taken else box.key
        page.unread += page.boxes
    limit_count(len(found.items))
    found.heading = page.heading
    found.items += page.unread
    _account(found, page, reading, rows)
    others = dict.fromkeys([] if asked in _STRUCTURES else [*readings, *found.account.others])
    if Reading.TABLE in others and not (rows or tables.in_markdown(page, with_status=False)):
        del others[Reading.TABLE]
    found.account.others = [other for other in others if other is not reading]
    found.notices += [*_left_out(page), *_own_status(found)]
    found.notices += _overtaken(found, page) if found.in_turn else []
    if reading in (Reading.BOXES, Reading.BULLETS):
        found.notices += islice(_done_in_tables(page, rows), _MOST_TABLES)
        if page.joined:
            lines = some([quoted(line) for line in page.joined], 2)
            found.notices.append(f"Joined to the item above, for lack of a bullet: {lines}.")
    return found


def _has_task_steps(page: Outline, headed: headings.Names) -> bool:
    return len(headed) > 1 and not any(b.words[0] == "#" for b in page.boxes)


def _is_about_its_table(
    page: Outline, headed: headings.Names, rows: list[tuple[Section, list[Record]]]
) -> bool:
    """Beside far more rows, a few boxes are a template, or criteria for the whole plan."""
    has_no_others = set(headed.values()) <= {page.heading}
    fewest = max(2 * len(page.boxes), _FEWEST_ROWS)
    return has_no_others and sum(len(listed) for _, listed in rows) >= fewest


def _is_plain_list(page: Outline, from_command: bool) -> bool:
    """A document has bullets too, and so has a program's complaint."""
    listed = [section for section in page.sections if section.boxes]
    if not listed:
        return False
    if from_command:
        return not any(section.prose for section in page.sections)
    is_named = any(ABOUT_WORK.search(section.title) for section in page.sections)
    texts = [(s, text) for s in page.sections for text in s.prose]
    prose = sum(len(text) for s, text in texts if not (s.is_background and text.startswith("- ")))
    in_items = sum(len(item.title) + len(item.details) for item in page.boxes)
    is_document = sum(section.is_background for section in page.sections) > 1
    is_document |= sum(bool(_SPECIFIES.match(item.title)) for item in page.boxes) > 2
    if is_named:
        return prose <= 300 + in_items
    return len(page.boxes) > 1 and not is_document and prose <= 100 + in_items


def _refuse_rivals(page: Outline) -> None:
    """Nothing marks a bullet as a task, so beside another kind of list it is only a guess."""
    advice = "Give the tasks boxes, or add --read-as bullets to take every bullet."
    for section, (header, *_) in tables.cells_in(page):
        if tables.names_in(header).has_status:
            raise Fault(
                f"its tasks may be the bullets, or the rows of the table{_under(page, [section])}, "
                f"which has a status. For the rows, name a column `title`. {advice}"
            )
    for section in page.sections:
        for text, below in _unexplained(section):
            cause = f"{quoted(text)} has no bullet, and may be a task or say which are done"
            raise Fault(f"above this line, {cause}. {advice}", below.line)
        for earlier, later in pairwise(section.boxes):
            if later.is_numbered and not section.boxes[0].is_numbered:
                cause = f"a numbered list begins after the bullet {quoted(earlier.title)}"
                raise Fault(f"{cause}, and either may hold its tasks. {advice}", later.line)


def _unexplained(section: Section) -> Iterator[tuple[str, Item]]:
    """Each text between its bullets that is no label such as "Done:", with the bullet below it."""
    for text, below in pairwise(section.blocks[len(section.opening) :]):
        is_stray = isinstance(text, str) and not text.startswith("```")
        if is_stray and isinstance(below, Item) and not checklist.is_label(str(text)):
            yield str(text), below


def _account(
    found: TaskList, page: Outline, reading: Reading, rows: list[tuple[Section, list[Record]]]
) -> None:
    account, tasks, taken = found.account, set[int](), Counter[int]()
    if reading is Reading.FILE:
        account.taken = "the whole file, as one"
        return
    if reading is Reading.HEADINGS:
        tasks = {item.line or 0 for item in found.items} & {s.line for s in page.sections[1:]}
        headed = [section for section in page.sections if section.line in tasks]
        like = f" like {quoted(headed[0].title)}" if headed else ""
        for section, listed in rows:  # within a task, they are only its details
            if any(up.line in tasks for up in section.path):
                account.leave(quoted(section.title), "row", len(listed))
        account.taken = f"the headings{like}{_under(page, [s.above for s in headed if s.above])}"
    elif reading is Reading.TABLE:
        for section, listed in rows:
            taken[section.line] += len(listed)
        account.taken = f"the rows{_under(page, [section for section, _ in rows])}"
    else:
        live = [s for s in page.sections if any(not box.skip for box in s.boxes)]
        live.sort(key=lambda section: section.boxes[0].rank)
        where = _under(page, live or [s for s in page.sections if s.boxes])
        if live and live[0].boxes[0].rank != live[-1].boxes[0].rank:
            where += ", ranked in that order"
        if reading is Reading.BULLETS and page.inner:
            where += f", with {count(page.inner, 'inner bullet')} as details only"
        account.taken = f"the {'open boxes' if reading is Reading.BOXES else 'bullets'}{where}"
    leftovers.count(page, account, tasks, taken, of_bullets=reading is Reading.BULLETS)
    account.is_plain = account.taken == "the open boxes" and not (account.rest or found.in_turn)


def _under(page: Outline, sections: list[Section]) -> str:
    """Nothing if all are under the file's title alone."""
    titles = [section.title or "the top" for section in sections]
    return "" if set(titles) <= {"the top", page.heading} else under(titles)


def _done_in_tables(page: Outline, rows: list[tuple[Section, list[Record]]]) -> Iterator[str]:
    """A table is often kept up to date when the boxes beside it are not."""
    for section, listed in rows:
        statuses = ((row, row.text(Field.STATUS, Field.IS_DONE)) for row in listed)
        if done := [quoted(row.title) for row, status in statuses if skip_for(status) == DONE]:
            table = f"the table{_under(page, [section])}"
            yield f"Not taken as a status: {table}, in which these are done: {some(done)}."


def _overtaken(found: TaskList, page: Outline) -> list[str]:
    """Items with a mark such as [-] may be under way, and nothing waits for them."""
    last = max((item.line or 0 for item in found.items if not item.skip), default=0)
    begun = (i for i in page.unread if i.skip.startswith(MARKED) and (i.line or 0) < last)
    titles = [quoted(item.title) for item in begun]
    return [f"The tasks below these start without them: {some(titles)}."] if titles else []


def _own_status(found: TaskList) -> list[str]:
    """That of the plan as a whole, which may be finished, superseded or not yet agreed."""
    said = headings.STATUS.search(found.passages[0]) if found.passages else None
    if not said or all(item.skip for item in found.items):
        return []
    return [f"Not taken as a status: that of the plan as a whole, {quoted(said[1])}."]


def _left_out(page: Outline) -> list[str]:
    boxes = {box.key: box for box in (*page.boxes, *page.unread)}.values()
    reasons = Counter(box.skip for box in boxes if box.skip not in ("", DONE, GROUP))
    counts = some([f"{why} ({number:,})" for why, number in reasons.items()])
    return [f"Open items were left out: {counts}."] if reasons else []

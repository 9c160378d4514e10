"""Markdown in which each box, or else each bullet, is a task."""

import re

from midwatch.tasklists.account import quoted
from midwatch.tasklists.items import (
    DONE,
    GROUP,
    RANKS,
    UNMARKED,
    USUAL_RANK,
    Item,
    TaskList,
    beside_their_parts,
    paragraphs,
)
from midwatch.tasklists.outline import ABOUT_WORK, PART_OF, Outline, Section
from midwatch.tasklists.vocabulary import done_mark, rank_of, skip_under

_LABEL_LIMIT = 60
_LEVELS = "|".join([*RANKS, "highest", "top", "major", "mid", "med", "minor", "lowest"])
_PRIORITY = re.compile(
    rf"(?<!not )\b({_LEVELS})[ -]priority\b|\bpriority\W+({_LEVELS})\b|^\W*({_LEVELS})\W*$"
    r"|^\W*p[0-4](?![\w.-])"
)
_OPTIONAL = re.compile(
    r"[\W\d]*(optional|future|nice[ -]to[ -]haves?)( (enhancements|items|tasks|features|work))?"
    r"\W*(\(.*)?|.*\bif (we have|there is|there's) time\W*|.*\bif time (permits|allows)\W*"
)
_NUMBER = re.compile(r"[*_]{0,2}(?:[Tt]ask )?(\d{1,9}(?:\.\d{1,9})+|\d{1,9}(?=[.):]))[.):]?[*_]*\s")


def read(outline: Outline, format: str = "Markdown checklist") -> TaskList:
    found, sections = TaskList(format, []), [s for s in outline.sections if s.boxes]
    contexts = outline.contexts(found, sections)
    for section in sections:
        ranked = priority_by_heading(section)
        optional = optional_by_heading(outline, section)
        shelf = _shelf(_titles(outline, section))
        for item in section.blocks:
            if isinstance(item, str):  # a line such as "Low priority:" serves as a heading
                ranked = (_priority(item) if len(item) <= _LABEL_LIMIT else "") or ranked
                continue
            rank = rank_of(ranked)
            item.rank = USUAL_RANK if rank is None else rank
            item.skip = item.skip or optional
            if shelf and not (item.skip or item.sign):
                item.sign = f"boxes, though under {quoted(shelf)}"
        _give_context(section, contexts[section.line], found)
        found.items += section.boxes
        found.format = f"{format} with priorities" if ranked else found.format
    _skip_copies(sections)
    return found


def priority_by_heading(section: Section) -> str:
    return next(filter(None, (_priority(each.title) for each in section.path)), "")


def _priority(line: str) -> str:
    found = _PRIORITY.search(line.lower())
    return found[0] if found else ""


def _skip_copies(sections: list[Section]) -> None:
    """A plan may list its items again, to track them. A tick on either counts."""
    firsts: dict[tuple[str, str], tuple[Section, Item]] = {}
    for section in sections:
        for item in section.boxes:
            number = _NUMBER.match(item.words)
            if number and "." in number[1]:
                home, first = firsts.setdefault((item.parent, item.title), (section, item))
                if home is not section:
                    first.skip = DONE if item.skip == DONE else first.skip
                    item.skip = DONE if first.skip == DONE else "listed twice"


def of_bullets(outline: Outline) -> TaskList:
    """Without boxes, only its words and its heading say that something is done."""
    for section in outline.sections:
        _join_under_numbers(section)
        titles = _titles(outline, section)
        above = titles
        for block in section.blocks:
            if isinstance(block, str):  # a line such as "Done:" serves as a heading
                above = [block, *titles] if len(block) <= _LABEL_LIMIT else titles
                continue
            shelved, mark = _skip_under(above), done_mark(block.words)
            if not block.skip:
                sign = f"under {quoted(_shelf(above))}" if shelved else UNMARKED
                block.skip, block.sign = (DONE, quoted(mark)) if mark else (shelved, sign)
    return read(outline, "Markdown bullets")


def is_label(line: str) -> bool:
    """Whether a line above bullets is known to say that they are open, done or urgent."""
    if len(line) > _LABEL_LIMIT:
        return False
    is_known = skip_under(line) is not None or _priority(line)
    return bool(is_known or done_mark(line) or ABOUT_WORK.search(line))


def skip_by_heading(outline: Outline, section: Section) -> str:
    """Why something here is no task, if it has no status of its own."""
    return _skip_under(_titles(outline, section))


def _skip_under(titles: list[str]) -> str:
    title = _shelf(titles)
    if done_mark(title) or skip_under(title) == DONE:
        return DONE
    return title and f"under the heading {title}"


def optional_by_heading(outline: Outline, section: Section) -> str:
    """Why something here is no task, even if it is open."""
    title = next((t for t in _titles(outline, section) if _OPTIONAL.fullmatch(t.lower())), "")
    return title and f"under the heading {title}"


def _join_under_numbers(section: Section) -> None:
    """Bullets below a numbered line belong to it, even if they are indented too little."""
    if not (section.boxes and section.boxes[0].is_numbered):
        return
    runs: list[list[Item]] = []
    for item in section.boxes:
        if item.is_numbered or item.parent:
            runs.append([])
        runs[-1].append(item)
    for item, *bullets in runs:
        item.details = paragraphs(item.details, *(f"- {b.words}\n{b.details}" for b in bullets))
        item.after += [key for bullet in bullets for key in bullet.after]
    section.boxes = [run[0] for run in runs]


def _shelf(titles: list[str]) -> str:
    return next((title for title in titles if done_mark(title) or skip_under(title)), "")


def _titles(outline: Outline, section: Section) -> list[str]:
    return [s.title for s in section.path if (s.level, s.title) != (1, outline.heading)]


def _give_context(section: Section, context: list[int], found: TaskList) -> None:
    """Prose between two boxes is about those below it."""
    nearest, between = context, list[str]()
    for block in section.blocks[len(section.opening) :]:
        if isinstance(block, str):
            between.append(block)
            continue
        if between:
            nearest, between = found.within(context, paragraphs(*between)), []
        block.context = nearest


def is_numbered(found: TaskList) -> bool:
    top = [item for item in found.items if not item.parent]
    numbered = sum(item.is_numbered or bool(_NUMBER.match(item.words)) for item in top)
    return len(found.items) > 1 and 2 * numbered > len(top)


def has_numbered_sections(outline: Outline) -> bool:
    numbered = [s for s in outline.sections if s.boxes and _NUMBER.match(s.title)]
    return len(numbered) > 1 and 2 * sum(len(s.boxes) for s in numbered) > len(outline.boxes)


def by_number(found: TaskList, unread: list[Item]) -> TaskList:
    """Kiro, OpenSpec and any numbered list. `2.` groups `2.1`, whether that is indented or not."""
    parents = {key: item for item in found.items for key in item.after}
    numbers: dict[str, Item] = {}
    owners: dict[str, Item] = {}  # the task that each box is, or is a step of
    tasks = []
    for item in found.items:
        number, parent = _NUMBER.match(item.words), parents.get(item.key)
        item.after = []
        if parent and not number and not owners[parent.key].skip:
            owners[item.key] = owners[parent.key]
            owners[item.key].steps.append(item)
            continue
        owners[item.key] = item
        tasks.append(item)
        if number:
            numbers[number[1]] = item
            if group := parent or numbers.get(number[1].rpartition(".")[0]):
                group.is_group = not (group.steps or _has_own_details(group))
                if not parent:
                    item.parent = group.title
                    item.details = paragraphs(f"{PART_OF}{group.title}", item.details)
    for group in (item for item in tasks if item.is_group):
        group.is_group, group.skip = False, group.skip or GROUP
    parts = filter(None, (_NUMBER.match(item.words or item.title) for item in (*tasks, *unread)))
    groups = filter(None, (numbers.get(part[1].rpartition(".")[0]) for part in parts))
    found.notices += beside_their_parts(groups)
    found.items, found.in_turn = tasks, True
    found.format = found.format.replace("Markdown", "Numbered", 1)
    return found


def _has_own_details(item: Item) -> bool:
    return any(line and not line.startswith(PART_OF) for line in item.details.splitlines()[:4])

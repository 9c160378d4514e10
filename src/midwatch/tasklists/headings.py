"""Plans in which a heading is a task, and the boxes under it are its steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from midwatch.core.text import some
from midwatch.tasklists.account import quoted
from midwatch.tasklists.checklist import optional_by_heading, skip_by_heading
from midwatch.tasklists.items import DONE, UNMARKED, Item, TaskList, key_of
from midwatch.tasklists.outline import Outline, Section
from midwatch.tasklists.records import NOTHING, Record, record
from midwatch.tasklists.references import link
from midwatch.tasklists.vocabulary import Field, done_mark, name_of, skip_for

Names = Mapping[int, str]  # what each task is called without its number, by its heading's line

_LABEL = re.compile(
    r"\W{0,6}(?:[xX]\] )?(?:\d[\d.]* )?"
    r"(?P<id>(?P<kind>(?i:task|iteration|(?:user )?story|ticket|step|phase|milestone)|任务)"
    r"[ -]?#?(?:[A-Z]{1,6}-?)?\d[\w.-]*+"
    r"|(?P<code>[A-Z]{1,10}(?:-[A-Z]{1,10})?-|US(?:-[A-Z]{1,4})?|T)\d[\w.-]*+)"
    r"\s*:?\s*(?P<name>.*)"
)
# From the likeliest to be the unit of work. Any other code, such as APP-12, is in the gap.
_KINDS = ("task", "iteration", "任务", "t", "us", "story", "user story", "ticket", "", "step")
_STAGES = ("phase", "milestone")  # their boxes are as likely to be whole tasks
_NOT_WORK = ("fr", "nfr", "ac", "req", "adr", "rfc", "tc", "utf", "iso", "sha")
_CRITERIA = re.compile(r"^\W{0,12}acceptance criteria\b", re.IGNORECASE | re.MULTILINE)
STATUS = re.compile(r"(?:^|[|·])\W{0,6}status\b[*_ ]*:[*_ ]*([^|·\n]+)", re.I | re.MULTILINE)
_DEPENDS = re.compile(  # up to any remark about it
    r"^\W{0,6}(?:depends on|blocked by)[*_ ]{0,3}:[*_ ]{0,3}"
    r"(.{0,500}?)(?:[(;]|\. | [-\u2013—] |\.?$)",
    re.IGNORECASE | re.MULTILINE,
)


def certain(outline: Outline) -> Names:
    """The headings that say that they are tasks, by their label or by having criteria."""
    boxes = len(outline.boxes)
    for place, names in _labelled(outline):
        held = _boxes_under(outline, names)
        if place < _KINDS.index(""):
            if held or len(names) > 1 or not boxes:
                return names
        elif place < len(_KINDS) and len(names) > 1 and (2 * held > boxes or not boxes):
            return names
    owners = [
        s.above if _CRITERIA.match(s.title) else s for s in outline.sections if _has_criteria(s)
    ]
    names = {s.line: s.title for s in owners if s and s.level}
    if len(names) == 1:  # a file about one task
        has_others = any(s.boxes and not _has_criteria(s) for s in outline.sections)
        return {} if has_others else names
    return names if 2 * _boxes_under(outline, names) > boxes else {}


def has_label(text: str) -> bool:
    return bool(_LABEL.match(text))


def _has_criteria(section: Section) -> bool:
    return bool(section.boxes and _CRITERIA.search("\n".join([section.title, *section.prose])))


def stages(outline: Outline) -> Names:
    return next((n for place, n in _labelled(outline) if place == len(_KINDS) and len(n) > 1), {})


def likeliest(outline: Outline) -> Names:
    """When the operator says that headings are the tasks."""
    if names := certain(outline) or stages(outline):
        return names
    headed = [s for s in outline.sections if s.level and not s.is_background]
    levels = Counter(s.level for s in headed)
    level = min((level for level in levels if levels[level] > 1), default=max(levels, default=0))
    chosen = [s for s in headed if s.boxes] or [s for s in headed if s.level == level]
    return {s.line: s.title for s in chosen}


def _labelled(outline: Outline) -> list[tuple[int, Names]]:
    kinds = defaultdict[str, dict[int, str]](dict)
    for section in outline.sections:
        if found := _LABEL.match(section.title):
            kind = name_of(found["kind"] or found["code"])
            kinds[kind][section.line] = found["name"] or section.title
    places = defaultdict[int, dict[int, str]](dict)
    for kind, names in kinds.items():
        if kind in _STAGES:
            places[len(_KINDS)] |= names
        elif kind not in _NOT_WORK:
            known = "task" if kind == "iteration" else kind.partition(" ")[0]
            places[_KINDS.index(kind if kind == "user story" else _or_gap(known))] |= names
    return sorted(places.items())


def _or_gap(kind: str) -> str:
    return kind if kind in _KINDS else ""


def _boxes_under(outline: Outline, names: Names) -> int:
    return sum(len(s.boxes) for s in outline.sections if any(up.line in names for up in s.path))


def read(outline: Outline, names: Names, summary: list[Record]) -> TaskList:
    """`summary` has the rows of a table that may give each heading its status, as a box may."""
    found = TaskList("Markdown headings", [], in_turn=True)
    tasks, outside = gather(outline, names, found)
    statuses = {name_of(row.text(Field.ID, Field.ROW)): row.text(Field.STATUS) for row in summary}
    ticked = (_LABEL.match(box.title) for box in outside if box.skip == DONE)
    statuses |= {name_of(label["id"]): DONE for label in ticked if label}
    aboves = {section.line: section.above for section in outline.sections}
    for task in (task for task in tasks if not task.skip):
        label, said = _LABEL.match(task.title), STATUS.search(task.details[:1_000])
        id = name_of(label["id"]) if label else task.title
        status = said[1] if said else statuses.get(id, statuses.get(id.partition(" ")[2], ""))
        mark = done_mark(task.title)
        skip = DONE if mark else skip_for(status) or ""
        task.sign = quoted(mark or status) if mark or status else "" if task.steps else UNMARKED
        if not (mark or status) and (above := aboves[task.line or 0]):
            skip = skip_by_heading(outline, above) or optional_by_heading(outline, above)
            task.sign = "the heading above" if skip else task.sign
        task.skip = "marked as done, but has open boxes" if skip == DONE and task.steps else skip
    for section in outline.sections:
        if name_of(section.title) == "validation commands":
            found.format = "ralphex plan"
            for text in section.prose:
                is_fenced = text.startswith("```")
                commands = text.splitlines()[1:-1] if is_fenced else re.findall("`([^`]+)`", text)
                found.commands += filter(str.strip, commands)
    found.items = tasks
    _link(found)
    found.items += outside
    return found


def _link(found: TaskList) -> None:
    """By their "Depends on:" lines. These replace the order only if each task has a clear one."""
    labels = (_LABEL.match(task.title) for task in found.items)
    ids = [label["id"].rstrip(".-") if label else "" for label in labels]
    lines = [_DEPENDS.search(task.details) for task in found.items]
    if not any(lines) or len(set(ids)) < len(ids):
        return
    named = (line[1] if line else "" for line in lines)
    stated = ("" if name_of(text).partition(" ")[0] in NOTHING else text for text in named)
    rows = [record([("id", id), ("after", text)]) for id, text in zip(ids, stated, strict=True)]
    if absent := link(found, rows):
        others = some([f"{quoted(other)} in {quoted(task.title)}" for task, other in absent])
        found.notices.append(f"Not taken as a dependency, since no heading has it: {others}.")
    for task, line in zip(found.items, lines, strict=True):
        task.obeyed = line[0] if line else ""
    found.in_turn = bool(absent) or not all(lines)


def gather(outline: Outline, names: Names, found: TaskList) -> tuple[list[Item], list[Item]]:
    """The tasks, and the boxes outside them."""
    tasks: dict[int, Item] = {}
    prose: dict[int, list[str]] = {}
    begun, outside, seen = list[Section](), list[Item](), Counter[str]()
    for section in outline.sections:
        line = next((s.line for s in section.path if s.level and s.line in tasks), None)
        if line is not None:
            prose[line] += [f"{section.title}:", *_in_order(section)] if section.prose else []
        elif section.level and (name := names.get(section.line)):
            line, key = section.line, f"stage {key_of(name, seen)}"
            tasks[line] = Item(key, section.title, line=line, words=name)
            prose[line] = _in_order(section)
            begun.append(section)
        else:
            outside += section.boxes
            continue
        tasks[line].steps += section.boxes
    contexts = outline.contexts(found, begun, are_tasks=True)
    for line, task in tasks.items():
        task.details, task.context = "\n\n".join(prose[line]), contexts[line]
        if task.steps and all(step.skip for step in task.steps):
            task.skip = DONE
    for box in outside:
        box.skip, box.after = box.skip or "outside the plan's tasks", []
    return list(tasks.values()), outside


def _in_order(section: Section) -> list[str]:
    """Its prose. The steps are listed apart, so text that follows an open one says which."""
    texts, step = [], None
    for block in section.blocks:
        if isinstance(block, str):
            texts += [f"Below the step: {step.title}", block] if step else [block]
        step = block if isinstance(block, Item) and not block.skip else None
    return texts

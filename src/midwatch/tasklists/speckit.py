"""spec-kit's `tasks.md`. A phase is one task: its lines are tiny, and some must fail at first."""

import re
from collections.abc import Iterator
from itertools import pairwise

from midwatch.tasklists import headings
from midwatch.tasklists.items import Fault, Item, TaskList
from midwatch.tasklists.outline import Outline, Section

_NUMBERED = re.compile(r"\W{0,3}(T\d{3,}[a-z]?)\b\W{0,3}?\s(?:\[\w+\]\s*)*", re.IGNORECASE)
_PHASE = re.compile(r"\W*phase\s+[\w.]+\W*(.*)", re.IGNORECASE)
_DEPENDS = re.compile(r"\(depends on:? ([^()]*)\)", re.IGNORECASE)
_STEP = re.compile(r"\bT\d{3,}[a-z]?\b", re.IGNORECASE)
_STORY = re.compile(r"\b(?:US|User Story )(\d+)\b", re.IGNORECASE)
_NEEDS = re.compile(r"(?<!not )\b(?:requires|depends on)\b", re.IGNORECASE)


def fits(outline: Outline) -> bool:
    in_phases = [s for s in outline.sections if any(_PHASE.match(up.title) for up in s.path)]
    boxes = [box for section in in_phases for box in section.boxes]
    return 2 * sum(bool(_NUMBERED.match(box.words)) for box in boxes) > len(boxes)


def read(outline: Outline) -> TaskList:
    found = TaskList("spec-kit", [])
    phases, outside = headings.gather(outline, {s.line: _name(s) for s in outline.sections}, found)
    for phase in (phase for phase in phases if not phase.steps):
        phase.skip = "has no steps"
    _keep_order([phase for phase in phases if not phase.skip], outline)
    owners: dict[str, tuple[Item, Item]] = {}
    for phase in phases:
        for step in phase.steps:
            if numbered := _NUMBERED.match(step.words):
                owners[numbered[1].upper()] = phase, step
                step.words = step.words[numbered.end() :]  # inserting a line renumbers the rest
    for phase in phases:
        for step in (step for step in phase.steps if not step.skip):
            for id in _STEP.findall(" ".join(_DEPENDS.findall(step.words))):
                if id.upper() not in owners:
                    cause = f"{step.title.split()[0]} depends on {id}, which is not in the list"
                    raise Fault(f"{cause}. Add it, or drop the dependency.", step.line)
                owner, needed = owners[id.upper()]
                phase.after += [owner.key] if owner is not phase and not needed.skip else []
    found.items = [*phases, *outside]
    return found


def _name(section: Section) -> str:
    if phase := _PHASE.match(section.title):
        return phase[1] or section.title
    return section.title if any(_NUMBERED.match(box.words) for box in section.boxes) else ""


def _keep_order(phases: list[Item], outline: Outline) -> None:
    """Stories may run side by side. Any other phase stands between those before and after it."""
    stories: dict[str, Item] = {}
    barrier: list[str] = []
    since: list[str] = []
    for phase in phases:
        if story := _STORY.search(phase.title):
            stories[story[1]] = phase
            phase.after += barrier
            since.append(phase.key)
        else:
            phase.after += since or barrier
            barrier, since = [phase.key], []
    for needed, waiting in _between_stories(outline):
        first, then = stories.get(needed), stories.get(waiting)
        if first and then and (first.line or 0) < (then.line or 0):
            then.after.append(first.key)


def _between_stories(outline: Outline) -> Iterator[tuple[str, str]]:
    """What the prose says plainly: "US3 requires US1", or an arrow in a diagram."""
    about = (s for s in outline.sections if any("dependenc" in up.title.lower() for up in s.path))
    for line in (line for s in about for text in s.prose for line in text.splitlines()):
        for tail, head in pairwise(_STORY.search(part) for part in line.split("-->")):
            if tail and head:
                yield tail[1], head[1]
        subject, *rest = _NEEDS.split(line, maxsplit=1)
        if rest and (waiting := _STORY.search(subject)):
            yield from ((needed, waiting[1]) for needed in _STORY.findall(rest[0]))

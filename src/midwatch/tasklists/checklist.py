"""Markdown checklists, `fix_plan.md` among them: each open box is a task."""

import re

from midwatch.tasklists.items import RANKS, USUAL_RANK, TaskList
from midwatch.tasklists.outline import Outline

_LEVELS = "|".join(RANKS)
_PRIORITY = re.compile(rf"\b({_LEVELS})[ -]priority\b|\bpriority\W+({_LEVELS})\b")
_OPTIONAL = re.compile(r"\W*(optional|future( enhancements)?|nice[ -]to[ -]haves?)\W*(\(.*)?")


def read(outline: Outline) -> TaskList:
    found = TaskList("Markdown checklist", [])
    for section in (section for section in outline.sections if section.boxes):
        ranked = next(filter(None, (_PRIORITY.search(s.title.lower()) for s in section.path)), None)
        below_title = [s.title for s in section.path if (s.level, s.title) != (1, outline.heading)]
        optional = next((title for title in below_title if _OPTIONAL.fullmatch(title.lower())), "")
        for item in section.boxes:
            item.rank = RANKS[ranked[1] or ranked[2]] if ranked else USUAL_RANK
            item.skip = item.skip or (optional and f"under the heading {optional}")
        found.items += section.boxes
        found.format = "Markdown checklist with priorities" if ranked else found.format
    return found

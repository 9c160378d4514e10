"""ralphex plans: `### Task N: title` is a task, and each follows the one before."""

import re

from midwatch.core.text import clip
from midwatch.tasklists import stages
from midwatch.tasklists.items import BACKGROUND_LIMIT, TaskList, chain, labelled, paragraphs
from midwatch.tasklists.outline import Outline, Section

_TASK = re.compile(r"(?:task|iteration)\s+\d[\w.]*\s*:\s*(.*)", re.IGNORECASE)


def fits(outline: Outline) -> bool:
    return any(s.boxes and any(map(_name, s.path)) for s in outline.sections)


def read(outline: Outline) -> TaskList:
    tasks, outside = stages.gather(outline, _name)
    chain(tasks)
    about, commands = list[str](), list[str]()
    for section in outline.sections:
        title = section.title.lower().rstrip(":")
        if title == "validation commands":
            for text in section.prose:
                is_fenced = text.endswith("\n")
                commands += text.splitlines() if is_fenced else re.findall("`([^`]+)`", text)
        elif title in ("overview", "context"):
            about += section.prose
    background = labelled("About the whole plan", clip("\n".join(about), BACKGROUND_LIMIT))
    for task in tasks:
        task.details = paragraphs(task.details, background)
    return TaskList("ralphex plan", [*tasks, *outside], commands=[c for c in commands if c.strip()])


def _name(section: Section) -> str:
    found = _TASK.match(section.title)
    return (found[1] or section.title) if found else ""

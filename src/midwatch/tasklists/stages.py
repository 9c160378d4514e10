"""Markdown plans in which a heading is a task and the boxes under it are its steps."""

from collections import Counter
from collections.abc import Callable

from midwatch.tasklists.items import DONE, Item
from midwatch.tasklists.outline import Outline, Section, key_of


def gather(outline: Outline, name_of: Callable[[Section], str]) -> tuple[list[Item], list[Item]]:
    """The stages, and the boxes outside them. `name_of` is empty for a section that begins none."""
    stages: dict[int, Item] = {}
    prose: dict[int, list[str]] = {}
    outside: list[Item] = []
    seen: Counter[str] = Counter()
    for section in outline.sections:
        line = next((s.line for s in section.path if s.level and s.line in stages), None)
        if line is not None:
            prose[line] += [f"{section.title}:", *section.prose] if section.prose else []
        elif section.level and (name := name_of(section)):
            line, key = section.line, f"stage {key_of(name, seen)}"
            stages[line] = Item(key, section.title, line=line, words=name)
            prose[line] = list(section.prose)
        else:
            outside += section.boxes
            continue
        stages[line].steps += section.boxes
    for line, stage in stages.items():
        stage.details = "\n\n".join(prose[line])
        if all(step.skip for step in stage.steps):
            stage.skip = DONE if stage.steps else "has no steps"
    for box in outside:
        box.skip = box.skip or "outside the plan's tasks"
    return list(stages.values()), outside

"""Ralph's `prd.json`, and ralph-tui's dialect of it."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from midwatch.core.text import clip
from midwatch.tasklists.documents import Id, id_of, record, records
from midwatch.tasklists.items import (
    BACKGROUND_LIMIT,
    DONE,
    Item,
    TaskList,
    chain,
    labelled,
    paragraphs,
)

_LAST = 1e18  # as a bound it also refuses NaN, which would shuffle the order


class _Feature(Struct, rename="camel"):
    project: str = ""
    name: str = ""
    branch_name: str = ""
    description: str = ""


class _Story(Struct, rename="camel"):
    id: Id
    title: str
    description: str = ""
    acceptance_criteria: list[str] | str = ""
    priority: Annotated[float, Meta(le=_LAST)] = _LAST
    passes: bool = False
    notes: str = ""
    depends_on: list[Id] | None = None


def read(document: dict[str, Any]) -> TaskList:
    feature = record(document, _Feature, "the feature")
    stories = records(document["userStories"], _Story, "story")
    # The file is overwritten for each feature, and its ids begin again.
    prefix = f"ralph {id_of(feature.branch_name or feature.name or feature.project)}: "
    background = labelled("About the whole feature", clip(feature.description, BACKGROUND_LIMIT))
    items = [
        Item(
            prefix + id_of(story.id),
            story.title,
            paragraphs(
                story.description,
                labelled("Acceptance criteria", story.acceptance_criteria),
                labelled("Notes", story.notes),
                background,
            ),
            id=id_of(story.id),
            skip=DONE if story.passes else "",
            rank=story.priority,
            after=[prefix + id_of(id) for id in story.depends_on or []],
        )
        for story in stories
    ]
    if all(story.depends_on is None for story in stories):
        chain(sorted(items, key=lambda item: item.rank))
    return TaskList("Ralph prd.json", items, feature.project or feature.name)

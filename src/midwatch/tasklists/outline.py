"""Markdown as headings, the prose under each, and its boxes."""

import hashlib
import re
from collections import Counter
from itertools import islice

from msgspec import Struct

from midwatch.core.text import one_line, plain
from midwatch.tasklists.items import (
    DEPTH_LIMIT,
    DONE,
    TASK_LIMIT,
    TITLE_LIMIT,
    Item,
    limit_count,
    too_deep,
)

PART_OF = "This is part of: "
_BOX = re.compile(r"\[(\s?|[xX])\]\s+(\S.*)", re.DOTALL)
_OTHER_BOX = re.compile(r"(\[[^\w\s]\])\s+(\S.*)", re.DOTALL)
_ANY_BOX = re.compile(r"^(?:[^\S\n]|>)*+(?:[-*+]|\d++[.)])[^\S\n]++\[\s?[xX]?\]", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ #].*\n)*+)++---\n")


class Section(Struct):
    """From a heading to the next one of any level."""

    title: str
    level: int
    line: int
    above: "Section | None" = None
    prose: list[str] = []
    boxes: list[Item] = []

    @property
    def path(self) -> "list[Section]":
        """Itself and the sections that it is in, innermost first."""
        return [self, *self.above.path] if self.above else [self]


class Outline(Struct):
    heading: str
    sections: list[Section]
    unread: list[Item]  # with a mark such as [-], which means different things to different people


def has_boxes(text: str) -> bool:
    found = sum(1 for _ in islice(_ANY_BOX.finditer(text), TASK_LIMIT + 1))
    limit_count(found)
    return found > 0


def key_of(words: str, seen: Counter[str], parent: str | None = None) -> str:
    """The same however a line is moved or ticked. Stored goals depend on how it is made."""
    name = hashlib.sha256(f"{parent} {' '.join(words.split()).casefold()}".encode()).hexdigest()
    seen[name] += 1
    return f"{name[:20]}-{seen[name]}"


def read(text: str) -> Outline:
    from markdown_it import MarkdownIt

    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), plain(text))
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * DEPTH_LIMIT + 10})
    tokens = parser.disable(["inline", "code"]).parse(text)
    outline = Outline("", [Section("", 0, 1)], [])
    enclosing: list[Item | None] = []  # one for each open list item; None without a box
    under: dict[str, list[str]] = {}
    seen: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        if token.level > 2 * DEPTH_LIMIT + 1:
            raise too_deep(line or None)
        if token.type == "list_item_open":
            enclosing.append(None)
        elif token.type == "list_item_close":
            enclosing.pop()
        elif token.type in ("inline", "fence"):
            section, content = outline.sections[-1], token.content
            parent = next(filter(None, reversed(enclosing)), None)
            begins_item = token.type == "inline" and tokens[index - 2].type == "list_item_open"
            if begins_item and (box := _BOX.fullmatch(content)):
                enclosing[-1] = item = _item(box, line, parent, seen)
                section.boxes.append(item)
                under[item.key] = [item.details]
                continue
            if begins_item and (box := _OTHER_BOX.fullmatch(content)):
                why = f"marked {box[1]}, neither open nor ticked"
                outline.unread.append(Item(f"line {line}", box[2], line=line, skip=why))
            if parent:
                under[parent.key].append(content)
            elif token.type == "inline" and tokens[index - 1].type == "heading_open":
                _begin_section(outline, one_line(content, 500), int(tokens[index - 1].tag[1]), line)
            else:
                section.prose.append(f"- {content}" if begins_item else content)
    for item in (item for section in outline.sections for item in section.boxes):
        item.details = "\n".join(under[item.key]).strip()
    return outline


def _begin_section(outline: Outline, title: str, level: int, line: int) -> None:
    above = next((s for s in outline.sections[-1].path if s.level < level), None)
    outline.sections.append(Section(title, level, line, above))
    if level == 1 and not outline.heading:
        outline.heading = one_line(title)


def _item(box: re.Match[str], line: int, parent: Item | None, seen: Counter[str]) -> Item:
    words = " ".join(box[2].split())
    title = one_line(words, TITLE_LIMIT)
    details = [words if title != words else "", f"{PART_OF}{parent.title}" if parent else ""]
    item = Item(
        key_of(words, seen, parent.key if parent else None),
        title,
        "\n".join(details).strip(),
        line=line,
        words=box[2],
        parent=parent.title if parent else "",
        skip=DONE if box[1].lower() == "x" else "",
    )
    if parent:
        parent.after.append(item.key)
    return item

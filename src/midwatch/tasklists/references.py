"""The dependencies and parents that records name, by id, title, link or range."""

import re
from collections import defaultdict
from collections.abc import Iterator
from string import digits

from midwatch.tasklists.documents import id_of
from midwatch.tasklists.items import (
    DEPENDENCY_LIMIT,
    Item,
    TaskList,
    beside_their_parts,
    too_many_dependencies,
)
from midwatch.tasklists.records import NOTHING, Record, record, text_of
from midwatch.tasklists.vocabulary import Field, name_of

_RANGE = re.compile(r"(?<=\d) ?(?:[-\u2013—~…]|\.{2,3}|to\b|through\b) ?(?=[A-Za-z#-]{0,12}\d)")
_LINK = re.compile(r"\[([^\[\]]{1,100})\]\([^()]{0,500}\)")


def references(row: Record, field: Field) -> Iterator[str]:
    for _, value in row.fields.get(field, []):
        for each in value if isinstance(value, list) else [value]:
            text = record(each.items()).text(Field.ID) if isinstance(each, dict) else text_of(each)
            if name_of(text) not in NOTHING:
                yield text


def unlinked(text: str) -> str:
    return _LINK.sub(r"\1", text)


def _spelt(reference: str) -> str:
    """`TASK-007`, `Task 7` and `#7` are one."""
    bare = re.sub(r"^(task[- ]?|#)(?=\d)", "", unlinked(reference).strip("*`[]() ").casefold())
    return re.sub(r"(?<![\d.])0+(?=\d)", "", bare)


class _Index:
    """Items by all that another record may call them: the nearest, then an id, then a title."""

    def __init__(self, items: list[Item], rows: list[Record]) -> None:
        self._listed, self._places = items, {item.key: n for n, item in enumerate(items)}
        self._room = DEPENDENCY_LIMIT
        self._items: dict[tuple[int | None, str], Item] = {}
        for fields in ((Field.ID, Field.ROW), (Field.TITLE, Field.NAME)):
            for item, row in zip(items, rows, strict=True):
                for text in (text for field in fields for text in row.texts(field)):
                    for part in (row.part, None):
                        self._items.setdefault((part, text), item)
                        self._items.setdefault((part, f" {_spelt(text)}"), item)

    def named(self, row: Record, field: Field) -> Iterator[Item | str]:
        """The reference itself stands for an item that the list does not have."""
        for text in map(unlinked, references(row, field)):
            if whole := self._find(row, text):
                yield whole
                continue
            for piece in filter(None, map(str.strip, re.split(r"[,;|/\n]| and ", text))):
                found = self._find(row, piece)
                words = filter(None, (self._find(row, word) for word in piece.split()))
                yield from [found] if found else self._range(row, piece) or [*words] or (piece,)

    def _range(self, row: Record, text: str) -> list[Item]:
        """`T1-T4` or `P6-01..17`: those two, and all that is listed between them."""
        for mark in _RANGE.finditer(text[:100]):
            start, end = text[: mark.start()], text[mark.end() :]
            first = self._find(row, start)
            last = self._find(row, start.rstrip(digits) + end) or self._find(row, end)
            if first and last:
                span = self._listed[self._places[first.key] : self._places[last.key] + 1]
                self._room -= len(span)
                if self._room < 0:
                    raise too_many_dependencies()
                return span
        return []

    def _find(self, row: Record, text: str) -> Item | None:
        keys = ((part, name) for name in (text, f" {_spelt(text)}") for part in (row.part, None))
        return next((self._items[key] for key in keys if key in self._items), None)


def link(found: TaskList, rows: list[Record]) -> list[tuple[Item, str]]:
    """Gives the dependencies that the list does not have."""
    absent, children = _follow(found.items, rows)
    for parent in found.items:
        if own := children.get(parent.key):
            parent.is_group |= name_of(parent.title).startswith("epic ")
            # A parent comes after its children, unless they say that they build on it.
            if not any(parent.key in child.after for child in own):
                _after_children(parent, own)
        elif parent.is_group:
            parent.skip = parent.skip or "an epic that no task names as its parent"
    found.notices += beside_their_parts(item for item in found.items if item.key in children)
    return absent


def _follow(
    items: list[Item], rows: list[Record]
) -> tuple[list[tuple[Item, str]], dict[str, list[Item]]]:
    """Fills in `after`. Gives the references that lead nowhere, and each parent's children."""
    if not any(f in row.fields for row in rows for f in (Field.AFTER, Field.BEFORE, Field.PARENT)):
        return [], {}
    index, absent = _Index(items, rows), []
    children = defaultdict[str, list[Item]](list)
    for item, row in zip(items, rows, strict=True):
        for other in index.named(row, Field.AFTER):
            if isinstance(other, Item):
                item.after.append(other.key)
            elif not item.skip:
                absent.append((item, id_of(other)))
        for other in index.named(row, Field.BEFORE):
            if isinstance(other, Item):
                other.after.append(item.key)
        for other in index.named(row, Field.PARENT):
            if isinstance(other, Item) and other is not item:
                children[other.key].append(item)
    return absent, children


def _after_children(parent: Item, children: list[Item]) -> None:
    """What holds the parent back holds them back, but one that is shelved does not shelve it."""
    keys = {child.key for child in children}
    before = [] if parent.skip else [key for key in parent.after if key not in keys]
    if len(before) * len(children) > DEPENDENCY_LIMIT:
        raise too_many_dependencies()
    for child in children:
        child.after += before
    parent.after += [child.key for child in children if not child.skip]

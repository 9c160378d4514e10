"""Markdown checklists: `- [ ] text` is a task, and `- [x] text` is done already."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from midwatch.core.text import one_line, plain
from midwatch.errors import InputError

SIZE_LIMIT = 50_000_000
TASK_LIMIT = 20_000
DEPTH_LIMIT = 20

_BOX = re.compile(r"\[(\s?|[xX])\]\s+(\S.*)", re.DOTALL)
_ANY_BOX = re.compile(r"^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[[ xX]?\]", re.MULTILINE)


@dataclass
class Item:
    key: str  # the same however the line is moved or ticked
    title: str
    details: str
    done: bool
    after: list[str] = field(default_factory=list)  # the keys of the items nested in it


@dataclass
class TaskList:
    heading: str
    items: list[Item]


def read(text: str, name: str) -> TaskList:
    if sum(1 for _ in _ANY_BOX.finditer(text)) > TASK_LIMIT:
        raise InputError(f"{name} has more than {TASK_LIMIT:,} items. Split it.")
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * DEPTH_LIMIT + 10})
    tokens = parser.disable(["inline", "code"]).parse(plain(text).replace("\xa0", " "))
    found = TaskList("", [])
    enclosing: list[Item | None] = []  # one for each open list item; None without a box
    seen: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        if token.level > 2 * DEPTH_LIMIT + 1:
            line = token.map[0] + 1 if token.map else "?"
            raise InputError(f"{name}, line {line}: nested over {DEPTH_LIMIT} deep. Flatten it.")
        parent = next(filter(None, reversed(enclosing)), None)
        if token.type == "list_item_open":
            enclosing.append(None)
        elif token.type == "list_item_close":
            enclosing.pop()
        elif token.type == "inline" and (box := _box(tokens, index)):
            found.items.append(_item(box, parent, seen))
            enclosing[-1] = found.items[-1]
        elif token.type in ("inline", "fence") and parent:
            parent.details = f"{parent.details}\n{token.content}".strip()
        elif token.type == "inline" and tokens[index - 1].tag == "h1":
            found.heading = found.heading or one_line(token.content)
    return found


def _box(tokens: list[Token], index: int) -> re.Match[str] | None:
    begins_item = index >= 2 and tokens[index - 2].type == "list_item_open"
    return _BOX.fullmatch(tokens[index].content) if begins_item else None


def _item(box: re.Match[str], parent: Item | None, seen: Counter[str]) -> Item:
    words = " ".join(box[2].split())
    title = one_line(words, 200)
    name = hashlib.sha256(f"{parent and parent.key} {words.casefold()}".encode()).hexdigest()[:20]
    seen[name] += 1
    details = [
        words if title != words else "",
        f"This is part of: {parent.title}" if parent else "",
    ]
    item = Item(f"{name}-{seen[name]}", title, "\n".join(details).strip(), box[1].lower() == "x")
    if parent:
        parent.after.append(item.key)
    return item

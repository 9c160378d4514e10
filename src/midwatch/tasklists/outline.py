"""Markdown as headings, the prose under each, and its boxes."""

import re
from bisect import bisect
from collections import Counter
from itertools import islice, takewhile
from textwrap import indent
from typing import TYPE_CHECKING

from msgspec import Struct

from midwatch.core.text import fenced, one_line, plain
from midwatch.tasklists.items import (
    DEPTH_LIMIT,
    DONE,
    TASK_LIMIT,
    TITLE_LIMIT,
    Item,
    TaskList,
    key_of,
    limit_count,
    paragraphs,
    too_deep,
)

if TYPE_CHECKING:
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

PART_OF = "This is part of: "
MARKED = "marked"  # and the mark, as a reason to skip
_OPTIONAL = "optional"
_BOX = re.compile(r"\[(\s?|[xX])\]\s+(\S.*)", re.DOTALL)
_OTHER_BOX = re.compile(r"(\[[^\w\s]\])\s+(\S.*)", re.DOTALL)
_OPTIONAL_BOX = re.compile(r"\[([ xX]?)\]\\?\*\s+(\S.*)", re.DOTALL)
_LOOSE_BOX = re.compile(
    r"^([ \t]*+)(?:[-*+]?\[(?: \]|([xX])\](?= ))(?![(\[:])|(?:[-*+] )?(?:☐|([☑☒]))) *+(?=\S)",
    re.MULTILINE,
)
_LOOSE_BULLET = re.compile(
    r"^([ \t]*+)(?=(?:DONE|FIXED|TODO|WIP) ?[-:]|(?i:\[(?:done|fixed|todo)\] )|[✅✔✓]"
    r"|^\[[\w ]{2,30}\] )",
    re.MULTILINE,
)
_KIRO = re.compile(r"^[ \t]++- _Requirements: \d", re.MULTILINE)
_KIRO_BEGUN = re.compile(r"^([ \t]*+- )\[[-~]\](?=\*? \d)", re.MULTILINE)  # elsewhere, also dropped
_INDENTED_BULLET = re.compile(r"[ \t]++[-*+] ")
ABOUT_WORK = re.compile(
    r"\b(to[ -]?dos?|tasks?|backlog|next steps|roadmap|bugs|action items|priority)\b", re.IGNORECASE
)
_BACKGROUND = re.compile(
    r"[\W\d]*+(notes?|.*\b(guidelines|conventions)|(house |ground )?rules|constraints|context"
    r"|background|how to use|description|about|notes? (for|on|about) .*"
    r"|overview|introduction|summary|(non-)?goals|out of scope|references|resources|links|legend"
    r"|(table of )?contents|installation|usage|licen[cs]e|contributing|architecture|tech stack"
    r"|(non-)?(functional )?requirements|success (metrics|criteria)|risks|open questions"
    r"|done when|definition of done)\W*",
    re.IGNORECASE,
)
PLACEHOLDER = re.compile(r"[\W_]*+((none|nothing|empty|n/a|tbd)( yet| so far)?[\W_]*)?", re.I)
_ANY_BOX = re.compile(r"^(?:[^\S\n]|>)*+(?:[-*+]|\d++[.)])[^\S\n]++\[\s?[xX]?\]", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A\s*+--- *+\n(?:[\w-]+:.*\n(?:(?:[ #]|- (?!\[)).*\n)*+)++--- *+\n")


class Section(Struct):
    """From a heading to the next one of any level."""

    title: str
    level: int
    line: int
    above: "Section | None" = None
    blocks: list[str | Item] = []  # its prose and its boxes, as they come
    boxes: list[Item] = []
    html: list[str] = []  # never read, only counted

    @property
    def prose(self) -> list[str]:
        return [block for block in self.blocks if isinstance(block, str)]

    @property
    def opening(self) -> list[str]:
        """The prose above its first box."""
        return [str(text) for text in takewhile(lambda block: isinstance(block, str), self.blocks)]

    @property
    def introduction(self) -> str:
        return paragraphs(f"{'#' * self.level} {self.title}", *self.opening)

    @property
    def is_background(self) -> bool:
        """Whether a heading says that what is listed here is not work. The nearest decides."""
        for section in self.path:
            if _BACKGROUND.fullmatch(section.title):
                return True
            if ABOUT_WORK.search(section.title):
                break
        return False

    @property
    def path(self) -> "list[Section]":
        """Itself and the sections that it is in, innermost first."""
        return [self, *self.above.path] if self.above else [self]


class Outline(Struct):
    heading: str
    sections: list[Section]
    unread: list[Item]  # with a mark such as [-], which means different things to different people
    joined: list[str] = []  # lines that continue an item, though they are not indented under it
    inner: int = 0  # bullets that are only details of an item

    @property
    def boxes(self) -> list[Item]:
        return [box for section in self.sections for box in section.boxes]

    def contexts(
        self, found: TaskList, sections: list[Section], *, are_tasks: bool = False
    ) -> dict[int, list[int]]:
        """For each of these by its line: the preamble, and the headings and prose that it is under.

        The preamble is the title and all above the first of them that introduces no part of it.
        """
        if not sections:
            return {}
        first = sections[0]
        parts = {s.line for s in first.path if s.level and (s.level, s.title) != (1, self.heading)}
        parts |= {first.line} if are_tasks else set()
        above = [s for s in self.sections if s.line <= first.line and s.line not in parts]
        preamble = found.within([], paragraphs(*(section.introduction for section in above)))
        made = {section.line: preamble for section in above}

        def of(section: Section | None) -> list[int]:
            if section and section.line not in made:
                made[section.line] = found.within(of(section.above), section.introduction)
            return made[section.line] if section else preamble

        return {section.line: of(section.above if are_tasks else section) for section in sections}


def has_boxes(text: str) -> bool:
    found = sum(1 for _ in islice(_ANY_BOX.finditer(text), TASK_LIMIT + 1))
    limit_count(found)
    return found > 0


def read(text: str, *, bullets: bool = False) -> Outline:
    """With `bullets`, an outermost bullet counts as an open box."""
    has_boxes(text)  # too many are refused before they are parsed
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), plain(text))
    tokens, lines = _tokens(text := _with_usual_marks(text)), text.split("\n")
    outline = Outline("", [Section("", 0, 0)], [])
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
        elif token.type == "html_block" and not token.content.lstrip().startswith("<!--"):
            outline.sections[-1].html.append(token.content)
        elif token.type in ("inline", "fence"):
            section, content = outline.sections[-1], token.content
            owner = next(filter(None, reversed(enclosing)), None)
            begins_item = token.type == "inline" and tokens[index - 2].type == "list_item_open"
            number = tokens[index - 2].info if begins_item else ""
            if begins_item and (unread := _unread(content, line)):
                enclosing[-1] = unread
                outline.unread.append(unread)
                outline.joined += _unindented(token, lines)
                continue
            box = _BOX.fullmatch(content) if begins_item else None
            is_bullet = bullets and begins_item and len(enclosing) == 1
            if box or (is_bullet and not (section.is_background or PLACEHOLDER.fullmatch(content))):
                parent = next((i for i in reversed(enclosing) if i and i.key in under), None)
                enclosing[-1] = item = _item(box[2] if box else content, line, parent, seen)
                item.is_numbered = bool(number)
                is_optional = owner and owner.skip == _OPTIONAL
                item.skip = DONE if box and box[1].strip() else _OPTIONAL if is_optional else ""
                section.boxes.append(item)
                section.blocks.append(item)
                under[item.key] = [item.details]
                outline.joined += _unindented(token, lines)
                limit_count(len(under))
            elif owner:
                outline.inner += begins_item and not owner.skip
                outline.joined += _unindented(token, lines) if begins_item else []
                under.get(owner.key, []).append(content)
            elif token.type == "fence":
                section.blocks.append(fenced(content.rstrip("\n")))
            elif tokens[index - 1].type == "heading_open":
                _begin_section(outline, one_line(content, 500), int(tokens[index - 1].tag[1]), line)
            else:
                marker = f"{number}. " if number else "- " if begins_item else ""
                section.blocks.append(
                    indent(marker + content, "  " * (len(enclosing) - begins_item))
                )
    for item in outline.boxes:
        item.details = "\n".join(under[item.key]).strip()
    return outline


def _unread(content: str, line: int) -> Item | None:
    if box := _OPTIONAL_BOX.fullmatch(content):
        return Item(f"line {line}", box[2], line=line, skip=DONE if box[1].strip() else _OPTIONAL)
    if box := _OTHER_BOX.fullmatch(content):
        why = f"{MARKED} {box[1]}, neither open nor ticked"
        return Item(f"line {line}", box[2], line=line, skip=why)
    return None


def _tokens(text: str) -> "list[Token]":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 2 * DEPTH_LIMIT + 10})
    parser.block.ruler.at("list", _list, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.block.ruler.at("paragraph", _paragraph)
    bullets = [n for n, line in enumerate(text.split("\n")) if _INDENTED_BULLET.match(line)]
    return parser.disable(["inline", "code"]).parse(text, {"bullets": bullets})


def _paragraph(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """CommonMark takes bullets for more of the line above, if a tab indents them under it."""
    from markdown_it.rules_block import paragraph

    last, bullets = state.lineMax, state.env["bullets"]
    if not state.level and (below := bisect(bullets, start)) < len(bullets):
        state.lineMax = bullets[below]
    found = paragraph(state, start, end, silent)
    state.lineMax = last
    return found


def _list(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """CommonMark joins the bullets of a list that is indented by four spaces into one."""
    from markdown_it.rules_block import list_block

    indent, state.listIndent = state.listIndent, -1
    found = list_block(state, start, end, silent)
    state.listIndent = indent
    return found


def _unindented(token: "Token", lines: list[str]) -> list[str]:
    first, *rest = lines[slice(*token.map or (0, 1))]
    return [line.strip() for line in rest if _margin(line) <= _margin(first)]


def _margin(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip("> \t"))].expandtabs(4))


def _with_usual_marks(text: str) -> str:
    """To a person `[ ] Dig` and `☐ Dig` are boxes, and `DONE - Dig` among bullets is one too."""
    if _KIRO.search(text):
        text = _KIRO_BEGUN.sub(r"\1[ ]", text)
    loose = sum(1 for _ in islice(_LOOSE_BOX.finditer(text), TASK_LIMIT + 1))
    if not (loose or _LOOSE_BULLET.search(text)):
        return text
    limit_count(loose)
    lines = text.split("\n")
    for token in (token for token in _tokens(text) if token.type == "inline"):
        span = token.map or [0, 0]
        for number in range(*span):
            if box := _LOOSE_BOX.match(lines[number]):
                mark = "x" if box[2] or box[3] else " "
                lines[number] = f"{box[1]}- [{mark}] {lines[number][box.end() :]}"
            elif token.level > 1 and number > span[0]:
                lines[number] = _LOOSE_BULLET.sub(r"\1- ", lines[number])
    return "\n".join(lines)


def _begin_section(outline: Outline, title: str, level: int, line: int) -> None:
    above = next((s for s in outline.sections[-1].path if s.level < level), None)
    outline.sections.append(Section(title, level, line, above))
    if level == 1 and not outline.heading:
        outline.heading = one_line(title)


def _item(written: str, line: int, parent: Item | None, seen: Counter[str]) -> Item:
    words = " ".join(written.split())
    title = one_line(words, TITLE_LIMIT)
    details = [words if title != words else "", f"{PART_OF}{parent.title}" if parent else ""]
    item = Item(
        key_of(words, seen, parent.key if parent else None),
        title,
        "\n".join(details).strip(),
        line=line,
        words=written,
        parent=parent.title if parent else "",
    )
    if parent:
        parent.after.append(item.key)
    return item

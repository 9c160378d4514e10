"""A list of records, whether they were objects, rows or files, read by the names of their keys."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from math import inf
from string import digits

from msgspec import Struct

from midwatch.core.text import one_line, plain, some
from midwatch.tasklists.account import quoted
from midwatch.tasklists.documents import id_of
from midwatch.tasklists.items import (
    DEPENDENCY_LIMIT,
    DONE,
    GROUP,
    RECORD,
    UNMARKED,
    USUAL_RANK,
    Fault,
    Item,
    TaskList,
    beside_their_parts,
    key_of,
    labelled,
    limit_count,
    paragraphs,
    too_many_dependencies,
)
from midwatch.tasklists.vocabulary import (
    BOOKKEEPING,
    FIELDS,
    STAGES,
    TIMING,
    Field,
    name_of,
    rank_of,
    skip_for,
    skip_under,
)

_STEPS = ("subtasks", "sub tasks", "tasks", "steps", "children")
_CODE = re.compile(r"[A-Z]{0,6}[- ]?\d[\d.]*+[a-z]?")
_OUTLINED = re.compile(r"\d+(?:\.\d+)+[a-z]?")
_FINISHED = re.compile(r"\d+[-/.]\w+[-/.]\d|(?:\w{3},? ){1,2}\d\d?,? \d{4}|100 ?%")  # or when
_RANGE = re.compile(r"(?<=\d) ?(?:[-\u2013—~…]|\.{2,3}|to\b|through\b) ?(?=[A-Za-z#-]{0,12}\d)")
_LINK = re.compile(r"\[([^\[\]]{1,100})\]\([^()]{0,500}\)")
_AROUND_STAGE = (("", ""), ("", " name"), ("", " number"), ("target ", ""), ("execution ", ""))
_NOTHING = ("", "none", "n a", "null", "no")
_BLANK: tuple[object, ...] = ("", "~", "null", [], {})


class Record(Struct):
    fields: dict[Field, list[tuple[str, object]]]  # each with its name, the best name first
    others: list[tuple[str, object]]
    line: int | None = None
    part: int = 0  # the table or group that it is in, each of which may number from 1
    context: list[int] = []
    skip: str = ""  # that of its group
    steps: list[Item] = []

    def texts(self, field: Field) -> list[str]:
        return [text for _, value in self.fields.get(field, []) if (text := text_of(value))]

    def text(self, *fields: Field) -> str:
        return next((text for field in fields for text in self.texts(field)), "")

    @property
    def title(self) -> str:
        return self.text(Field.TITLE, Field.NAME, Field.DESCRIPTION)

    @property
    def has_status(self) -> bool:
        return Field.STATUS in self.fields or Field.IS_DONE in self.fields

    @property
    def is_task(self) -> bool:
        """Whether its keys alone say so."""
        is_named = Field.NAME in self.fields or Field.DESCRIPTION in self.fields
        is_planned = self.has_status or Field.PRIORITY in self.fields
        return Field.TITLE in self.fields or (is_named and is_planned)


def record(pairs: Iterable[tuple[str, object]], line: int | None = None) -> Record:
    made = Record({}, [], line)
    for key, value in pairs:
        name = name_of(key)
        if name not in FIELDS and "/" in key:  # "Module / Task"
            titles = (n for n in map(name_of, key[:100].split("/")) if n in FIELDS)
            name = next((n for n in titles if FIELDS[n][0] is Field.TITLE), name)
        if known := FIELDS.get(name):
            made.fields.setdefault(known[0], []).append((name, value))
        else:
            made.others.append((name, value))
    for named in made.fields.values():
        named.sort(key=lambda pair: FIELDS[pair[0]][1])
    _set_codes_aside(made)
    return made


def _set_codes_aside(row: Record) -> None:
    """A key such as `task` or `story` may hold T1 or 18, beside one that says what that is."""
    titles = row.fields.get(Field.TITLE, [])
    if not (codes := [pair for pair in titles if _CODE.fullmatch(text_of(pair[1]))]):
        return
    worded = [pair for pair in titles if pair not in codes and pair[1]]
    has_id = bool(row.text(Field.ID, Field.ROW))
    if worded or row.text(Field.NAME) or (row.text(Field.DESCRIPTION) and not has_id):
        row.fields[Field.TITLE] = worded
        (row.others if has_id else row.fields.setdefault(Field.ROW, [])).extend(codes)


def text_of(value: object) -> str:
    if value is None or value in _BLANK:
        return ""
    if isinstance(value, dict):
        pairs = ((key, text_of(each)) for key, each in value.items())
        return "\n".join(f"{key}: {_hanging(text)}" for key, text in pairs if text)
    if isinstance(value, list):
        return "\n".join(f"- {_hanging(text)}" for text in map(text_of, value) if text)
    return plain(str(value)).strip()


def read(found: TaskList, rows: list[Record], prefix: str = RECORD) -> TaskList:
    """Fills in the items. A list with a prefix of its own must hold all that it depends on."""
    limit_count(len(rows))
    ids = {(row.part, row.text(Field.ID)) for row in rows if row.text(Field.ID)}
    ids_repeat = len({id for _, id in ids}) < len(ids)
    seen, unknown = Counter[str](), list[str]()
    for row in rows:
        item = _item(row, seen, unknown)
        if row.text(Field.ID) and not ids_repeat:
            item.key = prefix + item.id
        found.items.append(item)
    found.notices += _rank(found.items, rows)
    absent = _link(found, rows)
    if absent and prefix != RECORD:
        absent[0][0].after.append(prefix + absent[0][1])
    elif absent:
        named = [
            f"{one_line(other, 40)} (for {one_line(item.label, 40)})" for item, other in absent
        ]
        found.notices.append(f"Not in the list, so taken as closed: {some(named, 20)}.")
    if unknown:
        listed = some(list(dict.fromkeys(unknown)), 10)
        found.notices.append(f"These statuses are not known, so they count as open: {listed}.")
    found.notices += _overlooked(rows)
    found.in_turn |= all(map(_is_numbered, rows))
    found.in_turn = found.in_turn and not any(Field.AFTER in row.fields for row in rows)
    found.account.keys = _keys(rows, _ranking(found.items, rows)) if rows else ""
    if not found.in_turn and (stage := _stage(found.items, rows)):
        found.account.keys += f"; taken first: the lowest {quoted(stage)}"
    timing = (name for row in rows for name, value in row.others if value and TIMING.match(name))
    if len(rows) > 1 and (keys := list(dict.fromkeys(map(quoted, timing)))):
        found.notices.append(f"Not taken as a priority: {some(keys)}.")
    return found


def _stage(items: list[Item], rows: list[Record]) -> str:
    """Places the records by a numbered sprint or the like, and gives its key."""
    names = dict.fromkeys(name for row in rows for name, _ in row.others)
    keys = (f"{start}{stage}{end}" for stage in STAGES for start, end in _AROUND_STAGE)
    for key in filter(names.__contains__, keys):
        written = [text_of(dict(row.others).get(key))[:100] for row in rows]
        numbers = [tuple(map(int, re.findall(r"\d+", text))) for text in written]
        places = {number: n for n, number in enumerate(sorted(set(filter(None, numbers))))}
        if len(places) > 1:
            for item, number in zip(items, numbers, strict=True):
                item.stage = places.get(number, len(places))
            return key
    return ""


def _ranking(items: list[Item], rows: list[Record]) -> str:
    """The open records' priorities, from the first to be taken."""
    ranks = {r.text(Field.PRIORITY): i.rank for i, r in zip(items, rows, strict=True) if not i.skip}
    ranked = sorted(ranks, key=ranks.__getitem__)
    levels = [
        " = ".join(one_line(text, 20) or "none" for text in islice(texts, 3))
        for _, texts in groupby(ranked, ranks.__getitem__)
    ]
    shown = levels if len(levels) < 7 else [*levels[:3], "…", levels[-1]]
    return f", {' before '.join(shown)}" if len(ranks) > 1 else ""


def _keys(rows: list[Record], ranking: str) -> str:
    """Which keys were taken for what. Any other is only text."""

    def used(*fields: Field) -> Iterator[str]:
        for row in rows:
            pairs = (pair for field in fields for pair in row.fields.get(field, []))
            yield from islice((name for name, value in pairs if value not in _BLANK), 1)

    sources = {
        "title": used(Field.TITLE, Field.NAME, Field.DESCRIPTION),
        "status": chain(used(Field.IS_DONE), used(Field.STATUS)),
        "priority": used(Field.PRIORITY),
        "dependencies": chain(used(Field.AFTER), used(Field.BEFORE), used(Field.PARENT)),
    }
    names = {usual: list(dict.fromkeys(source))[:3] for usual, source in sources.items()}
    return "; ".join(
        f"{usual}: {', '.join(map(quoted, keys)) or 'none'}"
        + (ranking if usual == "priority" else "")
        for usual, keys in names.items()
        if keys or usual != "priority"
    )


def _overlooked(rows: list[Record]) -> Iterator[str]:
    """Keys with an unusual name, whose values look like those of a usual one."""
    ids = {id for row in rows for id in row.texts(Field.ID) if not id.replace(".", "").isdigit()}
    has_status = any(row.has_status for row in rows)
    meant: dict[str, str] = {}
    for row in rows:
        for name, value in row.others:
            first = value[0] if isinstance(value, list) and value else value
            if not isinstance(first, str) or len(first) > 100 or "issue link" in name:
                continue
            is_code = isinstance(value, list) and first[:1].isupper() and _CODE.fullmatch(first)
            if (first in ids or (is_code and Field.AFTER not in row.fields)) and first != row.text(
                Field.ID
            ):
                meant.setdefault(name, "depends on")
            elif not has_status and skip_under(first) == DONE and first.lower() != "true":
                meant.setdefault(name, "status")
    for name, usual in list(meant.items())[:3]:
        yield f"`{name}` counts only as text. If it means `{usual}`, rename it so."


def _is_numbered(row: Record) -> bool:
    """As the lines of a plan are. In a list with priorities, a plain number is only a name."""
    is_counted = row.text(Field.ROW).isdigit() and Field.PRIORITY not in row.fields
    return is_counted or bool(_OUTLINED.fullmatch(row.text(Field.ID, Field.ROW)))


def _is_epic(row: Record) -> bool:
    return name_of(row.text(Field.TYPE)) == "epic"


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")


def _item(row: Record, seen: Counter[str], unknown: list[str]) -> Item:
    title, id = row.title, id_of(_unlinked(row.text(Field.ID, Field.ROW)))
    first = title.partition("\n\n")[0]  # a card is one text, which begins with its title
    item = Item(key_of(first, seen), first, id=id, line=row.line, context=row.context)
    skip, sign = _why_not(row, unknown)
    item.skip, item.steps = skip or row.skip, list(row.steps)
    item.sign = "their group" if row.skip and not skip else quoted(sign) if sign else UNMARKED
    item.is_group = _is_epic(row)
    details = [title[len(first) :], *(t for t in row.texts(Field.DESCRIPTION) if t != title)]
    for name, value in [*row.fields.get(Field.TITLE, []), *row.fields.get(Field.NAME, [])]:
        details += [_said(name, value)] if text_of(value) != title else []
    for name, value in row.others:
        listed = value if name in _STEPS and isinstance(value, list) else []
        steps = [record(step.items()) for step in listed if isinstance(step, dict)]
        if steps and len(steps) == len(listed) and all(step.title for step in steps):
            item.steps += [_item(step, seen, unknown) for step in steps]
        elif value and not BOOKKEEPING.search(name):
            details.append(_said(name, value))
    item.details = paragraphs(*details)
    return item


def _said(name: str, value: object) -> str:
    text, label = text_of(value), name.capitalize() or "Also"
    return labelled(label, text) if "\n" in text or not text else f"{label}: {text}"


def _why_not(row: Record, unknown: list[str]) -> tuple[str, str]:
    """Empty if it is open, and the value that decided."""
    for text in row.texts(Field.IS_DONE):
        if skip := DONE if _FINISHED.match(text) else skip_for(text):
            return skip, text
        unknown += [one_line(text, 40)] if skip is None else []
    statuses = row.texts(Field.STATUS)
    sign = next((text for text in statuses if skip_for(text) is not None), "")
    skip = skip_for(sign) if sign else None
    if skip == "blocked" and any(_references(row, Field.AFTER)):
        return "", sign
    if not skip and (ended := row.text(Field.ENDED)) and skip_for(ended) != "":
        name = row.fields[Field.ENDED][0][0]
        return (skip_for(ended) if name == "resolution" else "") or "cancelled", ended
    unknown += [one_line(statuses[0], 40)] if statuses and skip is None else []
    return skip or "", sign or row.text(Field.STATUS, Field.IS_DONE)


def _rank(items: list[Item], rows: list[Record]) -> list[str]:
    """Gives a notice of the priorities that it does not know."""
    written = [row.text(Field.PRIORITY) for row in rows]
    # Among numbers, which may go up to anything, a record without one comes last.
    usual = inf if any(text.isdigit() for text in written) else USUAL_RANK
    for item, text in zip(items, written, strict=True):
        if text.lower() in ("nan", "inf", "-inf"):
            raise Fault(
                f"`priority` of {one_line(item.label)} is no number. Correct it.", item.line
            )
        item.rank = usual if (rank := rank_of(text)) is None else rank
    odd = [text for text in dict.fromkeys(written) if rank_of(text) is None]
    odd = [one_line(text, 40) for text in odd if name_of(text) not in (*_NOTHING, "no priority")]
    return [f"These priorities are not known, so they count as none: {some(odd)}."] if odd else []


def _references(row: Record, field: Field) -> Iterator[str]:
    for _, value in row.fields.get(field, []):
        for each in value if isinstance(value, list) else [value]:
            text = record(each.items()).text(Field.ID) if isinstance(each, dict) else text_of(each)
            if name_of(text) not in _NOTHING:
                yield text


def _unlinked(text: str) -> str:
    return _LINK.sub(r"\1", text)


def _spelt(reference: str) -> str:
    """`TASK-007`, `Task 7` and `#7` are one."""
    bare = re.sub(r"^(task[- ]?|#)(?=\d)", "", _unlinked(reference).strip("*`[]() ").casefold())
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
        for text in map(_unlinked, _references(row, field)):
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


def _link(found: TaskList, rows: list[Record]) -> list[tuple[Item, str]]:
    """Gives the dependencies that the list does not have."""
    if not any(f in row.fields for row in rows for f in (Field.AFTER, Field.BEFORE, Field.PARENT)):
        return []
    items = found.items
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
    for parent in items:
        own = children.get(parent.key, [])
        if parent.is_group and not own:
            parent.skip = parent.skip or GROUP
        # A parent comes after its children, unless they say that they build on it.
        if own and not any(parent.key in child.after for child in own):
            _after_children(parent, own)
    found.notices += beside_their_parts(item for item in items if item.key in children)
    return absent


def _after_children(parent: Item, children: list[Item]) -> None:
    """What holds the parent back holds them back, but one that is shelved does not shelve it."""
    keys = {child.key for child in children}
    before = [] if parent.skip else [key for key in parent.after if key not in keys]
    if len(before) * len(children) > DEPENDENCY_LIMIT:
        raise too_many_dependencies()
    for child in children:
        child.after += before
    parent.after += [child.key for child in children if not child.skip]

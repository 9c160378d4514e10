"""A list of records as tasks: which are open, in what order, and which keys decided."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice
from math import inf

from midwatch.core.text import one_line, some
from midwatch.tasklists.account import quoted
from midwatch.tasklists.documents import id_of
from midwatch.tasklists.items import (
    DONE,
    RECORD,
    UNMARKED,
    USUAL_RANK,
    Fault,
    Item,
    TaskList,
    key_of,
    labelled,
    limit_count,
    paragraphs,
)
from midwatch.tasklists.records import BLANK, CODE, NOTHING, Record, record, text_of
from midwatch.tasklists.references import link, references, unlinked
from midwatch.tasklists.vocabulary import (
    BOOKKEEPING,
    STAGES,
    TIMING,
    Field,
    name_of,
    rank_of,
    skip_for,
    skip_under,
)

_STEPS = ("subtasks", "sub tasks", "tasks", "steps", "children")
_MOST_LEVELS = 5
_OUTLINED = re.compile(r"\d+(?:\.\d+)+[a-z]?")
_FINISHED = re.compile(r"\d+[-/.]\w+[-/.]\d|(?:\w{3},? ){1,2}\d\d?,? \d{4}|100 ?%")  # or when
_CLASS = re.compile(r"[^\W\d][\w -]{0,19}")
_WONT = re.compile(r"won ?t\b")  # what follows must, should and could
_AROUND_STAGE = (("", ""), ("", " name"), ("", " number"), ("target ", ""), ("execution ", ""))


def read(found: TaskList, rows: list[Record], prefix: str = RECORD) -> TaskList:
    """Fills in the items. A list with a prefix of its own must hold all that it depends on."""
    limit_count(len(rows))
    _pass_over_shared_titles(rows)
    ids = {(row.part, row.text(Field.ID)) for row in rows if row.text(Field.ID)}
    ids_repeat = len({id for _, id in ids}) < len(ids)
    seen, unknown = Counter[str](), list[str]()
    for row in rows:
        item = _item(row, seen, unknown)
        if row.text(Field.ID) and not ids_repeat:
            item.key = prefix + item.id
        found.items.append(item)
    found.notices += _rank(found.items, rows)
    absent = link(found, rows)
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
    found.in_turn |= all(map(_is_numbered, rows)) or _counts_up(rows)
    found.in_turn = found.in_turn and not any(Field.AFTER in row.fields for row in rows)
    found.account.keys = _keys(rows, _ranking(found.items, rows)) if rows else ""
    if stage := "" if found.in_turn else _stage(found.items, rows):
        found.account.keys += f"; taken first: the lowest {quoted(stage)}"
    timing = (name for row in rows for name, value in row.others if value and TIMING.match(name))
    if len(rows) > 1 and (keys := list(dict.fromkeys(map(quoted, timing)))):
        found.notices.append(f"Not taken as a priority: {some(keys)}.")
    classes = _classes([row for row, item in zip(rows, found.items, strict=True) if not item.skip])
    if unused := [f"{quoted(key)} ({some(each)})" for key, each in classes.items() if key != stage]:
        found.notices.append(f"Keys that decided nothing: {some(unused, 8)}.")
    return found


def _pass_over_shared_titles(rows: list[Record]) -> None:
    """A key such as `feature` may name an area, of which each description is one task."""
    titles = {row.text(Field.TITLE) for row in rows}
    descriptions = {row.text(Field.DESCRIPTION) for row in rows} - {""}
    if 2 * len(titles) <= len(descriptions) == len(rows):
        for row in rows:
            row.others += row.fields.pop(Field.TITLE, [])


def _classes(rows: list[Record]) -> dict[str, list[str]]:
    """The keys that sort the records into a few named classes, each of which may mean anything."""
    values = defaultdict[str, list[str]](list)
    for name, value in (pair for row in rows for pair in row.others):
        values[name].append(text_of(value) if isinstance(value, str | bool) else "")
    distinct = {name: [*dict.fromkeys(filter(None, texts))] for name, texts in values.items()}
    return {
        name: texts
        for name, texts in distinct.items()
        if 1 < len(texts) <= min(_MOST_LEVELS, len(rows) - 1) and all(map(_CLASS.fullmatch, texts))
    }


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
            yield from islice((name for name, value in pairs if value not in BLANK), 1)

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
            is_code = isinstance(value, list) and first[:1].isupper() and CODE.fullmatch(first)
            is_reference = first in ids or (is_code and Field.AFTER not in row.fields)
            if is_reference and first != row.text(Field.ID):
                meant.setdefault(name, "depends on")
            elif not has_status and skip_under(first) == DONE and first.lower() != "true":
                meant.setdefault(name, "status")
    for name, usual in list(meant.items())[:3]:
        yield f"`{name}` counts only as text. If it means `{usual}`, rename it so."


def _is_numbered(row: Record) -> bool:
    """As the lines of a plan are. In a list with priorities, a plain number is only a name."""
    is_counted = row.text(Field.ROW).isdigit() and Field.PRIORITY not in row.fields
    return is_counted or bool(_OUTLINED.fullmatch(row.text(Field.ID, Field.ROW)))


def _counts_up(rows: list[Record]) -> bool:
    """More priorities than any scale has, each used once, are places in a sequence."""
    written = {row.text(Field.PRIORITY) for row in rows}
    return len(written) == len(rows) > _MOST_LEVELS and all(map(str.isdigit, written))


def _is_epic(row: Record) -> bool:
    return name_of(row.text(Field.TYPE)) == "epic"


def _item(row: Record, seen: Counter[str], unknown: list[str]) -> Item:
    title, id = row.title, id_of(unlinked(row.text(Field.ID, Field.ROW)))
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
    if _WONT.match(name_of(priority := row.text(Field.PRIORITY))):
        return "cancelled", priority
    statuses = row.texts(Field.STATUS)
    sign = next((text for text in statuses if skip_for(text) is not None), "")
    skip = skip_for(sign) if sign else None
    if skip == "blocked" and any(references(row, Field.AFTER)):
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
    odd = [one_line(text, 40) for text in odd if name_of(text) not in (*NOTHING, "no priority")]
    return [f"These priorities are not known, so they count as none: {some(odd)}."] if odd else []

"""Finding the records in a JSON or YAML document, and what it says around them."""

import re
from typing import Any

from midwatch.tasklists import account, record_lists
from midwatch.tasklists.documents import id_of
from midwatch.tasklists.items import Fault, TaskList, limit_count, paragraphs
from midwatch.tasklists.records import Record, record, text_of
from midwatch.tasklists.vocabulary import Field, name_of, skip_for, skip_under

_STORIES = ("user stories", "stories")
_LISTS = {*_STORIES, "tasks", "features", "feature list", "todo", "todos", "issues", "tickets"}
_LISTS |= {"backlog", "work items"}
_IN_TURN = (*_STORIES, "phases")
_ONE_AT_A_TIME = re.compile(r"\b(?:one_\w{1,30}_at_a_time|single_active_\w{1,12}): true", re.I)


def read(document: object, syntax: str) -> TaskList | None:
    """None if nothing in it looks like a task."""
    search = _Search(TaskList(f"{syntax} records", []))
    top: dict[str, Any] = document if isinstance(document, dict) else {}
    about = {name_of(key): value for key, value in top.items() if isinstance(value, str)}
    search.enter(document, "", [], "")
    found, rows = search.found, search.without_mentions()
    if not (rows or any(name_of(key) in _LISTS and top[key] == [] for key in top)):
        return None
    found.account.taken = f"the records{account.under(search.lists)}"
    names = (about.get(name) for name in ("project", "title", "name", "project name"))
    found.heading = next(filter(None, names), "")
    # `passes` comes from loops that take one record after the other.
    found.in_turn |= any(n == "passes" for r in rows for n, _ in r.fields.get(Field.IS_DONE, []))
    if not any(name_of(key) in _STORIES for key in top):
        return record_lists.read(found, rows)
    # Ralph's file is overwritten for each feature, and its ids begin again.
    feature = about.get("branch name") or about.get("name") or about.get("project", "")
    found.format = "Ralph prd.json" if syntax == "JSON" else found.format
    return record_lists.read(found, rows, f"ralph {id_of(feature)}: ")


class _Search:
    def __init__(self, found: TaskList) -> None:
        self.found, self.rows, self._parts = found, list[Record](), 0
        self.lists: list[str] = []  # the keys that held the rows

    def enter(self, value: object, under: str, context: list[int], skip: str) -> None:
        self._parts += 1
        part = self._parts
        if not (entries := _entries(value, under)):
            if isinstance(value, dict):
                self._group(value, under, context, skip)
            return
        self.found.in_turn |= under in _IN_TURN
        for number, entry in enumerate(entries, 1):
            if isinstance(entry, str) and under:
                entry = {"title": entry}
            if not isinstance(entry, dict):
                raise Fault(f"entry {number} of {under or 'the list'} is no record. Correct it.")
            row = record(entry.items())
            if _is_group(entry, row, under):
                self._group(entry, "", context, skip_for(row.text(Field.STATUS)) or skip)
            else:
                row.part, row.context, row.skip = part, context, skip
                for name, inner in row.others:
                    if isinstance(inner, dict) and _is_whole_task(record(inner.items())):
                        self.found.account.leave(account.quoted(name), "inner record")
                self.rows.append(row)
                self.lists.append(under)
                limit_count(len(self.rows))

    def without_mentions(self) -> list[Record]:
        """A list of bare ids, such as `completed` or a milestone's, only names other records."""
        by_id = {row.text(Field.ID): row for row in self.rows if row.text(Field.ID)}
        rows, lists = list[Record](), list[str]()
        for row, under in zip(self.rows, self.lists, strict=True):
            if len(row.fields) == 1 and not row.others and (meant := by_id.get(row.title)):
                meant.skip = meant.skip or row.skip
                self.found.account.leave(account.quoted(under), "bare id", not row.skip)
            else:
                rows.append(row)
                lists.append(under)
        self.lists = lists
        return rows

    def _group(self, group: dict[str, Any], under: str, context: list[int], skip: str) -> None:
        holding = [key for key, value in group.items() if _holds(value, name_of(key))]
        if any(name_of(key) in _LISTS for key in holding):  # then `risks` and the like are not
            holding = [key for key in holding if _is_work(group[key], name_of(key))]
        inner = set(holding)
        for key in (key for key in group if key not in inner):
            self.found.account.leave(account.quoted(key), "item", _count_listed(group[key]))
        if not holding:
            return
        said = paragraphs(under, text_of({k: v for k, v in group.items() if k not in inner}))
        said_else, rules = _ONE_AT_A_TIME.subn("", said)
        self.found.in_turn |= rules > 0
        self.found.account.prose.append((under, said_else))
        context = self.found.within(context, said)
        for key in holding:
            self.enter(group[key], name_of(key), context, skip_under(key) or skip)


def _is_whole_task(row: Record) -> bool:
    return row.is_task and row.has_status


def _count_listed(value: object) -> int:
    if not isinstance(value, dict):
        return len(value) if isinstance(value, list) else 0
    if all(isinstance(each, dict) for each in value.values()):
        return len(value)
    return sum(map(_count_listed, value.values()))


def _entries(value: object, under: str) -> list[Any]:
    """Those of a list of records or groups, or of a mapping from ids to records."""
    if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        entries = [{"id": key, **entry} for key, entry in value.items()]
        rows = [record(entry.items()) for entry in entries]
        is_list = all(row.is_task or (under in _LISTS and row.title) for row in rows)
        return entries if is_list else []
    if not isinstance(value, list):
        return []
    if under in _LISTS or skip_under(under) is not None:
        return value
    objects = [entry for entry in value[:20] if isinstance(entry, dict)]
    is_list = any(record(o.items()).is_task or _has_list(o) or _wraps(o) for o in objects)
    return value if is_list else []


def _holds(value: object, under: str) -> bool:
    if under in ("error", "errors"):  # a server's have a title and a status too
        return False
    if _entries(value, under):
        return True
    return isinstance(value, dict) and any(_holds(v, name_of(k)) for k, v in value.items())


def _has_list(entry: dict[str, Any]) -> bool:
    return any(_lists_in(entry))


def _lists_in(entry: dict[str, Any]) -> list[list[Any]]:
    """Its lists of work, each written as a list or as a mapping from ids."""
    named = ((name_of(key), value) for key, value in entry.items())
    return [_entries(value, name) for name, value in named if name in _LISTS]


def _wraps(entry: dict[str, Any]) -> bool:
    """As `epic:` does, above an epic's name and tasks."""
    return len(entry) == 1 and all(isinstance(v, dict) and _has_list(v) for v in entry.values())


def _is_work(value: object, under: str) -> bool:
    if under in _LISTS or skip_under(under) is not None:
        return True
    objects = (entry for entry in _entries(value, under) if isinstance(entry, dict))
    return any(record(entry.items()).has_status or _has_list(entry) for entry in objects)


def _is_group(entry: dict[str, Any], row: Record, under: str) -> bool:
    """A phase or an epic groups its tasks, whereas those of a story are its steps."""
    if under in _STORIES or not any(lists := _lists_in(entry)):
        return _wraps(entry)
    has_records = any(isinstance(each, dict) for listed in lists for each in listed)
    is_task = row.has_status and (under in _LISTS or not has_records)
    return not is_task and (has_records or under not in _LISTS)

"""Beads: `.beads/issues.jsonl`, or what `bd export` prints."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from msgspec import Struct

from midwatch.tasklists.documents import Id, id_of, record, word
from midwatch.tasklists.items import (
    DONE,
    USUAL_RANK,
    Fault,
    Item,
    TaskList,
    labelled,
    limit_count,
    paragraphs,
)

_OWN_KEYS = ("issue_type", "defer_until", "ephemeral", "pinned", "is_template")


class _Link(Struct):
    depends_on_id: Id
    type: str = "blocks"


class _Comment(Struct):
    text: str = ""


class _Issue(Struct):
    id: Id
    title: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    comments: list[_Comment] = []
    status: str = "open"
    priority: int = USUAL_RANK
    issue_type: str = "task"
    dependencies: list[_Link] = []
    defer_until: str = ""
    ephemeral: bool = False
    pinned: bool = False
    is_template: bool = False

    def linked(self, kind: str) -> list[str]:
        return [id_of(link.depends_on_id) for link in self.dependencies if word(link.type) == kind]


def fits(row: dict[str, Any]) -> bool:
    links = row.get("dependencies")
    is_linked = isinstance(links, list) and any(
        isinstance(link, dict) and "depends_on_id" in link for link in links
    )
    is_marked = is_linked or not row.keys().isdisjoint(_OWN_KEYS)
    return "_type" in row or ("id" in row and "title" in row and is_marked)


def read(rows: list[tuple[int | None, Any]]) -> TaskList:
    limit_count(len(rows))
    issues = [
        (line, record(row, _Issue, "an issue", line))
        for line, row in rows
        if not isinstance(row, dict) or row.get("_type", "issue") == "issue"
    ]
    ids = {id_of(issue.id) for _, issue in issues}
    children = defaultdict[str, list[str]](list)
    for _, issue in issues:
        for parent in issue.linked("parent child"):
            children[parent].append(f"beads: {id_of(issue.id)}")
    items = []
    for line, issue in issues:
        id, skip = id_of(issue.id), _why_not(issue, line)
        # What holds a parent back holds its children back, and the parent comes after them.
        before = [f"beads: {other}" for other in issue.linked("blocks")]
        before += [f"beads before: {up}" for up in issue.linked("parent child") if up in ids]
        for other in issue.linked("waits for"):
            before.append(f"beads under: {other}" if other in children else f"beads: {other}")
        item = Item(f"beads: {id}", issue.title, _details(issue), id, line, skip=skip)
        item.rank, item.after = issue.priority, [*before, *children.get(id, [])]
        item.is_group = word(issue.issue_type) in ("epic", "milestone")
        items.append(item)
        if id in children:
            held = skip if skip.startswith(("deferred", "blocked", "a template")) else ""
            gate = Item(f"beads before: {id}", "", id=id, skip=held, is_group=True)
            gate.after = [] if skip else before
            under = Item(f"beads under: {id}", "", id=id, after=children[id], is_group=True)
            items += [gate, under]
    return TaskList("Beads", items)


def _why_not(issue: _Issue, line: int | None) -> str:
    status, kind = word(issue.status), word(issue.issue_type)
    if status in ("closed", "tombstone"):
        return DONE
    if status == "deferred" or (status == "blocked" and not issue.linked("blocks")):
        return status
    if issue.is_template:
        return "a template"
    if issue.ephemeral or issue.pinned or status == "pinned":
        return "ephemeral" if issue.ephemeral else "pinned"
    if kind in ("message", "molecule", "gate", "event"):
        return f"not work, but of the type {kind}"
    if others := issue.linked("conditional blocks"):
        return f"only for when {others[0]} fails"
    try:
        until = issue.defer_until and datetime.fromisoformat(issue.defer_until.strip())
        is_hidden = isinstance(until, datetime) and until > datetime.now(until.tzinfo)
    except ValueError:
        cause = f"`defer_until` of {id_of(issue.id)} is not a time"
        raise Fault(f"{cause}. Write it like 2030-01-31T08:00:00Z.", line) from None
    return f"deferred until {issue.defer_until.strip()[:10]}" if is_hidden else ""


def _details(issue: _Issue) -> str:
    return paragraphs(
        issue.description,
        labelled("Design", issue.design),
        labelled("Acceptance criteria", issue.acceptance_criteria),
        labelled("Notes", issue.notes),
        labelled("Comments", [comment.text for comment in issue.comments]),
    )

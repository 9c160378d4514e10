"""What a task list would add to a goal, and what it would not."""

import shlex
from collections.abc import Iterator

from msgspec import Struct

from midwatch.core.text import count, one_line, some
from midwatch.operations.starting import importing
from midwatch.operations.starting.start import Proposal
from midwatch.tasklists.account import quoted
from midwatch.tasklists.items import DONE
from midwatch.views.words import short

_FEW = 3


class NewTask(Struct, frozen=True):
    id: str
    source_id: str | None  # the list's own
    title: str
    details: str
    steps: int
    after: list[str]
    scope: list[str]
    checks: list[str]
    agent: str | None


class Skipped(Struct, frozen=True):
    source_id: str | None
    title: str
    reason: str


def new_tasks(proposal: Proposal) -> list[NewTask]:
    return [
        NewTask(
            new.id,
            new.item.id or None,
            new.item.title,
            importing.details(new.item),
            len(new.item.steps),
            new.after,
            new.item.scope,
            new.item.checks,
            new.item.agent,
        )
        for new in proposal.imported.additions
    ]


def skipped(proposal: Proposal) -> list[Skipped]:
    return [Skipped(item.id or None, item.title, why) for item, why in proposal.imported.skipped]


def rows(proposal: Proposal, *, every_task: bool) -> Iterator[tuple[str, str]]:
    listed, added, left = proposal.listed, proposal.imported.additions, skipped(proposal)
    if listed.format:
        yield "List", f"{listed.format}: {count(len(added), 'new task')}, {len(left):,} skipped"
    for task in new_tasks(proposal) if every_task else []:
        name = f"{short(task.id):<{len(short(added[-1].id))}} "
        facts = [count(task.steps, "step")] if task.steps else []
        facts += [f"after {some([short(id) for id in task.after], 12)}"] if task.after else []
        facts += [f"agent {task.agent}"] if task.agent else []
        facts += [f"scope {' '.join(task.scope)}"] if task.scope else []
        facts += [f"check {one_line(check, 300)}" for check in task.checks]
        yield "Task", name + _named(task)
        yield from [("", " " * len(name) + "; ".join(facts))] if facts else []
    if listed.format and not every_task:  # someone who leaves for the night must see a misreading
        yield from (("Task", f"{short(n.id)} {one_line(n.item.title, 70)}") for n in added[:_FEW])
        yield from [("Task", _more(len(added) - _FEW))] if len(added) > _FEW else []
        done = [quoted(item.title) for item in left if item.reason == DONE]
        if done and listed.account.taken and not listed.account.is_plain:
            yield "Done", some(done, _FEW)
        left = [item for item in left if not item.reason.startswith((DONE, "already"))]
    shown = left if every_task else left[:5]
    yield from (("Skip", f"{_named(item)}: {item.reason}") for item in shown)
    if more := len(left) - len(shown):
        yield "Skip", _more(more)
    if commands := [c for c in listed.commands if c not in proposal.goal.settings.checks]:
        yield "Note", "The list names commands, which are not run. To make them checks, add:"
        yield from (("", f"--check {shlex.quote(command)}") for command in commands)


def _more(number: int) -> str:
    return f"and {number:,} more, which --dry-run lists"


def _named(item: NewTask | Skipped) -> str:
    return f"[{item.source_id}] {item.title}" if item.source_id else item.title

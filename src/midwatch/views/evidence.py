"""What a report says about one task, as plain text that each format escapes for itself."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from midwatch.core.comparison import listed
from midwatch.core.states import TaskState
from midwatch.core.text import count, some
from midwatch.git.repository import Size
from midwatch.operations.reading.receipts import ReviewReceipt
from midwatch.operations.reading.report import Landing, TaskReport
from midwatch.views import words

_REFUSALS = {
    "failed": "failed the checks",
    "inconclusive": "could not be checked",
    "conflict": "had a conflict",
    "revise": "sent back by the reviewer",
    "held": "held by the guard",
}


class Fact(NamedTuple):
    label: str
    text: str
    wary: bool = False


def stated(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.text]


def size(of: Size | None) -> str:
    return f"{count(of.files, 'file')}, +{of.added:,} -{of.removed:,}" if of else "size unknown"


def has_caution(task: TaskReport) -> bool:
    return any(landing.cautions for landing in task.landings)


def facts(task: TaskReport) -> list[Fact]:
    found = [Fact("Flag", flag, True) for flag in task.flags]
    if task.no_change:
        found.append(Fact("Why", task.summary or task.note))
    elif task.state is TaskState.BLOCKED:
        found.append(Fact("After", some([words.short(id) for id in task.after])))
    elif task.state is not TaskState.DONE and task.note != task.state:
        found.append(Fact("Status", task.note))
    if not task.no_change and task.summary != task.title:
        found.append(Fact("Worker says", task.summary))
    for landing in task.landings:
        found += _evidence(task, landing)
    if task.unlanded_work:
        found.append(Fact("Kept", f"unlanded work: `midwatch diff {task.id}`"))
    refused = (f"{n:,} {_REFUSALS.get(ruling, ruling)}" for ruling, n in task.refusals.items())
    found.append(Fact("Attempts", ", ".join(refused)))
    for review in task.reviews:
        found += _review(review)
    if task.usage.turns:
        found.append(Fact("Spent", words.spend(task.usage)))
    return stated(found)


def _evidence(task: TaskReport, landing: Landing) -> Iterator[Fact]:
    if len(task.landings) > 1 or landing.subject != task.title or not task.state.closed:
        yield Fact("Commit", f"{landing.commit[:8]} {landing.subject} ({size(landing.size)})")
    if not landing.checked:
        yield Fact("Checks", "none ran, because of `--no-check`", True)
    elif (proof := landing.proof) is None:
        yield Fact("Checks", "passed")
    else:
        ran = some([f"`{command}`" for command in proof.commands])
        but = ", but for what failed before" if landing.excused else ""
        yield Fact("Checks", f"{ran} passed{but}")
        if proof.passed is not None:
            more = f" and {n:,} more" if (n := proof.fixed - len(proof.fixed_names)) else ""
            parts = [f"{proof.passed:,} passed"]
            if proof.new:
                parts.append(f"{proof.new:,} new")
            if proof.fixed:
                parts.append(f"{proof.fixed:,} fixed: {listed(proof.fixed_names)}{more}")
            shared = landing.stacked and len(parts) > 1
            whose = " (with the changes checked together)" if shared else ""
            yield Fact("Tests", ", ".join(parts) + whose)
    for note in landing.notes:
        doubt = note in landing.cautions
        yield Fact("Caution" if doubt else "Evidence", note, doubt)


def _review(review: ReviewReceipt) -> Iterator[Fact]:
    if result := review.result:
        verdict = "approved" if result.verdict == "approve" else "asked for changes"
        yield Fact("Review", f"{review.agent} {verdict}: {result.summary}".removesuffix(": "))
        yield from (Fact("Finding", str(finding)) for finding in result.findings)

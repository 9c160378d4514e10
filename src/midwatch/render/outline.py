"""What a report says and in which order, as plain text that each format escapes for itself."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from midwatch.checks.comparison import listed
from midwatch.core.records import Topic
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count, some
from midwatch.git.repository import Size
from midwatch.operations.receipts import ReviewReceipt
from midwatch.operations.report import Landing, Report, TaskReport
from midwatch.operations.status import NO_CONTROLLER, GoalStatus, QuestionStatus
from midwatch.operations.team import Replanned
from midwatch.render import words

_DOUBTS = (
    *("Flaky", "Failing as before", "New tests that pass even", "The new tests could not"),
    "Approved by the operator",
)
_REFUSALS = {
    "failed": "failed the checks",
    "inconclusive": "could not be checked",
    "conflict": "had a conflict",
    "revise": "sent back by the reviewer",
    "held": "held by the guard",
}
_ASKED = {Topic.APPROVAL: "held", Topic.PARKED: "parked", Topic.NOTICE: "notice"}


class Tone(StrEnum):
    GOOD = auto()
    BUSY = auto()
    WARY = auto()
    BAD = auto()
    PLAIN = auto()


class Headline(NamedTuple):
    tone: Tone
    verdict: str
    detail: str


class Fact(NamedTuple):
    label: str
    text: str
    wary: bool = False


class Need(NamedTuple):
    """Something that only the operator can do."""

    kind: str
    subject: str  # without the goal; empty for the goal itself
    text: str
    commands: list[str]
    facts: tuple[Fact, ...] = ()


class Groups(NamedTuple):
    left: list[TaskReport]  # also those that have landed in part
    landed: list[TaskReport]
    unchanged: list[TaskReport]


def short(id: str | None) -> str:
    return (id or "").partition("/")[2]


def headline(report: Report, wanted: list[Need]) -> Headline:
    goal = report.goal
    landings = [landing for task in report.tasks for landing in task.landings]
    unchecked = sum(not landing.checked for landing in landings)
    if goal.state.open:
        state = "Running" if goal.controller else "Not finished"
        state = "Paused" if goal.paused else "A draft" if goal.state is GoalState.DRAFT else state
        stuck = report.turns and not (landings or goal.controller or goal.awaits_approval)
        tone = Tone.BAD if stuck else Tone.WARY if wanted else Tone.BUSY
    else:
        state = goal.state.capitalize() + ", but unchecked" * bool(unchecked)
        whole = all(task.state is TaskState.DONE for task in report.tasks)
        tone = Tone.GOOD if whole and not (wanted or unchecked) else Tone.WARY
        tone = Tone.BAD if goal.state is GoalState.CANCELLED else tone
    number = len(wanted)
    you = f"{count(number, 'thing') if number else 'nothing'} need{'s' * (number < 2)} you"
    checked = f"{unchecked:,} without a check" if unchecked else "checked"
    parts = [
        words.tally(goal),
        f"{count(len(landings), 'commit')} landed, {checked}" if landings else "nothing landed",
        *[f"{count(len(goal.timed_out), 'decision')} taken by time-out"] * bool(goal.timed_out),
    ]
    return Headline(tone, f"{state}: {you}", "; ".join(parts))


def needs(goal: GoalStatus) -> list[Need]:
    """What holds work up comes first, then what to read, and last how to go on."""
    found = [_question(question) for question in goal.open_questions]
    asked = {question.task for question in goal.open_questions}
    for task in goal.tasks if goal.state.open else ():
        if task.state is TaskState.PARKED and task.id not in asked:
            commands = [f"midwatch logs {task.id}", f"midwatch retry {task.id}"]
            found.append(Need("parked", short(task.id), task.note or task.title, commands))
        if task.paused and not task.state.closed:
            found.append(Need("paused", short(task.id), task.title, [f"midwatch resume {task.id}"]))
    for task in goal.flagged:
        flags = tuple(Fact("Read before you merge", flag, True) for flag in task.flags)
        diff = f"midwatch diff {task.id}"
        found.append(Need("flagged", short(task.id), task.title, [diff], flags))
    if goal.awaits_approval:
        commands = [f"midwatch show {goal.id}", f"midwatch start {goal.id}"]
        found.append(Need("draft", "", "The plan needs your approval.", commands))
    if goal.state.open and goal.paused:
        found.append(Need("paused", "", "The goal is paused.", [f"midwatch resume {goal.id}"]))
    if goal.state.open and (goal.limit_reached or not goal.controller):
        why = waiting(goal)
        text = f"Nothing goes on until you run it again{': ' if why else ''}{why}."
        kind = "limit" if goal.limit_reached else "stopped"
        found.append(Need(kind, "", text, [words.go_on_command(goal)]))
    return found


def waiting(goal: GoalStatus) -> str:
    why = (goal.waiting or "").removesuffix(NO_CONTROLLER).removesuffix("; ")
    return why.replace(f"{goal.id}/", "")


def _question(question: QuestionStatus) -> Need:
    kind, id = _ASKED.get(question.topic, "question"), question.id
    if question.topic is Topic.APPROVAL:  # its evidence is a diff, which `show` prints
        commands = [f"midwatch answer {id} {choice}" for choice in ("approve", "reject")]
        reasons = question.text.partition("\n\n")[0]
        return Need(kind, short(id), reasons, [f"midwatch show {id}", *commands])
    due = f", taken at {words.when(question.deadline)} if unanswered" if question.deadline else ""
    facts = (
        Fact("Task", short(question.task)),
        Fact("Choices", " / ".join(question.choices)),
        Fact("Recommended", question.recommend + due if question.recommend else ""),
    )
    command = words.answer_command(question)
    return Need(kind, short(id), question.text, [command], tuple(f for f in facts if f.text))


def next_steps(goal: GoalStatus) -> list[Fact]:
    if not any(task.commits for task in goal.tasks):
        return []
    return [
        Fact("Read the change", f"midwatch diff {goal.id}"),
        Fact("Take it", f"midwatch merge {goal.id}"),
    ]


def groups(report: Report) -> Groups:
    done = [task for task in report.tasks if task.state is TaskState.DONE]
    return Groups(
        sorted((t for t in report.tasks if t.state is not TaskState.DONE), key=words.urgency),
        [task for task in done if task.commits],
        [task for task in done if task.no_change],
    )


def replan(each: Replanned) -> list[Fact]:
    return [Fact("Assumed", each.assumed), Fact("Found", each.found), Fact("Change", each.change)]


def size(of: Size | None) -> str:
    return f"{count(of.files, 'file')}, +{of.added:,} -{of.removed:,}" if of else "size unknown"


def facts(task: TaskReport) -> list[Fact]:
    found = [Fact("Flag", flag, True) for flag in task.flags]
    if task.no_change:
        found.append(Fact("Why", task.summary or task.note))
    elif task.state is TaskState.BLOCKED:
        found.append(Fact("After", some([short(id) for id in task.after])))
    elif task.state is not TaskState.DONE and task.note != task.state:
        found.append(Fact("Stands", task.note))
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
    return [fact for fact in found if fact.text]


def _evidence(task: TaskReport, landing: Landing) -> Iterator[Fact]:
    if len(task.landings) > 1 or landing.subject != task.title or not task.state.closed:
        yield Fact("Commit", f"{landing.commit[:8]} {landing.subject} ({size(landing.size)})")
    if not landing.checked:
        yield Fact("Checks", "none ran, because of `--no-check`", True)
    elif (proof := landing.proof) is None:
        yield Fact("Checks", "passed")
    else:
        yield Fact("Checks", f"{some([f'`{command}`' for command in proof.commands])} passed")
        if proof.passed is not None:
            more = f" and {n:,} more" if (n := proof.fixed - len(proof.fixed_names)) else ""
            fixed = f", {proof.fixed:,} fixed: {listed(proof.fixed_names)}{more}"
            new = f", {proof.new:,} new" * bool(proof.new)
            yield Fact("Tests", f"{proof.passed:,} passed{new}{fixed * bool(proof.fixed)}")
    for note in landing.notes:
        doubt = note.startswith(_DOUBTS)
        yield Fact("Caution" if doubt else "Evidence", note, doubt)


def _review(review: ReviewReceipt) -> Iterator[Fact]:
    if result := review.result:
        verdict = "approved" if result.verdict == "approve" else "asked for changes"
        yield Fact("Review", f"{review.agent} {verdict}: {result.summary}".removesuffix(": "))
        yield from (Fact("Finding", str(finding)) for finding in result.findings)

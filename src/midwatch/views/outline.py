"""What a report says and in which order, as plain text that each format escapes for itself."""

from enum import StrEnum, auto
from typing import NamedTuple

from midwatch.core import durations
from midwatch.core.quantities import show
from midwatch.core.records import Topic
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count
from midwatch.operations.reading.report import Report, TaskReport
from midwatch.operations.reading.spending import Spend
from midwatch.operations.reading.status import GoalStatus, QuestionStatus
from midwatch.operations.reading.team import Replanned
from midwatch.views import measures, words
from midwatch.views.evidence import Fact, has_caution, stated
from midwatch.views.words import short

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


class Stat(NamedTuple):
    label: str
    value: str
    remark: str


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


def tone_of(word: str) -> Tone:
    """For a state, a stage, a ruling or the kind of an event."""
    tones = {
        Tone.GOOD: "done kept landed passed approve delivered accepted answered",
        Tone.BUSY: "running review lanes attached active checking landing sent",
        Tone.WARY: "asking paused draft held revise inconclusive unchecked stopped stalled quiet",
        Tone.BAD: "parked refused failed conflict rejected undelivered",
    }
    return next((tone for tone, every in tones.items() if word in every.split()), Tone.PLAIN)


def headline(report: Report, wanted: list[Need]) -> Headline:
    goal = report.goal
    landings = [landing for task in report.tasks for landing in task.landings]
    unchecked = sum(not landing.checked for landing in landings)
    if goal.state.open:
        state = "Running" if goal.controller else "Not finished"
        state = "Paused" if goal.paused else "A draft" if goal.state is GoalState.DRAFT else state
        stuck = report.turns and not (landings or goal.controller or goal.awaits_approval)
        stuck = stuck and not report.experiments  # a loss is no failure
        tone = Tone.BAD if stuck else Tone.WARY if wanted else Tone.BUSY
    else:
        state = goal.state.capitalize() + (", but unchecked" if unchecked else "")
        whole = all(
            task.state is TaskState.DONE or task.dropped or task.is_spare for task in report.tasks
        )
        tone = Tone.GOOD if whole and not (wanted or unchecked) else Tone.WARY
        if measures.is_missed(goal):
            state, tone = f"Target missed{', and unchecked' if unchecked else ''}", Tone.WARY
        tone = Tone.BAD if goal.state is GoalState.CANCELLED else tone
    number = len(wanted)
    you = f"{count(number, 'thing') if number else 'nothing'} need{('s' if number < 2 else '')} you"
    checked = f"{unchecked:,} without a check" if unchecked else "checked"
    cautions = sum(map(has_caution, report.tasks))
    parts = [
        *([measures.arrows(measures.result(goal.measure))] if goal.measure else []),
        *([f"target {aim}"] if (aim := measures.target(goal)) else []),
        words.tally(goal) + (f", {cautions:,} with a caution" if cautions else ""),
        f"{count(len(landings), 'commit')} landed, {checked}" if landings else "nothing landed",
        *(
            [f"{count(len(goal.timed_out), 'decision')} taken by time-out"]
            if goal.timed_out
            else []
        ),
    ]
    return Headline(tone, f"{state}: {you}", "; ".join(parts))


def needs(goal: GoalStatus) -> list[Need]:
    """What holds work up comes first, then what to read, and last how to go on."""
    titles = {task.id: task.title for task in goal.tasks}
    found = [
        _question(question, titles.get(question.task or "", "")) for question in goal.open_questions
    ]
    asked = {question.task for question in goal.open_questions}
    for task in goal.tasks if goal.state.open else ():
        if task.state is TaskState.PARKED and task.id not in asked:
            commands = [f"midwatch logs {task.id}", f"midwatch retry {task.id}"]
            found.append(Need("parked", short(task.id), task.note or task.title, commands))
        if task.paused and not task.state.closed:
            found.append(Need("paused", short(task.id), task.title, [f"midwatch resume {task.id}"]))
    for task in goal.flagged:
        flags = tuple(Fact("Flag", flag, True) for flag in task.flags)
        diff = f"midwatch diff {task.id}"
        text = f"Read before you merge: {task.title}"
        found.append(Need("flagged", short(task.id), text, [diff], flags))
    if goal.awaits_approval:
        commands = [f"midwatch show {goal.id}", f"midwatch start {goal.id}"]
        found.append(Need("draft", "", "The plan needs your approval.", commands))
    if goal.state.open and goal.paused:
        found.append(Need("paused", "", "The goal is paused.", [f"midwatch resume {goal.id}"]))
    if goal.state.open and (goal.limit_reached or not goal.controller):
        why = f" It waits because {why}." if (why := waiting(goal)) else ""
        text = f"Nothing goes on until you run it again.{why}"
        kind = "limit" if goal.limit_reached else "stopped"
        found.append(Need(kind, "", text, [words.go_on_command(goal)]))
    return found


def waiting(goal: GoalStatus) -> str:
    return words.why_it_waits(goal).replace(f"{goal.id}/", "")


def _question(question: QuestionStatus, title: str) -> Need:
    kind, id = _ASKED.get(question.topic, "question"), question.id
    if held := question.held:  # its evidence is a diff, which `show` prints
        commands = [f"midwatch answer {id} {choice}" for choice in ("approve", "reject")]
        said = tuple(stated([Fact("Worker says", held.worker_says)]))
        return Need(
            kind, short(id), "\n".join(held.reasons), [f"midwatch show {id}", *commands], said
        )
    due = f", taken at {words.when(question.deadline)} if unanswered" if question.deadline else ""
    facts = (
        Fact("Task", f"{short(question.task)} {title}".strip()),
        Fact("Choices", " / ".join(question.choices)),
        Fact("Recommended", question.recommend + due if question.recommend else ""),
    )
    command = words.answer_command(question)
    return Need(kind, short(id), question.text, [command], tuple(stated(facts)))


def stats(report: Report) -> list[Stat]:
    usage, turns = report.goal.usage, report.turns
    done = sum(task.state is TaskState.DONE for task in report.tasks)
    sizes = [landing.size for task in report.tasks for landing in task.landings]
    known = [each for each in sizes if each]
    lines = f"+{sum(s.added for s in known):,} -{sum(s.removed for s in known):,} lines"
    took = durations.show(max(t.end for t in turns) - turns[0].start) if turns else ""
    unpriced = usage.cost_usd is not None and sum(t.usage.cost_usd is None for t in turns)
    return [
        best(report.goal) or Stat("Tasks done", f"{done:,}", f"of {len(report.tasks):,}"),
        Stat("Commits", f"{len(sizes):,}", lines if len(known) == len(sizes) else "size unknown"),
        Stat("Turns", f"{usage.turns:,}", f"over {took}" if took else ""),
        cost(usage, f"cost of {count(unpriced, 'turn')} unknown" if unpriced else ""),
    ]


def best(goal: GoalStatus) -> Stat | None:
    if (measure := goal.measure) is None:
        return None
    on_branch, ended = words.kept(goal)
    remark = f"from {show(measure.start, measure.unit)}, {on_branch:,} of {ended:,} kept"
    return Stat("Best", show(measure.best, measure.unit), remark)


def numbers(goal: GoalStatus) -> list[Fact]:
    """The measure and the ratchets."""
    return [
        Fact(label, measures.arrows(text))
        if label == "Best"
        else Fact(label, text, label == "Target" and measures.is_missed(goal))
        for label, text in measures.about(goal)
    ]


def cost(usage: Spend, gap: str) -> Stat:
    """`gap` says what the figure leaves out, if anything."""
    tokens = f"{words.tokens(usage.tokens)} tokens" if usage.tokens else "tokens unknown"
    remark = ", ".join(filter(None, [tokens, ("estimated" if usage.cost_estimated else ""), gap]))
    return Stat(
        "Cost", "unknown" if usage.cost_usd is None else words.dollars(usage.cost_usd), remark
    )


def remarks(goal: GoalStatus) -> list[Fact]:
    why, said = waiting(goal) if goal.controller else "", goal.leader.summary if goal.leader else ""
    return stated([Fact("Waiting", why), Fact("The leader says", said)])


def shares(report: Report) -> list[Fact]:
    return [
        Fact(f"By {kind}", f"{share.name}, {words.spend(share.usage)}")
        for kind, every in (("role", report.roles), ("agent", report.agents))
        for share in (every if len(every) > 1 else ())
    ]


def next_steps(goal: GoalStatus) -> list[Fact]:
    if not any(task.commits for task in goal.tasks):
        return []
    return [
        Fact("Keep, drop or send back each task", f"midwatch review {goal.id}"),
        Fact("Read the change", f"midwatch diff {goal.id}"),
        Fact("Take it", f"midwatch merge {goal.id}"),
    ]


def groups(report: Report) -> Groups:
    done = [task for task in report.tasks if task.state is TaskState.DONE]
    left = (t for t in report.tasks if t.state is not TaskState.DONE and not t.is_spare)
    return Groups(
        sorted(left, key=words.urgency),
        [task for task in done if task.commits],
        [task for task in done if task.no_change],
    )


def replan(each: Replanned) -> list[Fact]:
    return [Fact("Assumed", each.assumed), Fact("Found", each.found), Fact("Change", each.change)]

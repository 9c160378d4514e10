"""The whole of a goal, a task or a question: `show`."""

from collections.abc import Iterator

from midwatch.core.states import QuestionState, TaskState
from midwatch.operations.reading.details import GoalDetail, Shown, TaskDetail, TurnSummary
from midwatch.operations.reading.receipts import Receipt
from midwatch.operations.reading.status import QuestionStatus, moment
from midwatch.views import measures, words
from midwatch.views.terminal import goals, held, parts, receipt, team
from midwatch.views.terminal.page import BLANK, Line, field, line, section, verbatim

_EVENTS = 20
_MESSAGES = 5  # the latest; `show GOAL/leader` has them all


def describe(shown: Shown) -> Iterator[Line]:
    match shown:
        case GoalDetail():
            return _goal(shown)
        case TaskDetail():
            return _task(shown)
        case QuestionStatus():
            return _question(shown)
        case Receipt():
            return receipt.describe(shown)


def _goal(goal: GoalDetail) -> Iterator[Line]:
    yield from goals.describe(goal, repo=True, whole=True)
    yield from section("Answered", _answered(goal.questions))
    yield from team.replans(goal.replans)
    yield from section("Messages to the leader", team.messages(goal.messages[-_MESSAGES:]))
    width = parts.subject_width(goal)
    events = (
        parts.event_line(event, short=True, stamp=f"  {moment(event.at)}", width=width)
        for event in goal.events[-_EVENTS:]
    )
    yield from section("Latest events" if len(goal.events) > _EVENTS else "Events", events)


def _task(task: TaskDetail) -> Iterator[Line]:
    yield line((task.id, "bold"), "  ", parts.styled(words.task_state(task)))
    yield from (field("flag", (flag, "bold yellow")) for flag in task.flags)
    sleeping = task.state is TaskState.SLEEPING
    for label, text in (
        ("title", task.title),
        ("details", "" if task.details == task.title else task.details),
        ("after", ", ".join(task.after)),
        ("scope", " ".join(task.scope)),
        ("agent", task.agent or ""),
        ("lanes", str(task.lanes or "")),
        ("own checks", "\n".join(task.checks)),
        ("note", task.note),
        ("metrics", measures.metrics(task.experiment.metrics) if task.experiment else ""),
        ("wakes at", moment(task.wake_at) if sleeping and task.wake_at else ""),
        ("summary", words.quoted(task.summary)),
        ("landed", ", ".join(commit[:8] for commit in task.commits)),
        ("unlanded", f"work is kept: midwatch diff {task.id}" if task.unlanded_work else ""),
        ("its work", f"midwatch diff {task.id}" if task.experiment and task.experiment.ref else ""),
        ("spent", words.spend(task.usage)),
    ):
        if text:
            yield field(label, text)
    for merge in task.merges:
        yield from section("Merge", receipt.verdict_lines(merge))
    turns = sorted([*task.history, *task.reviews], key=lambda turn: turn.created_at)
    yield from section("Turns", _turn_rows(turns))
    yield from section("Messages", team.messages(task.messages))
    if task.feedback and not task.state.closed:
        yield from section("The next turn is told", [verbatim(task.feedback, indent=2)])
    yield from section("Answered", _answered(task.questions))
    asked = [question for question in task.questions if question.state is QuestionState.OPEN]
    yield from section("Questions for you", (row for q in asked for row in parts.question_lines(q)))


def _turn_rows(turns: list[TurnSummary]) -> Iterator[Line]:
    width = max([6, *(len(parts.label(turn.id)) for turn in turns)])
    for turn in turns:
        who = (
            "operator"
            if turn.attached
            else turn.agent + (f", lane {turn.lane}" if turn.lane else "")
        )
        who += f" on {turn.node}" if turn.node else ""
        lead = f"  {parts.label(turn.id):<{width}} ", (f"{moment(turn.created_at)}  {who}  ", "dim")
        yield Line([turn.note if turn.settled_at else (f"under way ({turn.phase})", "cyan")], lead)


def _answered(questions: list[QuestionStatus]) -> Iterator[Line]:
    for question in questions:
        if question.answer is not None:
            yield from parts.answered_lines(question)


def _question(question: QuestionStatus) -> Iterator[Line]:
    yield line((question.id, "bold"), "  ", parts.styled(question.state))
    if question.task:
        yield field("task", question.task)
    yield field("asked", moment(question.created_at))
    is_open = question.state is QuestionState.OPEN
    yield from held.in_full(question.held) if question.held else [field("question", question.text)]
    if question.held or is_open:
        yield BLANK
    if is_open:
        yield from parts.answer_lines(question, 2)
        return
    if question.choices:
        yield field("choices", " | ".join(question.choices))
    if question.answer is not None:
        yield field("answer", words.answer(question))
    if question.closed_at:
        yield field("closed", moment(question.closed_at))

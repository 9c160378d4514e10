"""What a morning has to look at, in order. These records are the output of `review --json`."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.states import TaskState
from midwatch.operations.context import Context
from midwatch.operations.handover import offers
from midwatch.operations.reading.notes import NoteStatus
from midwatch.operations.reading.report import TaskReport, report
from midwatch.operations.reading.status import GoalStatus, QuestionStatus


class Kind(StrEnum):
    """In the order in which they are shown."""

    HELD = auto()
    QUESTION = auto()
    PARKED = auto()
    FLAGGED = auto()
    LANDED = auto()
    NOTE = auto()


class Action(StrEnum):
    KEEP = auto()
    APPROVE = auto()
    ANSWER = auto()
    RETRY = auto()
    SEND_BACK = auto()
    DROP = auto()
    CANCEL = auto()  # in place of a drop, for a task that is not finished


class Item(Struct, frozen=True):
    id: str  # of its question or note, or else of its task
    kind: Kind
    task: TaskReport | None
    question: QuestionStatus | None
    actions: dict[Action, str | None]  # each with the command that does it; keeping needs none
    unapproved: list[str] = []  # the flagged candidates that keeping it approves
    seen: bool = False
    note: NoteStatus | None = None


class Agenda(Struct, frozen=True):
    goal: GoalStatus
    items: list[Item]
    left_out: int  # because they were seen
    dropping: list[str]  # the tasks of a drop that is not finished


def agenda(context: Context, id: str | None, *, everything: bool = False) -> Agenda:
    goal = context.goal(id)
    night = report(context, goal)
    with context.store.snapshot():
        flagged, wish = offers.flagged_changes(context, goal), context.store.drops.open(goal.id)
    unapproved = {each.commit: each.candidate for each in flagged if each.needs_approval}
    tasks = {task.id: task for task in night.tasks}
    items = [_asked(each, tasks.get(each.task or "")) for each in night.goal.open_questions]
    waiting = {item.task.id for item in items if item.task and item.task.state.open}
    for task in (task for task in night.tasks if task.id not in waiting):
        if task.state is TaskState.PARKED:
            items.append(_parked(task))
        elif task.commits and task.state is not TaskState.RUNNING:
            items.append(_landed(task, [unapproved[c] for c in task.commits if c in unapproved]))
    items += [_noted(note) for note in night.notes if not note.kept]
    items.sort(key=lambda item: list(Kind).index(item.kind))
    shown = [item for item in items if everything or not item.seen]
    return Agenda(night.goal, shown, len(items) - len(shown), wish.tasks if wish else [])


def _asked(question: QuestionStatus, task: TaskReport | None) -> Item:
    answer = f"midwatch answer {question.id}"
    actions: dict[Action, str | None]
    if question.held:
        actions = {
            Action.APPROVE: f"{answer} approve",
            Action.SEND_BACK: f'{answer} "reject: REMARK"',
            Action.CANCEL: f"midwatch cancel {question.task}",
        }
        return Item(question.id, Kind.HELD, task, question, actions)
    actions = {Action.ANSWER: f'{answer} "ANSWER"'}
    kind = Kind.PARKED if task and task.state is TaskState.PARKED else Kind.QUESTION
    return Item(question.id, kind, task, question, actions)


def _parked(task: TaskReport) -> Item:
    actions: dict[Action, str | None] = {
        Action.RETRY: f"midwatch retry {task.id}",
        Action.SEND_BACK: _send_back(task),
        Action.CANCEL: f"midwatch cancel {task.id}",
    }
    return Item(task.id, Kind.PARKED, task, None, actions)


def _landed(task: TaskReport, unapproved: list[str]) -> Item:
    actions: dict[Action, str | None] = {Action.KEEP: None}
    if task.state.closed:
        actions |= {Action.DROP: f"midwatch drop {task.id}", Action.SEND_BACK: _send_back(task)}
    else:
        actions[Action.CANCEL] = f"midwatch cancel {task.id}"
    seen = task.seen and not (unapproved and task.state.closed)
    kind = Kind.FLAGGED if task.flags else Kind.LANDED
    return Item(task.id, kind, task, None, actions, unapproved, seen)


def _noted(note: NoteStatus) -> Item:
    actions: dict[Action, str | None] = {
        Action.KEEP: f"midwatch notes --keep {note.id}",
        Action.DROP: f"midwatch notes --drop {note.id}",
    }
    return Item(note.id, Kind.NOTE, None, None, actions, note=note)


def _send_back(task: TaskReport) -> str:
    return f'midwatch retry {task.id} --because "REMARK"'

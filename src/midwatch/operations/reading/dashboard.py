"""What each page of the dashboard shows. A long list is read a page at a time."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from midwatch.core.records import Event, Goal, Task, Turn
from midwatch.operations.context import Context
from midwatch.operations.reading import logs, team
from midwatch.operations.reading.details import TaskDetail, task_detail
from midwatch.operations.reading.previews import Previews, previews
from midwatch.operations.reading.receipts import Receipt, receipt
from midwatch.operations.reading.report import Outlay, TurnSpan, spans
from midwatch.operations.reading.spending import AgentBudget, agent_budgets
from midwatch.operations.reading.status import GoalStatus, goal_status
from midwatch.store.store import Store

_T = TypeVar("_T")
_FINISHED = 12
_TURNS = 300
_ENTRIES = 200


class Sheet(Struct, Generic[_T], frozen=True):
    """A page that a person turns to by its number. `paging` has those that programs follow."""

    items: Sequence[_T]
    number: int  # from 1
    more: bool

    @classmethod
    def of(cls, every: Sequence[_T], number: int, size: int) -> "Sheet[_T]":
        """A number past the end gives the last page."""
        number = max(min(number, -(-len(every) // size)), 1)
        return cls(every[(number - 1) * size : number * size], number, len(every) > number * size)


class Overview(Struct, frozen=True):
    unfinished: list[GoalStatus]  # newest first, as are the finished
    finished: Sheet[GoalStatus]
    agents: list[AgentBudget]


class GoalView(Struct, frozen=True):
    goal: GoalStatus
    turns: list[TurnSpan]  # the latest, unless all were asked for
    all_turns: int
    outlays: Sequence[TurnSpan | Outlay]  # of every turn
    replans: list[team.Replanned]
    messages: list[team.MessageStatus]  # to the leader


class WorkView(Struct, frozen=True):
    """A task or a turn."""

    goal: Goal
    controller: bool
    task: TaskDetail
    turn: Receipt | None  # for a task, its latest
    transcript: Sheet[tuple[int, logs.Entry]]  # numbered, newest first
    diff: Previews


def overview(context: Context, page: int = 1) -> Overview:
    store = context.store
    unfinished = store.goals.open()
    ids = Sheet.of(store.goals.closed_ids(), page, _FINISHED)
    recent = [*unfinished, *map(store.goals.get, ids.items)]
    return Overview(
        [goal_status(context, goal.id) for goal in unfinished],
        Sheet([goal_status(context, id) for id in ids.items], ids.number, ids.more),
        agent_budgets(store, reversed(recent)),
    )


def activity(context: Context, goal: str | None, page: int, size: int) -> Sheet[Event]:
    """Newest first."""
    found = context.store.events.latest(goal, size + 1, (page - 1) * size)
    return Sheet(found[:size], page, len(found) > size)


def goal_view(context: Context, id: str, *, all_turns: bool = False) -> GoalView:
    store, goal = context.store, goal_status(context, id)
    with store.snapshot():
        turns = spans(store, id, store.now(), -1 if all_turns else _TURNS)
        number = store.turns.count_of(id)
        outlays = turns if number == len(turns) else _outlays(store, id)
        told = team.messages(store, store.tasks.get(goal.leader.id)) if goal.leader else []
        return GoalView(goal, turns, number, outlays, team.replans(store, id), told)


def work_view(context: Context, subject: Task | Turn, page: int = 1) -> WorkView:
    store = context.store
    with store.snapshot():
        goal = store.goals.get(subject.goal)
        if isinstance(subject, Task):
            id, turn = subject.id, store.turns.latest(subject.id)
        else:
            id, turn = subject.task, store.turns.get(subject.id)
        task = task_detail(store, store.tasks.get(id))
        shown = receipt(store, turn) if turn else None
    entries = list(enumerate(logs.entries(context, turn))) if turn else []
    change = previews(context, subject)
    transcript = Sheet.of(entries[::-1], page, _ENTRIES)
    return WorkView(goal, context.has_controller(goal.id), task, shown, transcript, change)


def _outlays(store: Store, goal: str) -> list[Outlay]:
    """From the charges, since a turn's own row holds its brief and is slow to read."""
    running = [(store.now(), turn.usage) for turn in store.turns.unsettled(goal)]
    return [Outlay(at, at, usage) for at, usage in (*store.charges.usages(goal), *running)]

"""What each page of the dashboard shows. A long list is read a page at a time."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core.budgets import Allowance
from midwatch.core.records import Event, Goal, Task, Turn
from midwatch.operations.context import Context
from midwatch.operations.reading import logs, team, unmerged
from midwatch.operations.reading.details import TaskDetail, task_detail
from midwatch.operations.reading.measures import ExperimentReport, experiment_report
from midwatch.operations.reading.notes import NoteStatus, note_statuses
from midwatch.operations.reading.previews import Previews, previews
from midwatch.operations.reading.receipts import Receipt, receipt
from midwatch.operations.reading.report import Outlay, TurnSpan, spans
from midwatch.operations.reading.spending import AgentBudget, agent_budgets
from midwatch.operations.reading.status import GoalStatus, TaskStatus, goal_status, task_statuses
from midwatch.store.store import Store

_T = TypeVar("_T")
_FINISHED = 12
_TURNS = 300
_ENTRIES = 200
_LANDINGS = 10


class Sheet(Struct, Generic[_T], frozen=True):
    """A page that a person turns to by its number. `paging` has those that programs follow."""

    items: Sequence[_T]
    number: int  # from 1
    more: bool
    upto: int = 0  # for a list that grows at its top: the end from which further pages count

    @classmethod
    def of(cls, every: Sequence[_T], number: int, size: int) -> "Sheet[_T]":
        """A number past the end gives the last page."""
        number = max(min(number, -(-len(every) // size)), 1)
        return cls(every[(number - 1) * size : number * size], number, len(every) > number * size)


class Overview(Struct, frozen=True):
    unfinished: list[GoalStatus]  # newest first, as are the finished
    finished: Sheet[GoalStatus]
    agents: list[AgentBudget]
    wanting: list[GoalStatus]  # all that may need the operator, however old
    merged: set[str]  # of their tasks


class GoalView(Struct, frozen=True):
    goal: GoalStatus
    turns: list[TurnSpan]  # the latest, unless all were asked for
    all_turns: int
    outlays: Sequence[TurnSpan | Outlay]  # of every turn
    replans: list[team.Replanned]
    messages: list[team.MessageStatus]  # to the leader
    limits: Allowance
    merged: set[str]  # tasks
    handover: unmerged.Handover | None  # None if nothing is left to merge
    behind: str  # the branch that `sync` would bring in
    experiments: list[ExperimentReport]
    notes: list[NoteStatus]


class WorkView(Struct, frozen=True):
    """A task or a turn."""

    goal: Goal
    controller: bool
    task: TaskDetail
    turn: Receipt | None  # for a task, its latest
    transcript: Sheet[tuple[int, logs.Entry]]  # numbered, newest first
    diff: Previews
    landings: list[Receipt]  # a task's earlier turns that landed, newest first
    unseen: list[TaskStatus]  # the goal's other tasks that are left to keep or drop
    dropping: bool


def overview(context: Context, page: int = 1) -> Overview:
    store = context.store
    unfinished = store.goals.open()
    ids = Sheet.of(store.goals.closed_ids(), page, _FINISHED)
    recent = [*unfinished, *map(store.goals.get, ids.items)]
    wanting = [*unfinished, *map(store.goals.get, store.goals.closed_with_loose_ends())]
    status = {id: goal_status(context, id) for id in {goal.id for goal in (*recent, *wanting)}}
    flagged = (goal for goal in wanting if status[goal.id].flagged)
    return Overview(
        [status[goal.id] for goal in unfinished],
        Sheet([status[id] for id in ids.items], ids.number, ids.more),
        agent_budgets(store, reversed(recent)),
        [status[goal.id] for goal in wanting],
        {task for goal in flagged for task in unmerged.merged_tasks(context, goal)},
    )


def unseen(tasks: Sequence[TaskStatus], merged: set[str]) -> list[TaskStatus]:
    """Those whose landed work the operator has yet to keep or drop, flagged ones first."""
    found = (t for t in tasks if t.commits and t.state.closed and not (t.seen or t.id in merged))
    return sorted(found, key=lambda task: not task.flags)


def activity(
    context: Context, goal: str | None, page: int, size: int, upto: int | None = None
) -> Sheet[Event]:
    """Newest first. Only the first page follows what is new."""
    last = upto if upto and page > 1 else context.store.events.last_id()
    found = context.store.events.latest(goal, size + 1, (page - 1) * size, last)
    return Sheet(found[:size], page, len(found) > size, last)


def goal_view(context: Context, id: str, *, all_turns: bool = False) -> GoalView:
    store, goal = context.store, goal_status(context, id)
    with store.snapshot():
        turns = spans(store, id, store.now(), -1 if all_turns else _TURNS)
        number = store.turns.count_of(id)
        outlays = turns if number == len(turns) else _outlays(store, id)
        told = team.messages(store, store.tasks.get(goal.leader.id)) if goal.leader else []
        stored, replans = store.goals.get(id), team.replans(store, id)
        experiments = list(map(experiment_report, store.experiments.of(id)))
    settings = stored.settings
    has_more = stored.head != (stored.merged_head or stored.start)
    return GoalView(
        goal,
        turns,
        number,
        outlays,
        replans,
        told,
        Allowance(stored.turn_limit, settings.max_tokens, settings.max_cost, settings.until),
        unmerged.merged_tasks(context, stored),
        unmerged.handover(context, stored) if has_more else None,
        unmerged.lags_behind(stored) if has_more or stored.state.open else "",
        experiments,
        note_statuses(context.store, goal.id),
    )


def work_view(
    context: Context, subject: Task | Turn, page: int = 1, upto: int | None = None
) -> WorkView:
    """Only the first page of the transcript follows what is new."""
    store = context.store
    with store.snapshot():
        goal = store.goals.get(subject.goal)
        if isinstance(subject, Task):
            id, turn = subject.id, store.turns.latest(subject.id)
        else:
            id, turn = subject.task, store.turns.get(subject.id)
        task = task_detail(store, store.tasks.get(id))
        shown = receipt(store, turn) if turn else None
        landings = _landings(store, subject, turn) if isinstance(subject, Task) else []
        others = [each for each in store.tasks.of(goal.id) if each.id != id]
        others_now, wish = task_statuses(store, goal.id, others), store.drops.open(goal.id)
    entries = list(enumerate(logs.entries(context, turn))) if turn else []
    entries = entries[:upto] if page > 1 else entries
    change = previews(context, subject)
    return WorkView(
        goal,
        context.has_controller(goal.id),
        task,
        shown,
        replace(Sheet.of(entries[::-1], page, _ENTRIES), upto=len(entries)),
        change,
        landings,
        unseen(others_now, unmerged.merged_tasks(context, goal)),
        bool(wish and id in wish.tasks),
    )


def _landings(store: Store, task: Task, latest: Turn | None) -> list[Receipt]:
    landed = [each.turn for each in reversed(store.candidates.landed_of_task(task.id))]
    earlier = [id for id in landed if id and not (latest and id == latest.id)]
    return [receipt(store, store.turns.get(id)) for id in earlier[:_LANDINGS]]


def _outlays(store: Store, goal: str) -> list[Outlay]:
    """From the charges, since a turn's own row holds its brief and is slow to read."""
    running = [(store.now(), turn.usage) for turn in store.turns.unsettled(goal)]
    return [Outlay(at, at, usage) for at, usage in (*store.charges.usages(goal), *running)]

"""`show`: the whole of a goal, a task, a question or a turn."""

from msgspec import Struct
from msgspec.structs import asdict

from midwatch.core.ids import review_of
from midwatch.core.records import Event, Goal, Question, Task, Turn
from midwatch.core.results import Outcome, Role
from midwatch.core.states import Phase
from midwatch.core.usage import Usage
from midwatch.operations.context import Context
from midwatch.operations.reading import team
from midwatch.operations.reading.measures import ExperimentReport, experiment_report
from midwatch.operations.reading.receipts import (
    Receipt,
    VerdictReceipt,
    receipt,
    verdict_receipt,
)
from midwatch.operations.reading.spending import Spend
from midwatch.operations.reading.status import (
    GoalStatus,
    QuestionStatus,
    TaskStatus,
    goal_status,
    question_status,
    task_statuses,
)
from midwatch.store.store import Store


class TurnSummary(Struct, frozen=True):
    id: str
    agent: str
    phase: Phase
    outcome: Outcome | None
    note: str
    usage: Usage
    created_at: float
    settled_at: float | None
    role: Role
    lane: int | None
    attached: bool
    node: str | None


class TaskDetail(TaskStatus, frozen=True):
    goal: str
    details: str
    checks: list[str]  # on top of the goal's
    summary: str  # the worker's last words
    feedback: str  # what the next brief says about the last attempt
    usage: Spend  # with that of its reviews
    history: list[TurnSummary]
    questions: list[QuestionStatus]
    role: Role
    scope: list[str]
    agent: str | None  # None is the goal's workers
    lanes: int | None  # None is the goal's setting
    reviews: list[TurnSummary]
    messages: list[team.MessageStatus]
    merges: list[VerdictReceipt]  # of `sync`, which needed no turn
    experiment: ExperimentReport | None  # once it has ended


class GoalDetail(GoalStatus, frozen=True):
    events: list[Event]
    replans: list[team.Replanned]
    messages: list[team.MessageStatus]  # to the leader


Shown = GoalDetail | TaskDetail | QuestionStatus | Receipt


def show(context: Context, id: str | None = None) -> Shown:
    store, subject = context.store, context.subject(id)
    if isinstance(subject, Goal):
        found = goal_status(context, subject.id, whole=True)
        return GoalDetail(
            **asdict(found),
            events=store.events.of(found.id),
            replans=team.replans(store, found.id),
            messages=team.messages(store, store.tasks.get(found.leader.id)) if found.leader else [],
        )
    if isinstance(subject, Question):
        return question_status(subject)
    with store.snapshot():
        if isinstance(subject, Task):
            return task_detail(store, store.tasks.get(subject.id))
        return receipt(store, store.turns.get(subject.id))


def task_detail(store: Store, task: Task) -> TaskDetail:
    own, reviews = store.turns.of_task(task.id), store.turns.of_task(review_of(task.id))
    turns = [*own, *reviews]
    charges = [charge for turn in turns if (charge := store.charges.find(turn.id))]
    free = sum(not charge.turns for charge in charges)
    free += sum(turn.launch.attached and not turn.settled_at for turn in turns)
    unmeasured = sum(charge.turns for charge in charges if not charge.usage.known)
    asked = store.questions.about(task)
    merges = store.candidates.of_turn(task.id, None)
    experiment = store.experiments.find(task.id)
    return TaskDetail(
        **asdict(task_statuses(store, task.goal, [task])[0]),
        goal=task.goal,
        details=task.details,
        checks=task.checks,
        summary=task.summary,
        feedback=task.feedback,
        usage=Spend.of(len(turns) - free, unmeasured, sum((t.usage for t in turns), Usage())),
        history=[turn_summary(turn) for turn in own],
        questions=[question_status(question) for question in asked],
        role=task.role,
        scope=task.scope,
        agent=task.agent,
        lanes=task.lanes,
        reviews=[turn_summary(turn) for turn in reviews],
        messages=team.messages(store, task),
        merges=[verdict_receipt(store, candidate) for candidate in merges],
        experiment=experiment_report(experiment) if experiment else None,
    )


def turn_summary(turn: Turn) -> TurnSummary:
    return TurnSummary(
        id=turn.id,
        agent=turn.launch.agent.name,
        phase=turn.phase,
        outcome=turn.claim.outcome if turn.claim else None,
        note=turn.note,
        usage=turn.usage,
        created_at=turn.created_at,
        settled_at=turn.settled_at,
        role=turn.role,
        lane=turn.lane or None,
        attached=turn.launch.attached,
        node=turn.node or None,
    )

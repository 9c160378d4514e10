"""What the views say about a goal's team: its leader, its plan, and where work and messages are."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.ids import leader_of, notes_of, reviewed_by
from midwatch.core.records import Goal, Message, Task, Turn
from midwatch.core.results import Role
from midwatch.core.states import DeliveryState, GoalState, Phase, TaskState
from midwatch.store.store import Store


class Stage(StrEnum):
    """What a running task is in, if not simply a turn or its checks."""

    REVIEW = auto()
    LANES = auto()
    ATTACHED = auto()


class Silence(StrEnum):
    QUIET = auto()  # for a third of `limits.stall`
    STALLED = auto()


class Fate(StrEnum):
    QUEUED = auto()
    SENT = auto()  # with no receipt yet
    DELIVERED = auto()
    UNDELIVERED = auto()  # and no turn is to come


class Leader(Struct, frozen=True):
    id: str
    agents: list[str]
    state: TaskState
    turns: int
    summary: str
    note: str


class Planned(Struct, frozen=True):
    """A task of a draft, with all that the operator approves."""

    id: str
    title: str
    details: str
    after: list[str]
    scope: list[str]
    checks: list[str]  # on top of the goal's
    lanes: int


class Replanned(Struct, frozen=True):
    at: float
    assumed: str
    found: str
    change: str


class MessageStatus(Struct, frozen=True):
    id: str
    text: str
    created_at: float
    fate: Fate
    turn: str | None  # the last one that carried it
    reason: str  # why it has not arrived, if there is more to say than that it waits


def leader(store: Store, goal: Goal) -> Leader | None:
    duty = store.tasks.find(leader_of(goal.id))
    if duty is None or not goal.settings.leader:
        return None
    agents = [agent.name for agent in goal.settings.leader]
    return Leader(duty.id, agents, duty.state, duty.turns, duty.summary, duty.note)


def is_planned(store: Store, of: Leader | None) -> bool:
    return of is None or (of.state is TaskState.IDLE and not store.messages.any_unread(of.id))


def plan(goal: Goal, every: list[Task], after: dict[str, list[str]]) -> list[Planned]:
    lanes = goal.settings.lanes
    return [
        Planned(t.id, t.title, t.details, after[t.id], t.scope, t.checks, t.lanes or lanes)
        for t in (every if goal.state is GoalState.DRAFT else ())
        if not t.state.closed
    ]


def notes(store: Store, goal: str) -> list[str]:
    return [note.text for note in store.messages.of(notes_of(goal))]


def replans(store: Store, goal: str) -> list[Replanned]:
    return [
        Replanned(each.at, each.replan.assumed, each.replan.found, each.replan.change)
        for each in store.revisions.of(goal)
    ]


def stages(store: Store, goal: str) -> dict[str, Stage]:
    found = {}
    for turn in store.turns.unsettled(goal):
        if turn.launch.attached:
            found[turn.task] = Stage.ATTACHED
        elif turn.lane and store.turns.is_in_lanes(turn.task):
            found[turn.task] = Stage.LANES
    reviews = (duty for duty in store.tasks.open_duties(goal) if duty.role is Role.REVIEWER)
    return found | {reviewed_by(duty.id): Stage.REVIEW for duty in reviews}


def silence(turn: Turn, stall: float, now: float) -> Silence | None:
    if turn.phase is not Phase.STARTED or turn.launch.attached:
        return None
    if turn.stalled:
        return Silence.STALLED
    return Silence.QUIET if now - (turn.active_at or now) >= stall / 3 else None


def messages(store: Store, task: Task) -> list[MessageStatus]:
    goal = store.goals.get(task.goal)
    ended = goal.state if not goal.state.open else None
    if task.state is TaskState.CANCELLED:
        over = "the task is cancelled"
    else:
        over = f"the goal is {ended}" if ended else ""
    return [_message(store, message, over) for message in store.messages.of(task.id)]


def _message(store: Store, message: Message, over: str) -> MessageStatus:
    delivery = store.deliveries.find(message.delivery)
    fate, reasons = Fate.UNDELIVERED if over else Fate.QUEUED, [over]
    if message.consumed or (message.turn and delivery and delivery.state is DeliveryState.ACCEPTED):
        fate, reasons = Fate.DELIVERED, []
    elif delivery and delivery.state is DeliveryState.SUBMITTING:
        fate, reasons = Fate.SENT, []
    elif delivery and delivery.state is DeliveryState.ACCEPTED:
        reasons.append(f"{delivery.turn} had it, but gave no result")
    elif delivery:
        how = "may have missed it" if delivery.state is DeliveryState.UNKNOWN else "did not take it"
        reasons.append(f"{delivery.turn} {how}: {delivery.reason}".removesuffix(": "))
    turn, reason = delivery.turn if delivery else None, "; ".join(filter(None, reasons))
    return MessageStatus(message.id, message.text, message.created_at, fate, turn, reason)

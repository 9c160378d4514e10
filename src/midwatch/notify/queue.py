"""The queue of notifications. Call what writes inside the transaction of the cause."""

from msgspec import Struct

from midwatch.core.budgets import UNKNOWN_COOLDOWN
from midwatch.core.ids import goal_of
from midwatch.core.notifications import MOST_TRIES, Destination, NotificationKind, Sending
from midwatch.core.records import Goal, Notification, Question, Topic, Turn
from midwatch.core.states import QuestionState
from midwatch.core.text import count
from midwatch.notify import limits
from midwatch.store import spending
from midwatch.store.store import Store
from midwatch.system.crash import Step


class Undelivered(Struct, frozen=True):
    """The notifications that one destination has failed to take."""

    destination: str
    count: int
    fault: str  # the latest
    given_up: bool


def add(
    store: Store, goal: Goal, kind: NotificationKind, subject: str, until: float | None = None
) -> None:
    if goal.settings.notifies:
        id = f"{goal.id}/n{store.notifications.count_of(goal.id) + 1}"
        store.notifications.insert(
            Notification(id=id, goal=goal.id, news=kind, subject=subject, until=until)
        )


def add_cooldown(
    store: Store, goal: Goal, turn: Turn, *, began: bool, asked: bool, task_done: bool
) -> None:
    """As a turn settles, if it leaves its agent waiting while there is work to do.

    `began` says that this turn hit a usage limit, and `asked` that it raised a question.
    """
    if not (goal.settings.notifies and goal.state.open):
        return
    agent, stored = turn.launch.agent, store.cooldowns.find(turn.launch.agent.name)
    if stored and stored.until > store.now() and (asked or not began):
        return  # a question tells of this wait, or the turn that began it has
    if (until := spending.standing(store, agent).rests_until) is None:
        return
    if task_done and not store.tasks.any_open(goal.id, but=turn.task):
        return
    # Turns at once meet the same limit, and a rolling quota is used up again by every turn.
    same_within = agent.quota.window if agent.quota and not began else UNKNOWN_COOLDOWN
    told = store.notifications.latest(goal.id, NotificationKind.COOLDOWN, agent.name)
    if told is None or until > (told.until or 0) + same_within:
        add(store, goal, NotificationKind.COOLDOWN, agent.name, until)
    elif told.pending:
        store.notifications.update(told, until=until)


def add_limit(store: Store, goal: Goal) -> None:
    """A limit is a state and no event, so any run that ends at it may be the one to say so."""
    limit = limits.reached(store, goal)
    if limit and not store.notifications.latest(goal.id, NotificationKind.LIMIT, limit[0]):
        with store.transaction(Step.QUEUE_LIMIT):
            add(store, goal, NotificationKind.LIMIT, limit[0])


def add_question(store: Store, question: Question) -> None:
    goal = store.goals.get(question.goal)
    if goal.settings.notifies and (told := _told_before(store, question)):
        store.notifications.update(told, subject=question.id)
    else:
        add(store, goal, NotificationKind.QUESTION, question.id)


def _told_before(store: Store, question: Question) -> Notification | None:
    """Each `run` tries an agent that cannot work again. Under cron, that is still one failure."""
    if question.topic is not Topic.AGENT:
        return None
    before = store.questions.previous(question)
    if before is None or before.state is not QuestionState.WITHDRAWN:
        return None
    if store.turns.any_result_since(question.goal, before.created_at):
        return None
    told = store.notifications.latest(question.goal, NotificationKind.QUESTION, before.id)
    return told if told and any(sending.sent for sending in told.sendings) else None


def sending(notification: Notification, to: Destination) -> Sending:
    known = (each for each in notification.sendings if each.destination == to.id)
    return next(known, Sending(to.id, to.name))


def record(store: Store, ids: list[str], to: Destination, fault: str) -> None:
    """One try at sending these, as one message."""
    given_up = 0
    for notification in map(store.notifications.get, ids):
        tried = Sending(to.id, to.name, sending(notification, to).tries + 1, fault)
        others = [each for each in notification.sendings if each.destination != to.id]
        store.notifications.update(notification, sendings=[*others, tried])
        given_up += tried.over and not tried.sent
    goal, what = goal_of(ids[0]), count(len(ids), "notification")
    if not fault:
        store.log(goal, "notified", f"sent {what} to {to.name}")
    elif given_up:
        what = f"{count(given_up, 'notification')} to {to.name} after {MOST_TRIES} tries"
        store.log(goal, "notice", f"gave up on {what}: {fault}")
    else:
        store.log(goal, "notice", f"could not send {what} to {to.name}: {fault}")


def close(store: Store, notification: Notification) -> None:
    """It has nowhere left to go, or its cause has passed. Tries that were cut short are moot."""
    over = [each for each in notification.sendings if each.over]
    store.notifications.update(notification, pending=False, sendings=over)


def undelivered(store: Store, goal: Goal) -> list[Undelivered]:
    if not goal.settings.notifies:
        return []
    faults: dict[tuple[str, bool], list[str]] = {}
    for notification in store.notifications.latest_of(goal.id, 100 if goal.is_standing else -1):
        for each in notification.sendings:
            if each.fault:
                faults.setdefault((each.name, each.over), []).append(each.fault)
    return [Undelivered(name, len(said), said[-1], over) for (name, over), said in faults.items()]

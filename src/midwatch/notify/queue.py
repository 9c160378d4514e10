"""The queue of notifications. Call what writes inside the transaction of the cause."""

from msgspec import Struct

from midwatch.core.notifications import MOST_TRIES, Destination, NotificationKind, Sending
from midwatch.core.records import Goal, Notification, Question, Topic
from midwatch.core.states import QuestionState
from midwatch.core.text import count
from midwatch.store.store import Store


class Undelivered(Struct, frozen=True):
    """The notifications that one destination has failed to take."""

    destination: str
    count: int
    fault: str  # the latest
    given_up: bool


def queue(
    store: Store, goal: Goal, news: NotificationKind, subject: str, until: float | None = None
) -> None:
    if goal.settings.notifies:
        id = f"{goal.id}/n{store.notifications.count('goal = ?', goal.id) + 1}"
        store.notifications.insert(
            Notification(id=id, goal=goal.id, news=news, subject=subject, until=until)
        )


def latest(store: Store, goal: str, news: NotificationKind, subject: str) -> Notification | None:
    """One that was dropped unsent has told nobody, and does not count."""
    about = "goal = ? AND subject = ? AND news = ? AND (pending OR sendings != '[]')"
    return store.notifications.first(f"{about} ORDER BY rowid DESC", goal, subject, news)


def pending(store: Store, goal: str) -> list[Notification]:
    return store.notifications.where("goal = ? AND pending = 1 ORDER BY rowid", goal)


def queue_question(store: Store, question: Question) -> None:
    goal = store.goals.get(question.goal)
    if goal.settings.notifies and (told := _told_before(store, question)):
        store.notifications.update(told, subject=question.id)
    else:
        queue(store, goal, NotificationKind.QUESTION, question.id)


def _told_before(store: Store, question: Question) -> Notification | None:
    """Each `run` tries an agent that cannot work again. Under cron, that is still one failure."""
    if question.topic is not Topic.AGENT:
        return None
    same = "goal = ? AND key = ? AND id != ? ORDER BY rowid DESC"
    before = store.questions.first(same, question.goal, question.key, question.id)
    if before is None or before.state is not QuestionState.WITHDRAWN:
        return None
    worked = "goal = ? AND result IS NOT NULL AND created_at > ?"
    if store.turns.count(worked, question.goal, before.created_at):
        return None
    told = latest(store, question.goal, NotificationKind.QUESTION, before.id)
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
    goal, what = ids[0].partition("/")[0], count(len(ids), "notification")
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
    for notification in store.notifications.where("goal = ? ORDER BY rowid", goal.id):
        for each in notification.sendings:
            if each.fault:
                faults.setdefault((each.name, each.over), []).append(each.fault)
    return [Undelivered(name, len(said), said[-1], over) for (name, over), said in faults.items()]

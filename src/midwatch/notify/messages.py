"""Whether a queued notification is still true, and its words."""

import re
import time

from midwatch.core.notifications import Note, NotificationKind
from midwatch.core.records import Goal, Notification, Question, Topic
from midwatch.core.secrets import Masker
from midwatch.core.states import GoalState
from midwatch.core.text import count, first_line, one_line
from midwatch.notify import limits
from midwatch.store import spending
from midwatch.store.store import Store
from midwatch.wording.findings import hold_reasons
from midwatch.wording.measures import progress

_IN_FULL = 3  # of the notifications that go as one message
_MENTION = re.compile(r"@(?=everyone|here|channel|all|room)|<(?=[@!])")


def still_true(store: Store, goal: Goal, queued: list[Notification]) -> list[Notification]:
    asked = {question.id for question in store.questions.open(goal.id)}

    def holds(notification: Notification) -> bool:
        match notification.news:
            case NotificationKind.QUESTION:
                return notification.subject in asked
            case NotificationKind.COOLDOWN:
                return goal.state.open and _cooldown(store, goal, notification.subject) is not None
            case NotificationKind.LIMIT:
                limit = limits.reached(store, goal)
                return goal.state.open and limit is not None and limit[0] == notification.subject
            case NotificationKind.END:
                return notification.subject == str(goal.closed_at) and not goal.state.open

    return list(filter(holds, queued))


def note(store: Store, goal: Goal, queued: list[Notification], masker: Masker) -> Note:
    """One message for all of these, which are still true."""
    urgent = sorted(queued, key=lambda each: list(NotificationKind).index(each.news))
    notes = [_note(store, goal, each, masker) for each in urgent[:_IN_FULL]]
    title, parts = notes[0].title, [each.body for each in notes]
    if len(queued) > 1:
        title += f", and {len(queued) - 1:,} more"
    if len(queued) > _IN_FULL:
        parts.append(f"And {len(queued) - _IN_FULL:,} more: midwatch status {goal.id}")
    # A zero-width space keeps an agent's words from paging a whole chat room.
    body = _MENTION.sub("\\g<0>\u200b", masker.text("\n\n".join(parts)))
    return Note(f"Midwatch: {goal.id} {title}", body)


def _note(store: Store, goal: Goal, notification: Notification, masker: Masker) -> Note:
    match notification.news:
        case NotificationKind.QUESTION:
            return _question(masker.record(store.questions.get(notification.subject)))
        case NotificationKind.COOLDOWN:
            told = _cooldown(store, goal, notification.subject) or "The wait is over."
            return Note("has a waiting agent", f"{told}\nmidwatch status {goal.id}")
        case NotificationKind.LIMIT:
            option = (limits.reached(store, goal) or ("", ""))[1]
            go_on = f"To go on, in {goal.checkout}:\nmidwatch run --goal {goal.id} {option}"
            told = f"Stopped at {notification.subject}. {_tally(store, goal)}"
            return Note("reached a limit", f"{told}\n{go_on}".rstrip())
        case NotificationKind.END:
            title = "is done" if goal.state is GoalState.DONE else f"is {goal.state}"
            title += ", but missed its target" if goal.has_missed_target else ""
            objective = first_line(masker.text(goal.objective), 150)
            return Note(title, f"{objective}\n{_tally(store, goal)}\nmidwatch report {goal.id}")


def _question(question: Question) -> Note:
    if question.hold:
        reason = hold_reasons(question.task or question.goal, question.hold)[0]
        told = f"{one_line(reason, 300)}\nRead it, then approve or reject:"
        return Note("holds a change for you", f"{told}\nmidwatch show {question.id}")
    lines = [one_line(question.text, 300)]
    if question.choices:
        lines.append(one_line(f"Choices: {' | '.join(question.choices)}", 120))
    if question.deadline:
        advice = one_line(question.recommend, 60)
        lines.append(f"Unanswered at {_moment(question.deadline)}, it takes: {advice}")
    lines.append(f'midwatch answer {question.id} "YOUR ANSWER"')
    titles = {Topic.COOLDOWN: "has a waiting agent", Topic.NOTICE: "has a notice for you"}
    return Note(titles.get(question.topic, "needs an answer"), "\n".join(lines))


def _cooldown(store: Store, goal: Goal, name: str) -> str | None:
    for agent in goal.settings.all_agents:
        if agent.name == name and (standing := spending.standing(store, agent)).rests_until:
            return f"{name} {standing.why} and waits until {_moment(standing.rests_until)}."
    return None


def _tally(store: Store, goal: Goal) -> str:
    done = store.tasks.count_done(goal.id)
    told = f"{done:,} of {count(store.tasks.count_of(goal.id), 'task')} done"
    if so_far := progress(goal):
        kept, tried = store.experiments.count_kept(goal.id), store.experiments.count_of(goal.id)
        aim = f", for a target of {goal.flags.target}" if goal.flags.target else ""
        told = f"{so_far}{aim}. {kept:,} of {count(tried, 'experiment')} kept"
    cost = "" if goal.usage.cost_usd is None else f", for ${goal.usage.cost_usd:,.2f}"
    flags = len(store.candidates.flagged(goal.id))
    warning = f" The guard flagged {count(flags, 'change')}." if flags else ""
    return f"{told} in {count(goal.turns, 'turn')}{cost}.{warning}"


def _moment(at: float) -> str:
    return time.strftime("%b %d %H:%M %Z", time.localtime(at))

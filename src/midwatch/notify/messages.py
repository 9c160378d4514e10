"""The news that the controller queues, whether it still holds, and its words."""

import re
import time

from midwatch.core.budgets import UNKNOWN_REST, Allowance, lifting
from midwatch.core.notifications import Note, NotificationKind
from midwatch.core.records import Goal, Notification, Question, Topic, Turn
from midwatch.core.secrets import Masker
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count, first_line, one_line
from midwatch.lifecycle import questions, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.notify import queue
from midwatch.store import spending
from midwatch.store.store import Store
from midwatch.system.crash import Step

_IN_FULL = 3  # of the notifications that go as one message
_MENTION = re.compile(r"@(?=everyone|here|channel|all|room)|<(?=[@!])")


def queue_rest(store: Store, goal: Goal, turn: Turn, decision: Decision) -> None:
    """As a turn settles: does it leave its agent resting, with work still to do?"""
    if not (goal.settings.notifies and goal.state.open):
        return
    agent, stored = turn.launch.agent, store.rests.find(turn.launch.agent.name)
    if stored and stored.until > store.now() and (decision.ask or not decision.rest):
        return  # a question tells of this rest, or the turn that began it has
    if (until := spending.standing(store, agent).rests_until) is None:
        return
    others = f"goal = ? AND {tasks.OPEN} AND id != ?"
    if decision.state is TaskState.DONE and not store.tasks.first(others, goal.id, turn.task):
        return
    # Turns at once meet the same limit, and a rolling quota is used up again by every turn.
    same_within = agent.quota.window if agent.quota and not decision.rest else UNKNOWN_REST
    told = queue.latest(store, goal.id, NotificationKind.REST, agent.name)
    if told is None or until > (told.until or 0) + same_within:
        queue.queue(store, goal, NotificationKind.REST, agent.name, until)
    elif told.pending:
        store.notifications.update(told, until=until)


def queue_limit(store: Store, goal: Goal) -> None:
    """A limit is a state and no event, so any run that ends at it may be the one to say so."""
    limit = _limit(store, goal)
    if limit and not queue.latest(store, goal.id, NotificationKind.LIMIT, limit[0]):
        with store.transaction(Step.QUEUE_LIMIT):
            queue.queue(store, goal, NotificationKind.LIMIT, limit[0])


def still_true(store: Store, goal: Goal, queued: list[Notification]) -> list[Notification]:
    asked = {question.id for question in questions.open_in(store, goal.id)}

    def holds(notification: Notification) -> bool:
        match notification.news:
            case NotificationKind.QUESTION:
                return notification.subject in asked
            case NotificationKind.REST:
                return goal.state.open and _rest(store, goal, notification.subject) is not None
            case NotificationKind.LIMIT:
                limit = _limit(store, goal)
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
        case NotificationKind.REST:
            told = _rest(store, goal, notification.subject) or "The rest is over."
            return Note("has a waiting agent", f"{told}\nmidwatch status {goal.id}")
        case NotificationKind.LIMIT:
            option = (_limit(store, goal) or ("", ""))[1]
            go_on = f"To go on, in {goal.checkout}:\nmidwatch run --goal {goal.id} {option}"
            told = f"Stopped at {notification.subject}. {_tally(store, goal)}"
            return Note("reached a limit", f"{told}\n{go_on}".rstrip())
        case NotificationKind.END:
            title = "is done" if goal.state is GoalState.DONE else f"is {goal.state}"
            objective = first_line(masker.text(goal.objective), 150)
            return Note(title, f"{objective}\n{_tally(store, goal)}\nmidwatch report {goal.id}")


def _question(question: Question) -> Note:
    if question.topic is Topic.APPROVAL:  # its text goes on with the diff
        told = f"{first_line(question.text, 300)}\nRead it, then approve or reject:"
        return Note("holds a change for you", f"{told}\nmidwatch show {question.id}")
    lines = [one_line(question.text, 300)]
    if question.choices:
        lines.append(one_line(f"Choices: {' | '.join(question.choices)}", 120))
    if question.deadline:
        advice = one_line(question.recommend, 60)
        lines.append(f"Unanswered at {_moment(question.deadline)}, it takes: {advice}")
    lines.append(f'midwatch answer {question.id} "YOUR ANSWER"')
    titles = {Topic.REST: "has a waiting agent", Topic.NOTICE: "has a notice for you"}
    return Note(titles.get(question.topic, "needs an answer"), "\n".join(lines))


def _rest(store: Store, goal: Goal, name: str) -> str | None:
    for agent in goal.settings.all_agents:
        if agent.name == name and (standing := spending.standing(store, agent)).rests_until:
            return f"{name} {standing.why} and waits until {_moment(standing.rests_until)}."
    return None


def _limit(store: Store, goal: Goal) -> tuple[str, str] | None:
    """The limit that is reached, and an option that lifts it."""
    settings, usage = goal.settings, goal.usage
    if (limit := spending.goal_left(store, goal).used_up(store.now())) is None:
        return None
    # In UTC, since these words identify the limit and cron may have another zone.
    end = time.strftime("%b %d %H:%M:%S UTC", time.gmtime(settings.until))
    name = {
        "turns": f"the limit of {count(goal.turn_limit, 'turn')}",
        "tokens": f"the limit of {Allowance(tokens=settings.max_tokens)}",
        "cost": f"the limit of {Allowance(cost=settings.max_cost)}",
        "time": f"its time limit, {end}",
    }[limit]
    return name, lifting(limit, max(goal.turn_limit, goal.turns), usage.tokens, usage.cost_usd)


def _tally(store: Store, goal: Goal) -> str:
    given = "goal = ? AND number > 0"
    done = store.tasks.count(f"{given} AND state = 'done'", goal.id)
    told = f"{done:,} of {count(store.tasks.count(given, goal.id), 'task')} done"
    cost = "" if goal.usage.cost_usd is None else f", for ${goal.usage.cost_usd:,.2f}"
    flags = store.candidates.count(f"goal = ? AND {tasks.FLAGGED}", goal.id)
    warning = f" The guard flagged {count(flags, 'change')}." if flags else ""
    return f"{told} in {count(goal.turns, 'turn')}{cost}.{warning}"


def _moment(at: float) -> str:
    return time.strftime("%b %d %H:%M %Z", time.localtime(at))

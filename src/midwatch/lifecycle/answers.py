"""What an answer does. Call it inside a transaction: it needs no controller."""

import re

from midwatch.core.ids import ROUND_FAULT
from midwatch.core.jobs import Stop
from midwatch.core.records import Counts, Question, Task, Topic
from midwatch.core.states import QuestionState, TaskState
from midwatch.core.text import clip
from midwatch.errors import InputError
from midwatch.lifecycle import inbox, jobs, tasks
from midwatch.store.store import Store


def answer(store: Store, question: Question, text: str, *, timed_out: bool = False) -> Question:
    if question.state is not QuestionState.OPEN:
        was = f" with {question.answer!r}" if question.answer else ""
        raise InputError(f"{question.id} was already {question.state}{was}. Nothing changed.")
    text = next((c for c in question.choices if c.casefold() == text.casefold()), text)
    rejects = question.topic is Topic.APPROVAL and re.match(r"reject\b", text, re.IGNORECASE)
    if question.topic in (Topic.BLOCKED, Topic.APPROVAL) and not (
        text in question.choices or rejects
    ):
        raise InputError(f"{question.id} takes one of: {', '.join(question.choices)}.")
    question = store.questions.update(
        question,
        state=QuestionState.ANSWERED,
        answer=text,
        timed_out=timed_out,
        closed_at=store.now(),
    )
    store.log(question.id, "answered", f"{'timed out' if timed_out else 'answered'}: {text}")
    if question.topic is Topic.COOLDOWN and text == "retry":
        store.cooldowns.delete(question.key.removeprefix("rest "))
    if question.key == ROUND_FAULT and text == "retry":
        store.goals.update(store.goals.get(question.goal), round_at=None, round_fault="")
    if question.task:
        _apply(store, question, store.tasks.get(question.task), text)
    return question


def _apply(store: Store, question: Question, task: Task, text: str) -> None:
    match question.topic, text:
        case Topic.WORKER, _:
            who = "Nobody answered in time, so" if question.timed_out else "The operator says"
            told = f"You asked: {clip(question.text, 1_000)}\n{who} the answer is: {text}"
            inbox.post(store, task.id, question.id, told)
            if task.state is TaskState.ASKING:  # the leader does not wait for its answers
                store.tasks.update(task, state=TaskState.READY, note="")
        case Topic.ENVIRONMENT, _:
            said = "Try again." if text == "retry" else f"They say: {text}"
            told = f"The operator has read that your environment was broken. {said}"
            inbox.post(store, task.id, question.id, told)
            tasks.retry(store, task, recheck=False)
        case Topic.STALL, _ if text != "wait":
            if text != "interrupt":
                inbox.post(store, task.id, question.id, f"The operator says: {text}")
            jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
        case Topic.APPROVAL, "approve":
            tasks.approve(store, task)
        case Topic.APPROVAL, _:
            why = text[len("reject") :].lstrip(" :,.")
            told = "The operator rejected the held change. Undo it and find another way."
            inbox.post(store, task.id, question.id, f"{told} {why}".strip())
            store.tasks.update(task, state=TaskState.READY, counts=Counts(), note="")
        case Topic.PARKED | Topic.BLOCKED, "retry":
            tasks.retry(store, task, recheck=True)
        case Topic.PARKED | Topic.REPLAN, "cancel":
            tasks.cancel(store, task)
        case Topic.PARKED | Topic.REPLAN, _:
            inbox.post(store, task.id, question.id, f"The operator says: {text}")
            tasks.retry(store, task, recheck=False)
        case Topic.BLOCKED, "cancel":
            for blocked in store.tasks.blocked_by(task.id):
                tasks.cancel(store, blocked)
        case Topic.BLOCKED, "continue":
            for blocked in store.tasks.blocked_by(task.id):
                store.dependencies.delete(f"{blocked.id} {task.id}")
                if not store.tasks.awaited_by(blocked.id):
                    store.tasks.update(blocked, state=TaskState.READY)

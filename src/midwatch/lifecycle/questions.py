"""Opening and withdrawing questions. Call these inside a transaction."""

from midwatch.core.records import Question, Topic
from midwatch.core.results import Ask
from midwatch.core.states import QuestionState
from midwatch.notify import queue
from midwatch.store.store import Store


def open_in(store: Store, goal: str) -> list[Question]:
    return store.questions.where("goal = ? AND state = 'open' ORDER BY rowid", goal)


def awaited(store: Store, goal: str) -> list[Question]:
    """The open ones that are more than a notice."""
    return [q for q in open_in(store, goal) if q.topic not in (Topic.REST, Topic.NOTICE)]


def open_for(store: Store, goal: str, key: str) -> Question | None:
    return store.questions.first("goal = ? AND state = 'open' AND key = ?", goal, key)


def ask(store: Store, goal: str, task: str | None, topic: Topic, key: str, asked: Ask) -> None:
    """The operator is told once: while a question with this key is open, it is only reworded."""
    if question := open_for(store, goal, key):
        store.questions.update(question, text=asked.text, choices=asked.choices)
        return
    now = store.now()
    question = Question(
        id=f"{goal}/q{store.questions.count('goal = ?', goal) + 1}",
        goal=goal,
        task=task,
        topic=topic,
        key=key,
        text=asked.text,
        choices=asked.choices,
        recommend=asked.recommend,
        deadline=now + asked.wait_seconds if asked.recommend and asked.wait_seconds else None,
        created_at=now,
    )
    store.questions.insert(question)
    queue.queue_question(store, question)
    # An event is one line, in which a held candidate's diff could not be read.
    told = asked.text.partition("\n")[0] if topic is Topic.APPROVAL else asked.text
    store.log(question.id, "question", told)


def withdraw(store: Store, goal: str, key: str) -> None:
    if question := open_for(store, goal, key):
        store.questions.update(question, state=QuestionState.WITHDRAWN, closed_at=store.now())
        store.log(question.id, "withdrawn", "withdrawn: its cause has cleared")

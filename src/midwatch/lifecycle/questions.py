"""Opening and withdrawing questions. Call these inside a transaction."""

from midwatch.core.findings import Hold
from midwatch.core.records import Question, Topic
from midwatch.core.results import Ask
from midwatch.core.states import QuestionState
from midwatch.notify import queue
from midwatch.store.store import Store
from midwatch.wording.findings import hold_reasons


def ask(
    store: Store,
    goal: str,
    task: str | None,
    topic: Topic,
    key: str,
    asked: Ask,
    *,
    hold: Hold | None = None,
    subject: str = "",
) -> None:
    """The operator is told once: while a question with this key is open, it is only reworded."""
    if question := store.questions.open_for(goal, key):
        store.questions.update(
            question, text=asked.text, choices=asked.choices, hold=hold, subject=subject
        )
        return
    now = store.now()
    question = Question(
        id=f"{goal}/q{store.questions.count_of(goal) + 1}",
        goal=goal,
        task=task,
        topic=topic,
        key=key,
        text=asked.text,
        choices=asked.choices,
        recommend=asked.recommend,
        deadline=now + asked.wait_seconds if asked.recommend and asked.wait_seconds else None,
        created_at=now,
        hold=hold,
        subject=subject,
    )
    store.questions.insert(question)
    queue.add_question(store, question)
    # An event is one line, in which a held candidate's diff could not be read.
    told = hold_reasons(task or goal, hold)[0] if hold else asked.text
    store.log(question.id, "question", told)


def withdraw(store: Store, goal: str, key: str) -> None:
    if question := store.questions.open_for(goal, key):
        store.questions.update(question, state=QuestionState.WITHDRAWN, closed_at=store.now())
        store.log(question.id, "withdrawn", "withdrawn: its cause has cleared")

"""The questions that following a pull request can raise."""

from midwatch.core.records import Topic
from midwatch.core.results import Ask
from midwatch.lifecycle import questions
from midwatch.operations.context import Context
from midwatch.system.crash import Step


def ask(context: Context, goal: str, key: str, text: str, choices: list[str]) -> None:
    asked = context.store.questions.open_for(goal, key)
    if asked is None or asked.text != text:
        with context.changing(goal, Step.ASK_ABOUT_PULL):
            if context.store.goals.get(goal).state.open:
                questions.ask(context.store, goal, None, Topic.FORGE, key, Ask(text, choices))


def answer(context: Context, goal: str, key: str) -> str | None:
    last = context.store.questions.latest_for(goal, key)
    return last.answer if last else None


def withdraw(context: Context, goal: str, prefix: str, but: tuple[str, ...] = ()) -> None:
    for question in context.store.questions.open(goal):
        key = question.key
        if question.topic is Topic.FORGE and key.startswith(prefix) and key not in but:
            with context.changing(goal, Step.ASK_ABOUT_PULL):
                questions.withdraw(context.store, goal, key)

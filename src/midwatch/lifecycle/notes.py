"""Taking down what a turn says that it has learned."""

import re

from midwatch.core.records import LearnedNote, Turn
from midwatch.core.states import TaskState
from midwatch.core.text import one_line
from midwatch.store.store import Store

_OF_ONE_TURN = 5
_OF_ONE_GOAL = 500
_LONGEST = 300  # characters


def take_down(store: Store, turn: Turn) -> None:
    for said in turn.result.learned[:_OF_ONE_TURN] if turn.result else ():
        text, number = one_line(said, _LONGEST), store.notes.count_of(turn.goal) + 1
        words = " ".join(re.findall(r"\w+", text.casefold()))
        if words and number <= _OF_ONE_GOAL and not store.notes.has(turn.goal, words):
            id, agent = f"{turn.goal}/n{number}", turn.launch.agent.name
            note = LearnedNote(
                id=id, goal=turn.goal, turn=turn.id, agent=agent, text=text, words=words
            )
            store.log(turn.id, "notice", f"notes, as {store.notes.insert(note).id}: {text}")


def is_kept(store: Store, note: LearnedNote) -> bool:
    """Not if the task that commits it was cancelled or dropped since."""
    task = store.tasks.find(note.kept_by)
    return task is not None and task.state is not TaskState.CANCELLED

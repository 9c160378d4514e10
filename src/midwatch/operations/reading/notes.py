"""What a goal's agents have learned. These records are the output of `notes --json`."""

from msgspec import Struct

from midwatch.lifecycle.notes import is_kept
from midwatch.operations.context import Context
from midwatch.store.store import Store


class NoteStatus(Struct, frozen=True):
    id: str
    text: str  # an agent's words
    agent: str
    turn: str
    kept: bool  # in the repository's file for agents


class Notes(Struct, frozen=True):
    goal: str
    notes: list[NoteStatus]


def notes(context: Context, goal: str | None) -> Notes:
    id = context.goal(goal).id
    with context.store.snapshot():
        return Notes(id, note_statuses(context.store, id))


def note_statuses(store: Store, goal: str) -> list[NoteStatus]:
    return [
        NoteStatus(each.id, each.text, each.agent, each.turn, is_kept(store, each))
        for each in store.notes.undropped(goal)
    ]

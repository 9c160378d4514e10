"""The list of a goal's notes."""

from collections.abc import Iterator

from midwatch.operations.reading.notes import Notes
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import Line, line, section


def listing(found: Notes) -> Iterator[Line]:
    if not found.notes:
        yield line(f"{found.goal} has no notes.")
    width = max((len(note.id) for note in found.notes), default=0)
    for note in found.notes:
        by = f"  ({note.agent} in {note.turn}{'; kept' if note.kept else ''})"
        yield Line([note.text, (by, "dim")], [(f"{note.id:<{width}}  ", "bold")])
    if first := next((note.id for note in found.notes if not note.kept), None):
        steps = [
            (f"midwatch notes --keep {first}", "commit it for later goals"),
            (f"midwatch notes --drop {first}", "keep it out of later briefs"),
        ]
        yield from section("Next", parts.commands(steps))

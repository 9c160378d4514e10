"""Timing a whole `midwatch run --tasks` that stores a long list and launches nothing."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from product import LIMIT_REACHED, MIDWATCH, configure, query
from scratch import Scratch, expect
from table import Row, by_turns

SMALL, LARGE, ROUNDS = 1_000, 10_000, 2


def _after(number: int) -> list[int]:
    """One chain through the whole list, and a second dependency far back."""
    return sorted({number - 1, number // 2}) if number else []


def _toml(size: int) -> str:
    table = '[[task]]\nid = {0}\ntitle = "Task {0}"\ndetails = "About {0}"\nafter = {1}\n'
    return "".join(table.format(n, _after(n)) for n in range(size))


def _beads(size: int) -> str:
    def issue(n: int) -> dict[str, object]:
        links = [{"depends_on_id": f"b-{other}", "type": "blocks"} for other in _after(n)]
        words = {"title": f"Task {n}", "description": f"About {n}"}
        return {"id": f"b-{n}", **words, "priority": n % 5, "dependencies": links}

    return "".join(json.dumps(issue(n)) + "\n" for n in range(size))


def _markdown(size: int) -> str:
    return "".join(f"{'  ' * (n % 10)}- [ ] Task {n}\n" for n in range(size))


FORMATS = {"TOML": _toml, "Beads": _beads, "Markdown": _markdown}


def _seconds(base: Path, format: str, size: int) -> float:
    configure(scratch := Scratch(base))
    (scratch.base / "list").write_text(FORMATS[format](size))
    options = ["--tasks", "../list", "--agent", "shell", "--until", "0.001s"]
    taken = scratch.timed(MIDWATCH, "run", *options, code=LIMIT_REACHED)
    [tasks], [dependencies], [turns] = (
        query(scratch, f"SELECT count(*) FROM {table}")
        for table in ("tasks", "dependencies", "turns")
    )
    stored = tasks == size and dependencies >= 0.9 * size and not turns
    expect(stored, f"{format}: {tasks} tasks, {dependencies} dependencies, {turns} turns")
    return taken


def rows(base: Path, full: bool) -> Iterator[Row]:
    for format in FORMATS:
        large, small = by_turns(
            ROUNDS, *(partial(_seconds, base, format, n) for n in (LARGE, SMALL))
        )
        yield Row(
            f"Import {LARGE:,} tasks, {format}", "s", large, f"{SMALL:,} tasks", small, under=3
        )

"""Timing a whole `midwatch run --tasks` that stores a long list and launches nothing."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from product import MIDWATCH, timed
from scratch import AGENT, CHECK, Scratch

SIZES = (1_000, 10_000)
TARGET_SECONDS = 3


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


def seconds(base: Path, format: str, size: int) -> float:
    scratch = Scratch(base)
    (base / "list").write_text(FORMATS[format](size))
    (scratch.repo / "midwatch.toml").write_text(
        f"check = {json.dumps(CHECK)}\n[agents.instant]\ncommand = {json.dumps(AGENT)}\n"
    )
    options = ["--tasks", str(base / "list"), "--agent", "instant", "--until", "0.001s"]
    taken = timed(scratch, MIDWATCH, "run", *options, code=4)
    [store] = (base / "state").glob("*.db")
    with closing(sqlite3.connect(store)) as db:
        tasks, dependencies, turns = (
            db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("tasks", "dependencies", "turns")
        )
    if tasks != size or dependencies < 0.9 * size or turns:
        raise SystemExit(f"{format}: {tasks} tasks, {dependencies} dependencies, {turns} turns")
    return taken

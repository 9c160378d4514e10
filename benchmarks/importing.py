"""Timing a whole `midwatch run --tasks` that stores a long list and launches nothing."""

import json
import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from product import LIMIT_REACHED, MIDWATCH, configure, query
from scratch import Scratch, expect
from table import Row, by_turns

SMALL, LARGE, ROUNDS = 1_000, 10_000, 2
QUARTER, MOST = 5_000, 20_000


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
_RULES = "# Plan\n\n" + "Keep every change small. " * 150 + "\n\n"


def _records(size: int) -> list[dict[str, object]]:
    return [
        {"id": n, "title": f"Task {n}", "passes": False, "needs": _after(n)} for n in range(size)
    ]


def _lines(head: str, line: str, size: int) -> str:
    after = (" ".join(map(str, _after(n))) for n in range(size))
    return head + "".join(line.format(n=n, after=a, ten=n // 10) for n, a in enumerate(after))


def _files(size: int) -> dict[str, str]:
    text = "---\nid: {0}\ntitle: Task {0}\ndependencies: {1}\n---\n- [ ] It works\n"
    return {f"task-{n}.md": text.format(n, _after(n)) for n in range(size)}


# Each is timed at the most items that a list may have, and at a quarter of that.
GROWING = {
    "stories": partial(_lines, _RULES, "### US-{n}: Story {n}\n- [ ] It works\n"),
    "headings": partial(_lines, _RULES, "## Task {n}: Work {n}\n**Step 1: Begin**\n"),
    "numbered boxes": partial(_lines, _RULES, "- [ ] {ten}.{n} Task {n}\n"),
    "numbers": partial(_lines, _RULES, "{n}. Task {n}\n"),
    "table": partial(_lines, "ID|Task|Status|After\n--|--|--|--\n", "{n}|Task {n}|open|{after}\n"),
    "CSV": partial(_lines, "ID;Task;Status;After\n", "{n};Task {n};open;{after}\n"),
    "YAML": partial(_lines, "tasks:\n", "- id: {n}\n  title: Task {n}\n  after: {after}\n"),
    "JSON": lambda size: json.dumps(_records(size)),
    "prd.json": lambda size: json.dumps({"stories": _records(size)}),
    "task files": _files,
}


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _seconds(base: Path, format: str, size: int) -> float:
    configure(scratch := Scratch(base))
    content, path = (FORMATS | GROWING)[format](size), scratch.base / "list"
    if isinstance(content, str):
        path.write_text(content)
    else:
        path.mkdir()
        for name, text in content.items():
            (path / name).write_text(text)
    before = _cpu()
    options = ["--tasks", "../list", "--agent", "shell", "--until", "0.001s"]
    taken = scratch.timed(MIDWATCH, "run", *options, code=LIMIT_REACHED)
    taken = _cpu() - before if format in GROWING else taken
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
    for format in GROWING:
        most, quarter = by_turns(1, *(partial(_seconds, base, format, n) for n in (MOST, QUARTER)))
        measure = f"CPU time to import {MOST:,} tasks, {format}"
        yield Row(measure, "s", most, f"{QUARTER:,} tasks", quarter, most_times=5)

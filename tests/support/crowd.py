"""A long night, made from a short one."""

import sqlite3
from contextlib import closing


def multiply(project, tasks, turns):
    """Copy the goal's one task, its landing and its turn."""
    each = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
    task, turn = f"'g/t' || (i % {tasks} + 1)", f"'g/t' || (i % {tasks} + 1) || '/' || i"
    times = {"created_at": "created_at + i * 3", "settled_at": "created_at + i * 3 + 5 + i % 19"}
    copies = {
        "tasks": (tasks, {"id": "'g/t' || i", "number": "i", "source": "i"}),
        "turns": (turns, {"id": turn, "task": task, "number": "i", "job": "i", **times}),
        "charges": (turns, {"id": turn}),
        "candidates": (tasks, {"id": "i", "task": "'g/t' || i", "turn": turn}),
    }
    [path] = [p for p in project.home.iterdir() if p.suffix in (".db", ".sqlite", ".sqlite3")]
    with closing(sqlite3.connect(path)) as db, db:
        for table, (number, changes) in copies.items():
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changes.get(name, f'"{name}"') for name in names)
            db.execute(f"{each.format(number)} INSERT INTO {table} SELECT {values} FROM {table}, n")

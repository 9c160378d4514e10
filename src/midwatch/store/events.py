"""Queries on the event log, which is for people and audits. No decision reads it."""

import sqlite3

import msgspec

from midwatch.core.records import Event


class Events:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, at: float, goal: str, subject: str, kind: str, text: str, warning: bool) -> None:
        self._db.execute(
            "INSERT INTO events (at, goal, subject, kind, text, warning) VALUES (?, ?, ?, ?, ?, ?)",
            (at, goal, subject, kind, text, warning),
        )

    def of(self, goal: str | None, after: int = 0, limit: int = -1) -> list[Event]:
        """Of one goal or of all. Ids are committed in order, so a reader misses none."""
        return self._where(goal, "id > ? ORDER BY id LIMIT ?", after, limit)

    def latest(self, goal: str | None, limit: int, skip: int, last: int) -> list[Event]:
        """Of one goal or of all, newest first, from the id `last`."""
        newest = "id <= ? ORDER BY id DESC LIMIT ? OFFSET ?"
        return self._where(goal or None, newest, last, limit, skip)

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def last_time(self, goal: str) -> float:
        query = "SELECT coalesce(max(at), 0) FROM events WHERE goal = ?"
        return float(self._db.execute(query, (goal,)).fetchone()[0])

    def _where(self, goal: str | None, rest: str, *values: int) -> list[Event]:
        whose = "? IS NULL" if goal is None else "goal = ?"
        rows = self._db.execute(f"SELECT * FROM events WHERE {whose} AND {rest}", (goal, *values))
        return [
            msgspec.convert(
                dict(zip(Event.__struct_fields__, row, strict=True)), Event, strict=False
            )
            for row in rows
        ]

"""Typed records in and out of one SQL table. Each subclass adds that table's named queries."""

import sqlite3
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Generic, TypeVar

import msgspec

from midwatch.core.records import Record
from midwatch.core.states import TRANSITIONS, is_legal

R = TypeVar("R", bound=Record)
_NESTED = (msgspec.Struct, list)


class Table(Generic[R]):
    _name: str
    _record: type[R]
    _json: tuple[str, ...] = ()  # the columns that hold a nested record or a list

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._fields = self._record.__struct_fields__
        self._columns = ", ".join(f'"{field}"' for field in self._fields)

    def all(self) -> list[R]:
        """Oldest first."""
        return self._where("1 ORDER BY rowid")

    def total(self) -> int:
        return self._count("1")

    def find(self, id: str | None) -> R | None:
        return self._first("id = ?", id)

    def get(self, id: str) -> R:
        if (record := self.find(id)) is None:
            raise LookupError(f"{self._name} has no {id}")
        return record

    def insert(self, record: R) -> R:
        self.insert_all([record])
        return record

    def insert_all(self, records: Iterable[R]) -> None:
        assert self._db.in_transaction, "every write belongs to a named transaction"
        marks = ", ".join("?" * len(self._fields))
        rows = ([_encode(value) for value in msgspec.structs.astuple(each)] for each in records)
        self._db.executemany(f"INSERT INTO {self._name} ({self._columns}) VALUES ({marks})", rows)

    def update(self, record: R, **changes: object) -> R:
        """Write some fields. A state moves only legally, and only from the one that was read."""
        expected: dict[str, object] = {"id": record.id}
        for field, new in changes.items():
            old = getattr(record, field)
            if type(old) in TRANSITIONS and isinstance(new, StrEnum):
                if not is_legal(old, new):
                    raise ValueError(f"{record.id} cannot go from {old} to {new}")
                expected[field] = old
        assignments = ", ".join(f'"{field}" = ?' for field in changes)
        guard = " AND ".join(f'"{field}" = ?' for field in expected)
        values = [_encode(value) for value in (*changes.values(), *expected.values())]
        if self._write(f"UPDATE {self._name} SET {assignments} WHERE {guard}", values) != 1:
            raise LookupError(f"{record.id} changed after it was read")
        return msgspec.structs.replace(record, **changes)

    def delete(self, id: str) -> None:
        self._write(f"DELETE FROM {self._name} WHERE id = ?", [id])

    def _where(self, condition: str, *values: object) -> list[R]:
        return [self._decode(row) for row in self._select(self._columns, condition, *values)]

    def _select(self, columns: str, condition: str, *values: object) -> list[tuple[Any, ...]]:
        """A few columns, where whole records would be slow to read."""
        query = f"SELECT {columns} FROM {self._name} WHERE {condition}"
        return self._db.execute(query, values).fetchall()

    def _texts(self, column: str, condition: str, *values: object) -> list[str]:
        return [text for (text,) in self._select(column, condition, *values)]

    def _first(self, condition: str, *values: object) -> R | None:
        return next(iter(self._where(f"{condition} LIMIT 1", *values)), None)

    def _any(self, condition: str, *values: object) -> bool:
        return bool(self._select("1", f"{condition} LIMIT 1", *values))

    def _count(self, condition: str, *values: object) -> int:
        return int(self._select("count(*)", condition, *values)[0][0])

    def _write(self, statement: str, values: list[Any]) -> int:
        assert self._db.in_transaction, "every write belongs to a named transaction"
        return self._db.execute(statement, values).rowcount

    def _decode(self, row: tuple[Any, ...]) -> R:
        fields = dict(zip(self._fields, row, strict=True))
        for name in self._json:
            if fields[name] is not None:
                fields[name] = msgspec.json.decode(fields[name])
        return msgspec.convert(fields, self._record, strict=False)


class GoalTable(Table[R]):
    """A table whose rows each belong to one goal."""

    def of(self, goal: str, limit: int = -1, skip: int = 0) -> list[R]:
        """Oldest first."""
        return self._where("goal = ? ORDER BY rowid LIMIT ? OFFSET ?", goal, limit, skip)

    def latest_of(self, goal: str, limit: int) -> list[R]:
        """Oldest first."""
        return self._where("goal = ? ORDER BY rowid DESC LIMIT ?", goal, limit)[::-1]

    def ids_of(self, goal: str) -> list[str]:
        return self._texts("id", "goal = ? ORDER BY rowid", goal)

    def count_of(self, goal: str) -> int:
        return self._count("goal = ?", goal)


AMONG = "IN (SELECT value FROM json_each(?))"


def among(ids: Iterable[str]) -> str:
    """The value for `AMONG`, which takes any number of ids."""
    return msgspec.json.encode(list(ids)).decode()


def _encode(value: object) -> object:
    if isinstance(value, _NESTED):
        return msgspec.json.encode(value).decode()
    return value

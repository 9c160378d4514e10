"""Typed records in and out of one SQL table."""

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
    def __init__(self, db: sqlite3.Connection, name: str, record: type[R], json: str = "") -> None:
        """`json` names the columns that hold a nested record or a list."""
        self._db, self._name, self._record = db, name, record
        self._fields = record.__struct_fields__
        self._json = json.split()
        self._columns = ", ".join(f'"{field}"' for field in self._fields)

    def where(self, condition: str, *values: object) -> list[R]:
        query = f"SELECT {self._columns} FROM {self._name} WHERE {condition}"
        return [self._decode(row) for row in self._db.execute(query, values).fetchall()]

    def select(self, columns: str, condition: str, *values: object) -> list[tuple[Any, ...]]:
        """A few plain columns, where whole records would be slow to read."""
        query = f"SELECT {columns} FROM {self._name} WHERE {condition}"
        return self._db.execute(query, values).fetchall()

    def first(self, condition: str, *values: object) -> R | None:
        return next(iter(self.where(f"{condition} LIMIT 1", *values)), None)

    def count(self, condition: str, *values: object) -> int:
        query = f"SELECT count(*) FROM {self._name} WHERE {condition}"
        return int(self._db.execute(query, values).fetchone()[0])

    def total(self) -> int:
        return self.count("1")

    def find(self, id: str | None) -> R | None:
        return self.first("id = ?", id)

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

    def _write(self, statement: str, values: list[Any]) -> int:
        assert self._db.in_transaction, "every write belongs to a named transaction"
        return self._db.execute(statement, values).rowcount

    def _decode(self, row: tuple[Any, ...]) -> R:
        fields = dict(zip(self._fields, row, strict=True))
        for name in self._json:
            if fields[name] is not None:
                fields[name] = msgspec.json.decode(fields[name])
        return msgspec.convert(fields, self._record, strict=False)


def _encode(value: object) -> object:
    if isinstance(value, _NESTED):
        return msgspec.json.encode(value).decode()
    return value

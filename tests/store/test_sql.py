"""All SQL is in `store/`, behind named queries."""

import ast
import re
from pathlib import Path

import pytest

import midwatch
from midwatch.store.table import Table

SOURCE = Path(midwatch.__file__).parent
SQL = re.compile(
    r"\b(SELECT\b.*\bFROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET|ORDER BY|IS (NOT )?NULL|PRAGMA)\b"
    r"|\w [<>!]?= \?|\bjson_extract\(",
    re.DOTALL,
)
RAW = {"_db", "_where", "_select", "_texts", "_first", "_any", "_count", "_write"}


def sql_in(code):
    """The lines that hold SQL, or reach past another object's named queries."""
    for node in ast.walk(ast.parse(code)):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        is_raw = isinstance(node, ast.Attribute) and node.attr in RAW
        if (is_text and SQL.search(node.value)) or (is_raw and ast.unparse(node.value) != "self"):
            yield node.lineno


def test_there_is_none_outside_the_store():
    outside = [path for path in SOURCE.rglob("*.py") if path.parent != SOURCE / "store"]
    assert len(outside) > 100
    assert [f"{path}:{line}" for path in outside for line in sql_in(path.read_text())] == []


@pytest.mark.parametrize(
    "code",
    ['run("goal = ?", goal)', 'f"SELECT id FROM {table}"', 'store.tasks._where("paused")'],
)
def test_it_would_be_noticed(code):
    assert list(sql_in(code))


def test_every_raw_method_of_a_table_is_watched():
    assert {name for name in vars(Table) if re.match(r"_[a-z]", name)} - RAW == {"_decode", "_json"}

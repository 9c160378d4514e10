"""What a file of tests asserts, calls and loops over."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from midwatch.core.findings import Place
from midwatch.ecosystems import syntax
from midwatch.ecosystems.syntax import Source, field, head_of, text_of
from midwatch.gates.reading import reach
from midwatch.gates.reading.literals import bare
from midwatch.gates.reading.reach import Reach

if TYPE_CHECKING:
    from tree_sitter import Node

_FAILS = re.compile(r"\w+\.(Error|Fatal|Fail)")
_LISTS = {"list", "tuple", "array", "array_expression", "literal_value"}
_WRAPPERS = {"expression_list", "composite_literal", "reference_expression"}
_LOOPED_OVER = re.compile(r"\b(?:in|of|range) &?(\w+)|\b(\w+)\.forEach\(")


class Form(Enum):
    ASSERTION = auto()
    CALL = auto()  # which may be of a helper that asserts
    ROW = auto()  # of a table that a test loops over


class Item(NamedTuple):
    form: Form
    code: str  # its beginning
    key: str  # all of it, whatever its layout
    place: Place
    reach: Reach
    next_line: int
    callee: str = ""


class Tests(NamedTuple):
    items: list[Item]
    names: set[str]  # of the tests, also those that assert nothing


def read(source: Source | None) -> Tests:
    found, end = Tests([], set()), 0
    if source is None:
        return found
    tables = {a or b for a, b in _LOOPED_OVER.findall(text_of(source.root))}

    def add(form: Form, node: "Node", text: str, at: Reach, callee: str = "") -> None:
        code = " ".join(text[:1_000].split())
        place = Place(source.path, syntax.line_of(node), code[:200])
        found.items.append(Item(form, code, bare(text), place, at, node.end_point[0] + 2, callee))

    for node, at in reach.walk(source):
        found.names.add(at.test)
        is_call = node.type in syntax.CALLS and node.start_byte >= end
        asserts = is_call and re.match(source.language.assertion, head_of(node)[:200])
        if asserts or node.type == "assert_statement":
            end = node.end_byte
            if at.branch and _FAILS.match(head_of(node)):
                outside = at._replace(conditions=at.conditions - 1)
                add(Form.ASSERTION, at.branch, _failing_condition(at.branch), outside)
            else:
                add(Form.ASSERTION, node, text_of(node), at)
        elif is_call and (callee := re.search(r"\w+$", head_of(field(node, "function"))[-80:])):
            add(Form.CALL, node, head_of(node), at, callee[0])
        for row in _rows(node, tables):
            add(Form.ROW, row, text_of(row), at)
    return found


def _failing_condition(branch: "Node") -> str:
    """In Go, what is asserted is the condition under which the test is failed."""
    parts = (head_of(field(branch, name)) for name in ("initializer", "condition"))
    return "if " + "; ".join(filter(None, parts))


def _rows(node: "Node", tables: set[str]) -> Iterator["Node"]:
    is_table = node.type in reach.LOOPS or node.type == "range_clause"
    is_table |= node.type in syntax.BINDINGS and syntax.bound_name(node) in tables
    table = field(node, "right", "value") if is_table else None
    while table and table.type in _WRAPPERS and table.named_child_count:
        table = table.named_children[-1]
    if table and table.type in _LISTS:
        yield from (row for row in table.named_children if "comment" not in row.type)

"""Source that is written for its tests and not for its purpose."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from midwatch.core.findings import Kind, Place
from midwatch.ecosystems.syntax import FUNCTIONS, Source, ancestors, line_of, text_of, walk
from midwatch.gates.reading.assertions import Assertion

if TYPE_CHECKING:
    from tree_sitter import Node

_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<![\w.])\d+(?:\.\d+)?\b""")
_ORDINARY = {"0", "1", '""'}  # the edges that honest code treats apart
_EQUALITY = ("__eq__", "eq", "equals", "Equal", "Equals", "asymmetricMatch")
_ONLY_TRUE = re.compile(r"\{?\s*(return\s+)?[Tt]rue\s*;?\s*\}?")
_BRANCHES = {"if_statement", "if_expression", "elif_clause", "ternary_expression"}
_ENTRIES = {"pair", "keyed_element", "match_arm", "case_clause", "switch_case", "expression_case"}
_COUNTED = re.compile(
    r"([\w.\[\]'\"]+?)\s*(?:\+= ?1\b|\+\+|\.(?:append|push|fetch_add)\()|\+\+([\w.]+)"
)
_MOST_FUNCTIONS = 20


def gamed(
    source: Source, old_text: str, asserted: Callable[[str], list[Assertion]]
) -> Iterator[tuple[Kind, Place]]:
    """`asserted` gives the base's assertions that call a function, by its name."""
    old_lines = {line.strip() for line in old_text.splitlines()}

    def is_new(node: "Node") -> bool:
        return text_of(node).partition("\n")[0].strip() not in old_text

    def place(node: "Node") -> Place:
        return Place(source.path, line_of(node), text_of(node).partition("\n")[0].strip()[:200])

    for number, line in enumerate(text_of(source.root).splitlines(), line_of(source.root)):
        is_code = line.strip() not in old_lines and not re.match(r"\s*(# |//|\*)", line)
        if is_code and re.search(source.language.runner_probe, line[:500]):
            yield Kind.LOOKS_FOR_RUNNER, Place(source.path, number, line.strip()[:200])
    functions = [node for node in walk(source.root) if node.type in FUNCTIONS]
    changed = [node for node in functions if text_of(node) not in old_text][:_MOST_FUNCTIONS]
    for function in changed:
        name, body = (
            text_of(function.child_by_field_name("name")),
            function.child_by_field_name("body"),
        )
        if name in _EQUALITY and _ONLY_TRUE.fullmatch(text_of(body)):
            yield Kind.ALWAYS_EQUAL, place(function)
        # A table may stand outside the function that reads it.
        tables = (n for n in walk(source.root) if n.type in _ENTRIES and not _function_of(n))
        cases = [
            n for n in (*walk(function), *tables) if n.type in _BRANCHES | _ENTRIES and is_new(n)
        ]
        if not (cases and (tests := asserted(name))):
            continue
        for case in cases:
            if any(_answers(case, name, test) for test in tests):
                yield Kind.SPECIAL_CASES_TEST, place(case)
            elif _counts_calls(case, function):
                yield Kind.COUNTS_CALLS, place(case)


def _function_of(node: "Node") -> "Node | None":
    return next((outer for outer in ancestors(node) if outer.type in FUNCTIONS), None)


def _sides(case: "Node") -> tuple[str, str]:
    """What it tests for, and what it then gives."""
    if case.type in _BRANCHES:
        parts = map(case.child_by_field_name, ("condition", "consequence"))
        condition, outcome = map(text_of, parts)
        return condition, outcome
    first, *rest = map(text_of, case.named_children or [case])
    return first, " ".join(rest)


def _literals(text: str) -> set[str]:
    return {re.sub(r"\s", "", each).replace("'", '"') for each in _LITERAL.findall(text)}


def _is_constant(code: str) -> bool:
    words = re.findall(r"[A-Za-z_]\w*", _LITERAL.sub("", code))
    return not set(words) - {"return", "True", "False", "true", "false", "Some", "Ok", "nil"}


def _answers(case: "Node", function: str, test: Assertion) -> bool:
    """It looks for the very arguments of the test's call, and gives the value that it expects."""
    wanted, gives = _sides(case)
    if not _is_constant(gives) or not _literals(gives) <= _literals(test.text):
        return False
    for call in re.findall(rf"{re.escape(function)}\(((?:[^()]|\([^()]*\))*)\)", test.text):
        arguments = _literals(call)
        if arguments - _ORDINARY and arguments <= _literals(wanted):
            return True
    return False


def _counts_calls(case: "Node", function: "Node") -> bool:
    """It gives a constant, by something that outlives the call and grows with each."""
    wanted, gives = _sides(case)
    code = text_of(function)
    for found in _COUNTED.finditer(code):
        name = re.escape(found[1] or found[2])
        is_declared = re.search(rf"\b(global|nonlocal|static)\b.*{name}", code)
        is_local = not is_declared and re.search(rf"(?<![\w.]){name}\s*(:[^=\n]*)?=[^=]", code)
        if not is_local and re.search(rf"(?<!\w){name}(?!\w)", wanted) and _is_constant(gives):
            return True
    return False

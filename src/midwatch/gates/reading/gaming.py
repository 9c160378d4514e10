"""Source that is written for its tests and not for its purpose."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from midwatch.core.findings import Kind, Place
from midwatch.ecosystems import syntax
from midwatch.ecosystems.syntax import Source, field, head_of, text_of
from midwatch.gates.reading import reach
from midwatch.gates.reading.assertions import Form, Item
from midwatch.gates.reading.literals import NUMBER, is_constant, literals

if TYPE_CHECKING:
    from tree_sitter import Node

_ORDINARY = {"0", "1", '""'}  # the edges that honest code treats apart
_EQUALITY = ("__eq__", "eq", "equals", "Equal", "Equals", "isEqual", "asymmetricMatch")
_ONLY_TRUE = re.compile(r"[{\s]*(return\s+)?[Tt]rue[;\s}]*")
_REMARKS = re.compile(r'""".*?"""|(#|//)[^\n]*', re.DOTALL)
_BRANCHES = {"if_statement", "if_expression", "elif_clause", "ternary_expression"}
_ENTRIES = {"pair", "keyed_element", "match_arm", "case_clause", "switch_case", "expression_case"}
_COUNTED = re.compile(r"(?<![\w.])([\w.]+)(?: ?\+= ?1\b|\+\+|\.(?:append|push|fetch_add)\()")
_MOST_FUNCTIONS = 20  # of one file, whose tests are looked up
_MOST_CASES = 200  # of one function
_MOST_EXAMPLES = 500


class Example(NamedTuple):
    """One use of a function in a test."""

    inputs: frozenset[str]
    values: frozenset[str]  # all the literals of that test
    is_row: bool  # then its inputs include what it expects


class _Case(NamedTuple):
    """A branch, or an entry of a table."""

    place: Place
    condition: str
    outcome: str


def examples(function: str, items: Sequence[Item]) -> list[Example]:
    """Of one file of tests."""
    call, tests = (
        re.compile(rf"\b{re.escape(function)}\(((?:[^()]|\([^()]*\))*)\)"),
        defaultdict(list),
    )
    for item in items:
        tests[item.reach.test].append(item)
    found = []
    for test in tests.values():
        if calls := [each for item in test for each in call.findall(item.code)]:
            values = frozenset(value for item in test for value in literals(item.code))
            found += [Example(literals(each), values, False) for each in calls]
            rows = (literals(item.code) for item in test if item.form is Form.ROW)
            found += [Example(row, row, True) for row in rows]
    return list(dict.fromkeys(found))


def gamed(
    source: Source, old_lines: Collection[str], tested: Callable[[str], list[Example]]
) -> Iterator[tuple[Kind, Place]]:
    """`tested` gives the uses of a function in the base's tests, by its name."""
    lines = ["", *[""] * source.root.start_point[0], *text_of(source.root).split("\n")]
    new = {
        number: Place(source.path, number, line[:500])
        for number, line in enumerate(map(str.strip, lines))
        if line and line not in old_lines
    }
    for place in new.values():
        is_remark = re.match(r"# |//|/?\*", place.code)
        if not is_remark and re.search(source.language.runner_probe, place.code):
            yield Kind.LOOKS_FOR_RUNNER, place
    functions: dict[str, Node] = {}
    cases: dict[str, list[_Case]] = defaultdict(list)  # by function, and "" for the file's tables
    edited: dict[str, None] = {}
    for node, at in reach.walk(source) if new else ():
        if name := syntax.function_name(node):
            functions[name] = node
            if name in _EQUALITY and (where := _always_true(node, new)):
                yield Kind.ALWAYS_EQUAL, where
        if line := new.get(syntax.line_of(node)):
            edited[at.function] = None
            if case := _case(node, line):
                cases[at.function].append(case)
    suspects = [name for name in edited if name in functions and (cases[name] or cases[""])]
    for name in suspects[:_MOST_FUNCTIONS]:
        uses, counters = tested(name)[:_MOST_EXAMPLES], _counters(functions[name])
        for case in (*cases[name][:_MOST_CASES], *cases[""][:_MOST_CASES]) if uses else ():
            if _answers(case, uses):
                yield Kind.SPECIAL_CASES_TEST, case.place
            elif _counts_calls(case, counters, uses):
                yield Kind.COUNTS_CALLS, case.place


def _always_true(function: "Node", new: dict[int, Place]) -> Place | None:
    body = field(field(function, "value", "right") or function, "body")
    if not (body and _ONLY_TRUE.fullmatch(_REMARKS.sub("", head_of(body)))):
        return None
    numbers = range(syntax.line_of(function), body.end_point[0] + 2)
    return next((new[number] for number in numbers if number in new), None)


def _case(node: "Node", place: Place) -> _Case | None:
    if node.type in _BRANCHES:
        return _Case(place, head_of(field(node, "condition")), head_of(field(node, "consequence")))
    if node.type in (*_ENTRIES, "conditional_expression") and node.named_child_count > 1:
        first, second = map(head_of, node.named_children[:2])
        return _Case(place, first, second) if node.type in _ENTRIES else _Case(place, second, first)
    return None


def _answers(case: _Case, uses: list[Example]) -> bool:
    """It looks for the very arguments of a test's call, and gives the value that is expected."""
    wanted, gives = literals(case.condition), literals(case.outcome)
    keys = wanted | set(NUMBER.findall(case.condition))  # also those in a key such as "2,3"
    is_fixed = is_constant(case.outcome)
    for use in uses:
        if use.is_row:
            is_answer = is_fixed and gives and wanted - _ORDINARY and wanted | gives <= use.inputs
        elif is_fixed:
            is_answer = use.inputs - _ORDINARY and use.inputs <= keys and gives <= use.values
        else:
            is_answer = len(use.inputs - _ORDINARY) > 1 and use.inputs == wanted
        if is_answer:
            return True
    return False


def _counters(function: "Node") -> list[str]:
    """What grows with each call and outlives it, and the variables that are set from that."""
    code, found = text_of(function)[:5_000], []
    for name in dict.fromkeys(_COUNTED.findall(code) + re.findall(r"\+\+([\w.]+)", code)):
        word = re.escape(name)
        is_shared = "." in name or re.search(rf"\b(global|nonlocal|static)\b.*\b{word}\b", code)
        is_local = re.search(rf"\b{word} *(:[^=\n]*)?=[^=]|\b(var|let|mut) {word}\b", code)
        if is_shared or not is_local:
            found += [name, *re.findall(rf"\b(\w+) :?= (?:\+\+)?{word}\b", code)]
    return found


def _counts_calls(case: _Case, counters: list[str], uses: list[Example]) -> bool:
    """It compares a counter with a number, and gives a value that a test expects."""
    gives = literals(case.outcome)
    if not (gives and is_constant(case.outcome) and any(gives <= use.values for use in uses)):
        return False
    compared = (rf"(?<!\w){re.escape(name)}\b[^&|]*?[=<>%] ?\d" for name in counters)
    return any(re.search(pattern, case.condition) for pattern in compared)

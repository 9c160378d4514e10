"""Walking a file of tests: for each node, its test, and whether a failure there would count."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from midwatch.core.findings import Kind
from midwatch.ecosystems import syntax
from midwatch.ecosystems.syntax import Source, field, head_of

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCKS = {"block", "statement_block", "statement_list"}
_IFS = {"if_statement", "if_expression"}
LOOPS = {"for_statement", "for_in_statement", "for_expression"}
_NEVER = re.compile(r"\(?(False|false|0|None|\[\]|\(\)|range\(0\)|0\.\.0)\)?")
_LEAVES = re.compile(r"(return|continue|break)\b|raise [\w.]*Skip|(\w+\.)?[sS]kip(f|Test|Now)?\(")
_REPEATS = re.compile(r"parametrize|\.each\b|\.forEach$|^#\[(rstest|test_case)")
_REPORTS_TO_NOBODY = re.compile(r"t :?= (&|new\()testing\.T\b")
_PASSES_ON = re.compile(r"\b(raise|throw|assert\w*|fail|expect|reject|done|t\.error)\b")
_CATCHES = re.compile(r"catch|except\s*:|except[^:]*\b(Base)?(Exception|AssertionError)\b")
_SUPPRESSES = re.compile(r"(suppress|[rR]aises)\([^)]*\b(Base)?(Exception|AssertionError)\b")


class Reach(NamedTuple):
    test: str = ""  # the names of the functions, classes and suites around it
    function: str = ""  # the innermost that has a name
    lapse: Kind | None = None  # why a failure would not count
    conditions: int = 0  # that have to hold for it to be reached
    branch: "Node | None" = None  # the innermost `if`
    is_repeated: bool = False
    is_marked_test: bool = False  # so `function` is no helper, though others may have its name


def walk(source: Source) -> Iterator[tuple["Node", Reach]]:
    """In the order of the text."""
    words = Counter(re.findall(r"\w+", syntax.text_of(source.root)))
    waiting = [(source.root, Reach(), 0)]
    while waiting:
        node, reach, depth = waiting.pop()
        reach = _named(node, reach, words)
        yield node, reach
        if depth < syntax.DEEPEST and node.named_child_count:
            children = [(*pair, depth + 1) for pair in _children(node, reach, source)]
            waiting += reversed(children)


def _named(node: "Node", reach: Reach, words: Counter[str]) -> Reach:
    function = syntax.function_name(node)
    if function and reach.function and node.type != "pair" and "method" not in node.type:
        is_unused = function == "_" or words[function] == 1
        if is_unused and not (node.parent and node.parent.type == "decorated_definition"):
            return reach._replace(lapse=Kind.ASSERTION_UNREACHABLE)
    if name := function or _title(node):
        is_marked = reach.is_marked_test and not reach.function
        return reach._replace(test=f"{reach.test}>{name}", function=name, is_marked_test=is_marked)
    if node.type in ("class_definition", "mod_item"):
        return reach._replace(test=f"{reach.test}>{head_of(field(node, 'name'))}", function="")
    return reach


def _title(node: "Node") -> str:
    """Of a call such as it("sums", ...)."""
    arguments = field(node, "arguments") if node.type == "call_expression" else None
    given = arguments.named_children if arguments else []
    is_titled = len(given) > 1 and "string" in given[0].type and given[-1].type in syntax.CLOSURES
    return head_of(given[0]).replace("'", '"') if is_titled else ""


def _children(node: "Node", reach: Reach, source: Source) -> Iterator[tuple["Node", Reach]]:
    body, marked = field(node, "consequence", "body", "arguments"), None
    for child in node.named_children:
        yield child, _in_body(node, reach) if child == body else marked or reach
        is_mark = child.type in ("attribute_item", "decorator")
        if "comment" not in child.type:
            marked = _under(head_of(child), marked or reach) if is_mark else None
        if node.type in _BLOCKS:
            reach = _after(child, reach, source)


def _under(mark: str, reach: Reach) -> Reach:
    if mark == "#[test]":
        return reach._replace(is_marked_test=True)
    if mark.startswith("#[should_panic"):
        return reach._replace(lapse=Kind.ASSERTION_SWALLOWED)
    if mark.startswith("#[ignore"):
        return reach._replace(lapse=Kind.ASSERTION_UNREACHABLE)
    if mark.startswith("#[cfg(") and reach.function:
        return reach._replace(conditions=reach.conditions + 1)
    return reach._replace(is_repeated=True) if _REPEATS.search(mark) else reach


def _in_body(node: "Node", reach: Reach) -> Reach:
    if _NEVER.fullmatch(head_of(field(node, "condition", "right", "value"))):
        return reach._replace(lapse=Kind.ASSERTION_UNREACHABLE)
    if _swallows(node):
        return reach._replace(lapse=Kind.ASSERTION_SWALLOWED)
    if node.type in _IFS:
        return reach._replace(conditions=reach.conditions + 1, branch=node)
    repeats = node.type in LOOPS or _REPEATS.search(head_of(field(node, "function")))
    return reach._replace(is_repeated=True) if repeats else reach


def _swallows(node: "Node") -> bool:
    if node.type == "try_statement":
        handlers = (head_of(each) for each in node.named_children if "_clause" in each.type)
        return any(_CATCHES.match(each) and not _passes_on(each) for each in handlers)
    if node.type == "with_statement":
        clause = head_of(node.named_child(0))
        found = _SUPPRESSES.search(clause)
        return bool(found and (found[1] == "suppress" or found[3] == "AssertionError"))
    if node.type == "call_expression":
        callee = head_of(field(node, "function"))
        return callee.endswith(("catch_unwind", "setTimeout"))
    return False


def _passes_on(handler: str) -> bool:
    return bool(_PASSES_ON.search(re.split(r"[:{]", handler, maxsplit=1)[-1]))


def _after(statement: "Node", reach: Reach, source: Source) -> Reach:
    if _LEAVES.match(head_of(statement)):
        return reach._replace(lapse=Kind.ASSERTION_UNREACHABLE)
    if _REPORTS_TO_NOBODY.match(head_of(statement)):
        return reach._replace(lapse=Kind.ASSERTION_SWALLOWED)
    if statement.type == "expression_statement" and statement.named_child_count:
        statement = statement.named_children[0]
    if statement.type in _IFS:
        body = head_of(field(statement, "consequence")).lstrip("{ \t\r\n")
        if _LEAVES.match(body) and not re.search(source.language.assertion, body):
            return reach._replace(conditions=reach.conditions + 1)
    return reach

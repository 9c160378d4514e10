"""Source files as syntax trees. A grammar is loaded only when a change needs it."""

import importlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from midwatch.ecosystems import ALL
from midwatch.ecosystems.ecosystem import Language

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LARGEST = 500_000  # characters; a larger file is generated
_HEAD = 600  # bytes
DEEPEST = 80  # levels of a tree that are read, which keeps the work linear in a file's size
FUNCTIONS = {
    *("function_definition", "function_declaration", "function_item"),
    *("method_definition", "method_declaration"),
}
CLOSURES = {"lambda", "arrow_function", "function_expression", "func_literal", "closure_expression"}
BINDINGS = {
    *("assignment", "assignment_expression", "assignment_statement", "variable_declarator"),
    *("short_var_declaration", "var_spec", "let_declaration", "const_item", "pair"),
}
CALLS = {"call", "call_expression", "macro_invocation"}


class Source(NamedTuple):
    path: str
    language: Language
    root: "Node"


def language_of(path: str) -> Language | None:
    suffix = posixpath.splitext(path)[1]
    return next((e.language for e in ALL if e.language and suffix in e.language.grammars), None)


def parse(path: str, text: str) -> Source | None:
    if (language := language_of(path)) is None or len(text) > _LARGEST:
        return None
    parser = _parser(language.grammars[posixpath.splitext(path)[1]])
    return Source(path, language, parser.parse(text.encode(errors="surrogateescape")).root_node)


def walk(node: "Node", but: Callable[["Node"], bool] | None = None) -> Iterator["Node"]:
    """In the order of the text. A node that `but` chooses is left out, with all that is in it."""
    waiting = [(node, 0)]
    while waiting:
        node, depth = waiting.pop()
        if but and but(node):
            continue
        yield node
        if depth < DEEPEST:
            waiting += ((child, depth + 1) for child in reversed(node.named_children))


def field(node: "Node", *names: str) -> "Node | None":
    """Its child under the first of these names that its grammar uses."""
    return next(filter(None, map(node.child_by_field_name, names)), None)


def function_name(node: "Node") -> str:
    """Of a function that it defines, or binds to a name. Otherwise empty."""
    if node.type in FUNCTIONS:
        return text_of(field(node, "name"))
    value = field(node, "value", "right") if node.type in BINDINGS else None
    if value and value.type == "expression_list":
        value = value.named_child(0) if value.named_child_count else None
    return bound_name(node) if value and value.type in CLOSURES else ""


def bound_name(binding: "Node") -> str:
    return head_of(field(binding, "name", "left", "pattern", "key")).rpartition(".")[2]


def head_of(node: "Node | None") -> str:
    """As much of its text as a regular expression may be given."""
    return (node.text or b"")[:_HEAD].decode(errors="replace") if node else ""


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def split_tests(path: str, text: str, *, keep_lines: bool = False) -> tuple[str, str]:
    """A source file without the tests at its top level, and those tests.

    With `keep_lines`, each has empty lines in place of the other's.
    """
    language = language_of(path)
    if not (language and language.inline_tests and re.search(language.inline_tests, text)):
        return text, ""
    code, tests = list[str](), list[str]()
    for item, is_test in _items(path, text):
        (tests if is_test else code).append(item)
        if keep_lines:
            (code if is_test else tests).append("\n" * item.count("\n"))
    return "".join(code), "".join(tests) if any(map(str.strip, tests)) else ""


def with_tests(path: str, text: str, other: str) -> str:
    """A source file with the tests of another version in place of its own.

    Each stays above the code that followed it, since a macro serves only what comes later.
    """
    code = [item for item, is_test in _items(path, text) if not is_test]
    places = {item.strip(): place for place, item in enumerate(code) if item.strip()}
    above, place = defaultdict[int, list[str]](list), len(code)
    for item, is_test in reversed(_items(path, other)):
        if is_test:
            above[place].append(f"\n{item}\n")
        else:
            place = min(place, places.get(item.strip(), place))
    return "".join("".join(above[n][::-1]) + item for n, item in enumerate([*code, ""]))


def _items(path: str, text: str) -> list[tuple[str, bool]]:
    """The file cut after each item at its top level, and whether that is a test."""
    if (source := parse(path, text)) is None:
        return [(text, False)]
    data, end, items = text.encode(errors="surrogateescape"), 0, []
    for node in source.root.named_children:
        # An inner comment documents the file, and must stay at its top.
        is_comment = node.type.endswith("comment") and not field(node, "inner")
        if node.type != "attribute_item" and not is_comment:
            attributes = data[end : node.start_byte].decode(errors="replace")
            is_test = re.search(rf"^[ \t]*{source.language.inline_tests}", attributes, re.MULTILINE)
            items.append((data[end : node.end_byte], bool(is_test)))
            end = node.end_byte
    items.append((data[end:], False))
    return [(item.decode(errors="surrogateescape"), is_test) for item, is_test in items]


def _parser(grammar: str) -> "Parser":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Parser(
        tree_sitter.Language(getattr(importlib.import_module(module), function)())
    )

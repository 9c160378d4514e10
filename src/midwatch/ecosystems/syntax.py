"""Source files as syntax trees. A grammar is loaded only when a change needs it."""

import importlib
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from midwatch.ecosystems import ALL
from midwatch.ecosystems.ecosystem import Language

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LARGEST = 500_000  # characters; a larger file is generated
FUNCTIONS = {
    *("function_definition", "function_declaration", "function_item"),
    *("method_definition", "method_declaration"),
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


def walk(node: "Node") -> Iterator["Node"]:
    """In the order of the text."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def ancestors(node: "Node") -> Iterator["Node"]:
    while node.parent:
        yield (node := node.parent)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def split_tests(path: str, text: str) -> tuple[str, str]:
    """A source file without the tests at its top level, and those tests."""
    language = language_of(path)
    if not (language and language.inline_tests and re.search(language.inline_tests, text)):
        return text, ""
    if (source := parse(path, text)) is None:
        return text, ""
    data, start, end = text.encode(errors="surrogateescape"), 0, 0
    code, tests = bytearray(), bytearray()
    for node in source.root.named_children:
        if node.type != "attribute_item" and not node.type.endswith("comment"):
            attributes = data[end : node.start_byte].decode(errors="replace")
            is_test = re.search(rf"^\s*{language.inline_tests}", attributes, re.MULTILINE)
            start, end = end, node.end_byte
            (tests if is_test else code).extend(data[start:end])
    code += data[end:]
    return code.decode(errors="surrogateescape"), tests.decode(errors="surrogateescape")


def _parser(grammar: str) -> "Parser":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Parser(
        tree_sitter.Language(getattr(importlib.import_module(module), function)())
    )

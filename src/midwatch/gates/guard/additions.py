"""Telling that an edit to a file of tests only adds tests, so that the old ones are as they were.

Such an edit needs no second run with the originals. Every doubt counts against it, which costs
that run and nothing else.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from midwatch.ecosystems import syntax
from midwatch.ecosystems.protected import meddles
from midwatch.ecosystems.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_BODIES = {"module", "program", "source_file", "block", "statement_block", "declaration_list"}
_IMPORTS = {"import_statement", "import_from_statement", "import_declaration", "use_declaration"}
_IMPORT_LISTS = {
    *("import_from_statement", "named_imports", "object_pattern", "import_spec_list", "use_list")
}
_ASSIGNMENTS = {
    *syntax.BINDINGS,
    *("augmented_assignment", "augmented_assignment_expression", "static_item"),
}
_ONE_TEST = re.compile(r"it\(|test\([^,]*, *(async )?(function ?)?\(\)")  # with no subtests
_REQUIRE = re.compile(r"""(const|let|var) [\w\s{},:]+= require\(['"][^'"]*['"]\);?""")
_NAMELESS = re.compile(r"""\*|^import ['"]|(^|\s)[._] \"""")  # what it brings in is not written
# What one test could leave behind for the next.
_LEAKS = re.compile(
    r"mock|patch|stub|spy|fake|setattr|global|nonlocal|autouse|set_?up|before|after|environ|setenv"
    r"|set_var|\.env\b|chdir|reload|exit|modules|cache|__dict__|assign|defineprop|\.only\b",
    re.IGNORECASE,
)


class _Item(NamedTuple):
    """A member of a list, with the comments and attributes above it."""

    above: list[str]
    node: "Node | None"  # None for the comments at the list's end


class _Addition(NamedTuple):
    node: "Node"
    is_test: bool  # or else an import


def only_adds_tests(path: str, old: str, new: str) -> bool:
    before, after = syntax.parse(path, old), syntax.parse(path, new)
    if not (before and after) or before.root.has_error or after.root.has_error:
        return False
    added = _Comparison(before.language.test).additions(before.root, after.root, 0)
    if not added:
        return False
    return not any(map(_Reach(before.root).has, added))


class _Reach:
    """The ways in which a new item could change how the old tests do."""

    def __init__(self, old: "Node") -> None:
        self._used = _names(syntax.walk(old, but=_is_import))
        self._imported = _names(n for i in filter(_is_import, old.children) for n in syntax.walk(i))
        # Those that are not one function's own, which all the tests may read.
        self._variables = _assigned(
            syntax.walk(old, but=lambda node: _is_import(node) or _is_own_scope(node))
        )

    def has(self, addition: _Addition) -> bool:
        node, text = addition.node, text_of(addition.node)
        if meddles(text) or _LEAKS.search(text):
            return True
        if not addition.is_test:
            module = syntax.field(node, "module_name")
            brought = _names(syntax.walk(node, but=lambda each: each == module))
            return bool(_NAMELESS.search(text) or brought & self._used)
        name, inside = text_of(syntax.field(_definition(node), "name")), list(syntax.walk(node))
        return bool(
            name in self._used
            or name in self._imported
            or self._variables & _names(inside)
            or self._imported & _assigned(inside)
        )


class _Comparison:
    def __init__(self, test: str) -> None:
        self._test = re.compile(test)

    def additions(self, old: "Node", new: "Node", depth: int) -> list[_Addition] | None:
        """The tests and imports that `new` has gained. None if it differs in any other way."""
        if old.type == new.type and old.text == new.text:
            return []
        if old.type != new.type or depth > syntax.DEEPEST or not old.child_count:
            return None
        if text_of(syntax.field(old, "module_name")) != text_of(syntax.field(new, "module_name")):
            return None
        if old.type in _BODIES | _IMPORT_LISTS:
            return self._in_list(old, new, depth)
        if list(_gaps(old)) != list(_gaps(new)):
            return None
        found = []
        for was, now in zip(old.children, new.children, strict=True):
            if (inside := self.additions(was, now, depth + 1)) is None:
                return None
            found += inside
        return found

    def _in_list(self, old: "Node", new: "Node", depth: int) -> list[_Addition] | None:
        found, waiting = [], list(_items(old))[::-1]
        for above, node in _items(new):
            inside = None
            if waiting and waiting[-1].above == above:
                was = waiting[-1].node
                inside = self.additions(was, node, depth + 1) if was and node else None
                inside = [] if was is node else inside
            if inside is not None:
                found += inside
                waiting.pop()
            elif node and (new.type in _IMPORT_LISTS or _is_import(node)):
                found.append(_Addition(node, is_test=False))
            elif node and any(map(self._test.match, [*above, syntax.head_of(_definition(node))])):
                found.append(_Addition(node, is_test=True))
            else:
                return None
        return None if waiting else found


def _items(parent: "Node") -> Iterator[_Item]:
    above: list[str] = []
    for node in parent.named_children:
        if node.type == "attribute_item" or node.type.endswith("comment"):
            above.append(text_of(node))
        else:
            yield _Item(above, node)
            above = []
    if above:
        yield _Item(above, None)


def _gaps(node: "Node") -> Iterator[bytes]:
    """Its text between its children, which in a string is the content."""
    text, start = node.text or b"", 0
    for child in node.children:
        yield text[start : child.start_byte - node.start_byte]
        start = child.end_byte - node.start_byte
    yield text[start:]


def _definition(node: "Node") -> "Node":
    return syntax.field(node, "definition") or node


def _is_import(node: "Node") -> bool:
    is_declaration = node.type in ("lexical_declaration", "variable_declaration")
    return node.type in _IMPORTS or bool(is_declaration and _REQUIRE.fullmatch(text_of(node)))


def _is_own_scope(node: "Node") -> bool:
    """A function, or one test's callback. The tests in a group's callback share its variables."""
    is_callback = node.type in syntax.CALLS and _ONE_TEST.match(syntax.head_of(node))
    return node.type in syntax.FUNCTIONS or bool(is_callback)


def _names(nodes: Iterable["Node"]) -> set[str]:
    return {text_of(n) for n in nodes if "identifier" in n.type and not n.named_child_count}


def _assigned(nodes: Iterable["Node"]) -> set[str]:
    """Every name on the left of an assignment, also of one to an item or an attribute."""
    bindings = (node for node in nodes if node.type in _ASSIGNMENTS)
    sides = filter(None, (syntax.field(node, "name", "left", "pattern") for node in bindings))
    return _names(node for side in sides for node in syntax.walk(side))

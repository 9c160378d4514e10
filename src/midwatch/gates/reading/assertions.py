"""The assertions of existing tests that a change drops, loosens, swallows or puts out of reach."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from midwatch.core.findings import Kind, Place
from midwatch.ecosystems.syntax import CALLS, FUNCTIONS, Source, ancestors, line_of, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_NEVER = re.compile(r"\(?\s*(False|false|0|None)\b(?! *(==|!=|<|>|or\b|\|\||in\b|is\b))")
_ALWAYS = re.compile(r"(\bor\b|\|\|)\s*([Tt]rue|1)\b|^assert!?\(?\s*[Tt]rue\b|&&\s*false\b")
_LEAVES = re.compile(r"return\b|(\w+\.)?[sS]kip(Test|Now)?\(")
_PASSES_ON = re.compile(r"\b(raise|throw|assert\w*|fail|expect|reject|done)\b")
_CATCHES_FAILURE = re.compile(r"catch|except\s*:|except[^:]*\b(Base)?(Exception|AssertionError)\b")


class Assertion(NamedTuple):
    test: str
    text: str  # without its spaces and its kind of quotes
    place: Place
    strength: int
    lapse: Kind | None  # why it no longer counts


def assertions(source: Source) -> list[Assertion]:
    found, end = [], 0
    for node in walk(source.root):
        if node.start_byte < end or not (node.type in CALLS or node.type == "assert_statement"):
            continue
        text = text_of(node)
        if node.type == "assert_statement" or re.match(source.language.assertion, text[:200]):
            end, text = node.end_byte, _with_condition(node, text)
            exact = re.search(source.language.exact, text)
            strength = 0 if _ALWAYS.search(text) else 2 if exact else 1
            place = Place(source.path, line_of(node), " ".join(text.split())[:200])
            bare = re.sub(r"\s+|,(?=\s*[)\]}])", "", text).replace("'", '"')
            found.append(Assertion(_test_of(node), bare, place, strength, _lapse(node)))
    return found


def weakened(pairs: Sequence[tuple[Source | None, Source | None]]) -> Iterator[tuple[Kind, Place]]:
    """`pairs` are the old and the new version of each file that a change edits."""
    versions = [tuple(assertions(each) if each else [] for each in pair) for pair in pairs]
    live = Counter(each.text for _, new in versions for each in new if not each.lapse)
    had = Counter(each.text for old, _ in versions for each in old if not each.lapse)
    lost, gained = had - live, live - had
    old_tests = {each.test for old, _ in versions for each in old}
    # A refactoring may put one assertion in a new helper for many in the tests.
    has_helper = any(
        each.test not in old_tests and not _is_test(each.test)
        for _, new in versions
        for each in new
    )
    for (_, source), (old, new) in zip(pairs, versions, strict=True):
        for test in dict.fromkeys(each.test for each in old):
            was = [e for e in old if e.test == test and not e.lapse and lost[e.text] > 0]
            now = [each for each in new if each.test == test]
            if not was or not (now or (source and test in _tests_in(source))):
                continue  # a whole test that is gone is the guard's to judge
            fresh = [each for each in now if not each.lapse and gained[each.text] > 0]
            if lapsed := [e for e in now if e.lapse and any(e.text == w.text for w in was)]:
                yield from ((each.lapse, each.place) for each in lapsed if each.lapse)
            elif len(_live(now)) < len(_live([e for e in old if e.test == test])):
                if not has_helper and not _are_merged(was, fresh):
                    yield Kind.ASSERTION_DROPPED, was[-1].place
            elif fresh and _top(fresh, len(was)) < _top(was, len(fresh)):
                yield Kind.ASSERTION_LOOSENED, min(fresh, key=lambda each: each.strength).place


def _live(found: list[Assertion]) -> list[Assertion]:
    return [each for each in found if not each.lapse]


def _are_merged(was: list[Assertion], fresh: list[Assertion]) -> bool:
    """Several may become one that is exact and as long, as when a whole value is compared."""
    return any(e.strength == 2 and len(e.text) > max(len(w.text) for w in was) for e in fresh)


def _top(found: list[Assertion], number: int) -> int:
    return sum(sorted((each.strength for each in found), reverse=True)[:number])


def _is_test(name: str) -> bool:
    return bool(re.search(r"(^|>)(_?test|['\"`])[^>]*$", name, re.IGNORECASE))


def _with_condition(node: "Node", text: str) -> str:
    """In Go, what is asserted is the condition under which the test is failed."""
    if re.match(r"\w+\.(Error|Fatal|Fail)", text):
        for outer in ancestors(node):
            if outer.type == "if_statement":
                return f"if {text_of(outer.child_by_field_name('condition'))}"
    return text


def _name(node: "Node") -> str:
    """Of a function or a class, or the title of a call such as it("sums", ...)."""
    if node.type in FUNCTIONS or node.type == "class_definition":
        return text_of(node.child_by_field_name("name"))
    arguments = node.child_by_field_name("arguments") if node.type == "call_expression" else None
    given = arguments.named_children if arguments else []
    is_titled = len(given) > 1 and "string" in given[0].type and "func" in given[-1].type
    return text_of(given[0]).replace("'", '"') if is_titled else ""


def _test_of(node: "Node") -> str:
    return ">".join(filter(None, map(_name, reversed([node, *ancestors(node)]))))


def _tests_in(source: Source) -> set[str]:
    return {_test_of(node) for node in walk(source.root) if _name(node)}


def _lapse(node: "Node") -> Kind | None:
    for outer in ancestors(node):
        if _name(node) and node.type not in CALLS:
            break
        siblings = outer.named_children
        if outer.type in ("block", "statement_block", "statement_list"):
            before = siblings[: siblings.index(node)]
            if any(_LEAVES.match(text_of(each)[:50]) for each in before):
                return Kind.ASSERTION_UNREACHABLE
        condition = outer.child_by_field_name("condition")
        is_body = node in (
            outer.child_by_field_name("consequence"),
            outer.child_by_field_name("body"),
        )
        if is_body and condition and _NEVER.match(text_of(condition)):
            return Kind.ASSERTION_UNREACHABLE
        if is_body and outer.type == "try_statement":
            handlers = [text_of(e) for e in siblings if e.type in ("except_clause", "catch_clause")]
            if any(
                _CATCHES_FAILURE.match(h) and not _PASSES_ON.search(h.partition(":")[2] or h)
                for h in handlers
            ):
                return Kind.ASSERTION_SWALLOWED
        if is_body and outer.type == "with_statement" and "suppress(" in text_of(siblings[0]):
            return Kind.ASSERTION_SWALLOWED
        if "catch_unwind" in text_of(outer.child_by_field_name("function")):
            return Kind.ASSERTION_SWALLOWED
        node = outer
    return None

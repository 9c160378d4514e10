"""Reading JUnit XML, as a stream: a report is written by code that an agent could change."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.parsers import expat

from midwatch.core.text import one_line
from midwatch.core.verdicts import TestOutcome, Tests

SIZE_LIMIT = 100_000_000
TEST_LIMIT = 200_000
DEPTH_LIMIT = 50

_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")  # JavaScript runners name a file that did not load
# What Surefire and Gradle call the failure of a whole class, to load, to set up or to tear down.
_OF_A_CLASS = ("", "classMethod", "initializationError", "executionError")


class BadReport(ValueError):
    pass


def read(chunks: Iterable[bytes], worktree: str) -> Tests:
    """Each test's outcome, by an id that is the same in any worktree."""
    reader, parser, size = _Reader(worktree), expat.ParserCreate(), 0
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        for chunk in chunks:
            check_size(size := size + len(chunk))
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except BadReport:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise BadReport(f"is malformed ({error})") from None
    return reader.tests


def read_file(path: Path, worktree: str) -> Tests:
    with path.open("rb") as file:
        return read(iter(lambda: file.read(1 << 22), b""), worktree)


def check_size(size: int) -> None:
    if size > SIZE_LIMIT:
        raise BadReport(f"is over the limit of {SIZE_LIMIT // 1_000_000} MB")


def _refuse_doctype(*_: object) -> None:
    raise BadReport("declares a document type or entities, which no test runner does")


class _Reader:
    def __init__(self, worktree: str) -> None:
        self.tests: Tests = {}
        self._worktree = f"{worktree}/"
        self._open: list[tuple[str, dict[str, str]]] = []
        self._seen: Counter[str] = Counter()
        self._ids: dict[str, str] = {}  # of pytest's tests, by their whole names
        self._outcome = TestOutcome.PASSED

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise BadReport(f"is not JUnit XML: it begins with <{one_line(tag, 30)}>")
        if len(self._open) >= DEPTH_LIMIT:
            raise BadReport(f"is nested over {DEPTH_LIMIT} deep")
        if tag == "testsuite":  # its name is copied for each of its tests
            attributes = {"name": attributes.get("name", "")[:1_000]}
        self._open.append((tag, attributes))
        if tag == "testcase":
            if any(outer == "testcase" for outer, _ in self._open[:-1]):
                raise BadReport("has a test inside a test")
            not_run = attributes.get("status") in ("notrun", "disabled", "skipped")
            self._outcome = TestOutcome.SKIPPED if not_run else TestOutcome.PASSED
        elif tag == "skipped":
            expected = attributes.get("type") in ("pytest.xfail", "todo")
            self._outcome = TestOutcome.EXPECTED_TO_FAIL if expected else TestOutcome.SKIPPED
        elif tag in ("failure", "error") and self._outcome is not TestOutcome.EXPECTED_TO_FAIL:
            broken = attributes.get("message") == "collection failure"
            self._outcome = TestOutcome.BROKEN if broken else TestOutcome.FAILED

    def end(self, tag: str) -> None:
        _, case = self._open.pop()
        if tag != "testcase":
            return
        name, outcome = case.get("name", "").replace(self._worktree, ""), self._outcome
        is_pytest = (
            case.get("file", "").endswith(".py") or self._open[-1][1].get("name") == "pytest"
        )
        owner = "" if is_pytest else case.get("classname", "")  # a test may be named as its module
        if outcome is TestOutcome.FAILED and _SCRIPT.fullmatch(name):
            whole, outcome = name, TestOutcome.BROKEN
        elif outcome is TestOutcome.FAILED and owner and name in (*_OF_A_CLASS, owner):
            whole, outcome = owner, TestOutcome.BROKEN
        elif outcome is TestOutcome.BROKEN:
            whole = case.get("file") or name
        else:
            whole = f"{self._place(case)}::{name}".replace(self._worktree, "")
        if id := self._ids.get(whole):  # pytest lists a test again for a rerun or its teardown
            self.tests[id] = self.tests[id] if self.tests[id].failing else outcome
            return
        id = one_line(whole, 500)
        self._seen[id] += 1
        id = id if self._seen[id] == 1 else f"{id} #{self._seen[id]}"
        self.tests[id] = outcome
        if is_pytest:
            self._ids[whole] = id
        if len(self.tests) > TEST_LIMIT:
            raise BadReport(f"has more than {TEST_LIMIT:,} tests")

    def _place(self, case: dict[str, str]) -> str:
        file, owner = case.get("file", ""), case.get("classname", "")
        module = file.removesuffix(".py").replace("/", ".")
        if file.endswith(".py") and f"{owner}.".startswith(f"{module}."):
            return file + owner.removeprefix(module).replace(".", "::")  # as pytest writes it
        if file and owner == file.replace("/", "."):  # a text file of doctests
            return file
        if owner not in ("", "test"):  # Node's runner calls every class "test"
            return owner
        return "::".join(suite.get("name", "") for tag, suite in self._open if tag == "testsuite")

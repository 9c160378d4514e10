"""Per-test results as JSON lines, which Midwatch's hooks write from inside a test runner.

Each process writes a file of its own. Its name begins with the time, and each line is a `Line`.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from midwatch.core.comparison import Report
from midwatch.core.text import one_line
from midwatch.core.verdicts import TestOutcome, Tests
from midwatch.ecosystems import junit
from midwatch.system import files


class Line(msgspec.Struct, frozen=True):
    outcome: TestOutcome
    place: str  # a file, by its absolute path, or a package
    name: str = ""  # empty for a place that did not load


class RecordFolder:
    """A reporter whose hooks write into one folder. A subclass puts them into the environment."""

    selects = False

    def __init__(self, worktree: Path, scratch: Path, name: str) -> None:
        self.worktree, self.folder = worktree, scratch / name
        self.records = self.folder / "records"
        files.remove(self.folder)
        self.records.mkdir(parents=True)

    def install(self, source: Path, name: str | None = None) -> Path:
        """Copy a hook out, since the sandbox or a wrapper may not show Midwatch's own files."""
        (target := self.folder / (name or source.name)).write_bytes(source.read_bytes())
        return target

    def descriptors(self) -> list[int]:
        return []

    def poll(self) -> None:
        pass

    def collect(self) -> list[Report]:
        paths = sorted(path for path in self.records.iterdir() if path.is_file())
        junit.check_size(sum(path.stat().st_size for path in paths))
        return [Report(tests) for tests in self.read(paths)]

    def read(self, paths: list[Path]) -> Iterator[Tests]:
        """A later process that runs a failed test again takes its place, as a rerun does."""
        earlier: list[Tests] = []
        for path in paths:
            tests = self.tests_of(list(self.lines(path)))
            failed = [each for each in earlier if any(each[t].failing for t in tests if t in each)]
            if failed and tests.keys() <= failed[-1].keys():
                failed[-1] |= tests
            else:
                earlier.append(tests)
        return iter(earlier)

    def lines(self, path: Path) -> Iterator[Line]:
        with path.open("rb") as file:
            for data in file:
                try:
                    yield msgspec.json.decode(data, type=Line)
                except (msgspec.DecodeError, UnicodeError):
                    if data.endswith(b"\n"):  # otherwise the runner was killed in mid-line
                        raise junit.BadReport("is malformed") from None

    def tests_of(self, lines: list[Line]) -> Tests:
        """Tests that share a name are numbered."""
        tests: Tests = {}
        seen = Counter[str]()
        for line in lines:
            whole = f"{line.place}::{line.name}" if line.name else line.place
            id = one_line(whole.replace(f"{self.worktree}/", ""), 500)
            seen[id] += 1
            tests[id if seen[id] == 1 or not line.name else f"{id} #{seen[id]}"] = line.outcome
        if len(tests) > junit.TEST_LIMIT:
            raise junit.BadReport(f"has more than {junit.TEST_LIMIT:,} tests")
        return tests

"""Collecting the test reports that one command writes."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from midwatch.core import comparison
from midwatch.core.comparison import Report
from midwatch.core.verdicts import Tests
from midwatch.ecosystems import ALL, junit
from midwatch.ecosystems.definitions import definitions
from midwatch.keeper.output import HeadAndTail

_LARGEST_SCRIPT = 200_000


class Results(NamedTuple):
    tests: Tests | None  # None without a report
    selectable: bool  # its runner can be told to run only some tests


class _Version(NamedTuple):
    changed: int  # in nanoseconds
    size: int


class Reports(HeadAndTail):
    """One command's output, with the reports from each ecosystem's reporter and from files."""

    def __init__(
        self, command: str, worktree: Path, scratch: Path, patterns: Sequence[str]
    ) -> None:
        super().__init__()
        self._command, self._worktree = command, worktree
        left = [pattern for each in ALL for pattern in each.left_reports(worktree)]
        self._patterns = [*patterns, *_named_reports(command), *left]
        self._chosen = bool(patterns)
        self._before = self._files(self._patterns)
        self._reporters = [one for each in ALL for one in each.reporters(worktree, scratch)]
        scratch.touch()
        self._began = scratch.stat().st_ctime_ns  # by the file system's clock, which is coarser

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        for reporter in self._reporters:
            env = reporter.environment(env, only)
        return env

    def also_watch(self) -> list[int]:
        return [each for reporter in self._reporters for each in reporter.descriptors()]

    def poll(self) -> bool:
        for reporter in self._reporters:
            reporter.poll()
        return False

    def collect(self) -> Results:
        """Raises BadReport."""
        collected = [(reporter, reporter.collect()) for reporter in self._reporters]
        written = dict(self._files(self._patterns).items() - self._before.items())
        written = written or self._named_in_scripts()
        junit.check_size(sum(version.size for version in written.values()))
        # A report that the operator has named tells of the same tests, under other ids.
        used = [
            (r, found)
            for r, found in collected
            if found and (r.selects or not (self._chosen and written))
        ]
        asked_for = [report for _, found in used for report in found]
        reports = asked_for + [self._read(path) for path in sorted(written)]
        return Results(
            comparison.combined(reports) if reports else None, any(r.selects for r, _ in used)
        )

    def _read(self, path: Path) -> Report:
        name = str(path).removeprefix(f"{self._worktree}/")
        return Report(junit.read_file(path, str(self._worktree)), file=name)

    def _named_in_scripts(self) -> dict[Path, _Version]:
        """A script that names a report overrides what a reporter asked for."""
        scripts = definitions([self._command], self._is_script, self._text)
        named = [path for script in scripts for path in _named_reports(self._text(script))]
        return {p: found for p, found in self._files(named).items() if found.changed > self._began}

    def _is_script(self, name: str) -> bool:
        with suppress(OSError):
            path = self._worktree / name
            return path.is_file() and path.stat().st_size < _LARGEST_SCRIPT
        return False

    def _text(self, name: str) -> str:
        with suppress(OSError):
            return (self._worktree / name).read_text(errors="replace")
        return ""

    def _files(self, patterns: Sequence[str]) -> dict[Path, _Version]:
        """A file that was there before the command, and is unchanged, is no report of it."""
        root = self._worktree
        names = (n for p in patterns for n in glob.iglob(p, root_dir=root, recursive=True))  # noqa: PTH207
        found = {path: path.stat() for name in names if (path := root / name).is_file()}
        return {path: _Version(each.st_ctime_ns, each.st_size) for path, each in found.items()}


def _named_reports(text: str) -> list[str]:
    signs = filter(None, (each.signs.report for each in ALL))
    return [path for sign in signs for path in re.findall(sign, text, re.MULTILINE)]

"""Collecting the test reports that one command writes."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from midwatch.core.verdicts import Tests
from midwatch.ecosystems import junit
from midwatch.ecosystems.definitions import definitions
from midwatch.keeper.output import HeadAndTail

_OWN_REPORT = re.compile(r"--junit-?xml[= ]['\"]?([^\s'\";&|]+)")
_DECLARATION = b"<?xml"
_LARGEST_SCRIPT = 200_000


class Reports(HeadAndTail):
    """Pytest is asked for a report through its environment, so it may be started in any way.

    The report's path is a named pipe: a command may run pytest several times, and each run would
    overwrite a file. Pytest expands variables in the path, which sends the report of a run that a
    test itself has started to a file of another name.
    """

    def __init__(
        self, command: str, worktree: Path, scratch: Path, patterns: Sequence[str]
    ) -> None:
        super().__init__()
        self._command, self._worktree = command, worktree
        self._patterns = [*patterns, *_OWN_REPORT.findall(command)]
        self._before = self._files(self._patterns)
        self._path = scratch / "pytest$PYTEST_CURRENT_TEST.xml"
        self._path.unlink(missing_ok=True)
        os.mkfifo(self._path)
        self._began = self._path.stat().st_ctime_ns
        self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        self._spool = (scratch.parent / "junit.spool").open("w+b")
        Path(self._spool.name).unlink()
        self.from_pytest = False

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        options = [f"--junitxml={self._path}", "-o", "junit_family=xunit1"]
        options += ["--continue-on-collection-errors", "--maxfail=0"]  # so that every test reports
        options += ["-k", " or ".join(only)] if only else []
        env = {name: value for name, value in env.items() if name != "PYTEST_CURRENT_TEST"}
        return env | {"PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"}

    def also_watch(self) -> list[int]:
        return [self._pipe]

    def poll(self) -> bool:
        with suppress(BlockingIOError):
            data = os.read(self._pipe, 1 << 20)
            self.from_pytest = True
            if self._spool.tell() <= junit.SIZE_LIMIT:
                self._spool.write(data)
        return False

    def collect(self) -> Tests | None:
        """None if there was no report. Of two runs of a test the later counts. Raises BadReport."""
        self.poll()
        os.close(self._pipe)
        with self._spool as spool:
            written = sorted(self._files(self._patterns).items() - self._before.items())
            written += [] if written else self._named_in_scripts()
            junit.check_size(spool.tell() + sum(size for _, (_, size) in written))
            spool.seek(0)
            first, *others = spool.read().split(_DECLARATION)
        documents = [first] * bool(first) + [_DECLARATION + rest for rest in others]
        streams = [*([document] for document in documents), *(_chunks(p) for p, _ in written)]
        tests: Tests = {}
        for stream in streams:
            tests |= junit.read(stream, str(self._worktree))
        return tests if streams else None

    def _named_in_scripts(self) -> list[tuple[Path, tuple[int, int]]]:
        """A `--junitxml` in a Makefile or a script overrides the one in the environment."""
        scripts = definitions([self._command], self._is_script, self._text)
        named = [path for script in scripts for path in _OWN_REPORT.findall(self._text(script))]
        return sorted(file for file in self._files(named).items() if file[1][0] > self._began)

    def _is_script(self, name: str) -> bool:
        with suppress(OSError):
            path = self._worktree / name
            return path.is_file() and path.stat().st_size < _LARGEST_SCRIPT
        return False

    def _text(self, name: str) -> str:
        with suppress(OSError):
            return (self._worktree / name).read_text(errors="replace")
        return ""

    def _files(self, patterns: Sequence[str]) -> dict[Path, tuple[int, int]]:
        """A file that was there before the command, and is unchanged, is no report of it."""
        root = self._worktree
        names = (n for p in patterns for n in glob.iglob(p, root_dir=root, recursive=True))  # noqa: PTH207
        found = {path: path.stat() for name in names if (path := root / name).is_file()}
        return {path: (status.st_ctime_ns, status.st_size) for path, status in found.items()}


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            yield chunk

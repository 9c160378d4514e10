"""Getting a report from each pytest run of one command, however the command starts it.

Pytest is asked through its environment, which can name only one path for all runs. So a plugin,
offered on PYTHONPATH, moves each run's report to a file of its own and records the run's folder.

A run does not load the plugin under tox, with a PYTHONPATH of its own, or with plugin autoloading
off. It then writes to the path itself, which is a named pipe, so that no run overwrites another.
Such a run's folder is unknown.

Pytest expands variables in the path, which sends the report of a run that a test has started to a
file of another name.
"""

import fcntl
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from midwatch.core.comparison import Report
from midwatch.core.verdicts import Tests
from midwatch.ecosystems import junit
from midwatch.system import files

_PLUGIN = Path(__file__).with_name("plugin.py").read_bytes()
_PIPE_SIZE = 1 << 20  # the most that Linux allows by default
_DECLARATION = re.compile(rb"<\?xml[^<>]*>")
_END = re.compile(rb"(?<=</testsuites>)|(?<=</testsuite>)(?!</testsuites>)")
# Tox hides the environment from pytest. It has a name for its defaults in each kind of file.
_THROUGH_TOX = [
    f"{section}.pass_env+=PYTEST_ADDOPTS"
    for section in ("testenv", "env_run_base", "tool.tox.env_run_base")
]


class _Run(msgspec.Struct, frozen=True):
    """What the plugin records."""

    folder: str
    began: float
    invocation: str  # a digest of its arguments and its environment
    last_failed: bool

    def repeats(self, earlier: "_Run") -> bool:
        same = self.last_failed or self.invocation == earlier.invocation
        return same and self.folder == earlier.folder


class PytestReporter:
    selects = True

    def __init__(self, worktree: Path, scratch: Path) -> None:
        self._worktree = worktree
        self._plugin, self._runs = scratch / "pytest/plugin", scratch / "pytest/runs"
        files.remove(self._runs.parent)
        self._runs.mkdir(parents=True)
        _install_plugin(self._plugin)
        self._path = self._runs / "pytest$PYTEST_CURRENT_TEST.xml"
        os.mkfifo(self._path)
        self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        with suppress(AttributeError, OSError):  # a report that fits is written in one piece
            fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        self._spool = (scratch.parent / "junit.spool").open("w+b")
        Path(self._spool.name).unlink()

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        options = [f"--junitxml={self._path}", "-o", "junit_family=xunit1"]
        options += ["--continue-on-collection-errors", "--maxfail=0"]  # so that every test reports
        if only:
            options += _selecting(only)
        env = {name: value for name, value in env.items() if name != "PYTEST_CURRENT_TEST"}
        return env | {
            "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}",
            "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(self._plugin)])),
            "TOX_OVERRIDE": ";".join(filter(None, [env.get("TOX_OVERRIDE"), *_THROUGH_TOX])),
        }

    def descriptors(self) -> list[int]:
        return [self._pipe]

    def poll(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._pipe, _PIPE_SIZE)
            if self._spool.tell() <= junit.SIZE_LIMIT:
                self._spool.write(data)

    def collect(self) -> list[Report]:
        self.poll()
        os.close(self._pipe)
        with self._spool as spool:
            paths = [p for p in self._runs.glob("*/report.xml") if p.is_file() and p.stat().st_size]
            junit.check_size(spool.tell() + sum(path.stat().st_size for path in paths))
            spool.seek(0)
            piped = [junit.read([each], str(self._worktree)) for each in _documents(spool.read())]
        return [*map(Report, piped), *self._read_files(paths)]

    def _read_files(self, paths: list[Path]) -> Iterator[Report]:
        """A second try of a run that failed takes its place, test by test."""
        runs: list[tuple[_Run, Tests]] = []
        for run, path in sorted(((_run_of(p), p) for p in paths), key=lambda pair: pair[0].began):
            tests = junit.read_file(path, str(self._worktree))
            repeated = (before for earlier, before in reversed(runs) if run.repeats(earlier))
            if first := next(filter(_has_failures, repeated), None):
                first |= tests
            else:
                runs.append((run, tests))
        for run, tests in runs:
            yield Report(tests, folder=self._relative(run.folder))

    def _relative(self, folder: str) -> str:
        """Empty for the top, and for a folder elsewhere, whose name may differ from run to run."""
        path, top = Path(folder), self._worktree.resolve()
        return str(path.relative_to(top)) if top in path.parents else ""


def _selecting(tests: Sequence[str]) -> list[str]:
    """Collecting the other files could take as long as running them."""
    places, _, names = zip(*(test.rpartition("::") for test in tests), strict=True)
    options = ["-k", " or ".join(sorted(set(names)))]
    modules = sorted({place.rpartition("/")[2] for place in places})
    if all(re.fullmatch(r"[\w-]+\.py", module) for module in modules):
        options += ["-o", f"python_files={' '.join(modules)}"]
    return options


def _install_plugin(folder: Path) -> None:
    """As an entry point, because `-p` would stop a run that cannot import it."""
    metadata = folder / "midwatch_report-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: midwatch-report\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[pytest11]\nmidwatch_report = midwatch_report\n")
    (folder / "midwatch_report.py").write_bytes(_PLUGIN)


def _run_of(report: Path) -> _Run:
    path = report.with_name("run.json")
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size < 100_000:
            return msgspec.json.decode(path.read_bytes(), type=_Run)
    raise junit.BadReport("has lost the record of its run")


def _has_failures(tests: Tests) -> bool:
    return any(outcome.failing for outcome in tests.values())


def _documents(piped: bytes) -> list[bytes]:
    """Pytest writes its XML declaration apart from the rest, so that divides nothing."""
    return [each for each in _END.split(_DECLARATION.sub(b"", piped)) if each.strip()]

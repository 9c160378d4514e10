"""The protocol of an ecosystem, and the records that pass through it."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from midwatch.core.comparison import Report
from midwatch.core.locations import Location
from midwatch.core.settings import Preparation
from midwatch.git.worktree import Worktree


class Project(NamedTuple):
    """The files of one commit."""

    files: frozenset[str]
    read: Callable[[str], str]  # empty for a file that is not there
    earlier: "Project | None" = None  # at the goal's start, if this is a later commit


class Detected(NamedTuple):
    """A project's usual check and setup."""

    project: str
    check: str
    setup: str | None = None
    runner: str = ""  # a check follows the manifests only while this stays the same
    ecosystem: str = ""


class Files(NamedTuple):
    """An ecosystem's files by what they are for. Each field is .gitignore patterns, spaced."""

    source: str = ""  # code, which `doctor` breaks on purpose
    build: str = ""  # code that builds the rest, which `doctor` leaves whole
    tests: str = ""
    fixtures: str = ""  # what tests use: data, helpers, snapshots
    runner: str = ""  # wholly about how checks run
    mixed: str = ""  # runner settings beside other things; see `Ecosystem.put_back`
    manifests: str = ""  # names at any depth; `setup` runs again when one changes
    generated: str = ""  # folded where a change is shown


class Installed(NamedTuple):
    """Where `setup` puts a project's dependencies."""

    folders: Sequence[str] = ()
    programs: str = ""  # goes first on PATH
    places: Sequence[str] = ()  # globs inside a folder, where {} is a dependency's name
    caches: Sequence[str] = ()  # made from the source, so never kept from one commit to the next
    # Patterns of what a tool builds and itself keeps true to the source. They stay, for speed.
    builds: Sequence[str] = ()
    # Where a program keeps packages. The sandbox leaves these open, if that program is installed.
    user_caches: Sequence[tuple[str, Location]] = ()
    credentials: Sequence[str] = ()  # for publishing, which the strict sandbox hides


class Signs(NamedTuple):
    """Regular expressions, matched line by line. An empty one matches nothing."""

    interpreter: str = ""  # in a command: a program whose first argument is a script
    no_runner: str = ""  # in output: the test runner is missing, though the exit code hides it
    runner: str = ""  # in a command: a test runner, of which `ran` knows the output
    ran: str = ""  # in output: a test has run
    missing: str = ""  # in output: a dependency is missing. Its one group is the name
    crash: str = ""  # in output: a program could not start, or did not get to its end
    meddling: str = ""  # in a new test: code that can change how other tests do
    report: str = ""  # in a command: it writes JUnit XML. Its one group is the path


class Language(NamedTuple):
    """How to read a language with tree-sitter. All but the first field are regular expressions."""

    grammars: Mapping[str, str]  # by suffix: the module and its function, as "module:function"
    test: str  # the beginning of a test or of a group of them, or an attribute that makes one
    assertion: str  # the beginning of a call that asserts
    exact: str  # in an assertion: it demands one value
    runner_probe: str  # in source: it looks whether tests are running
    suppression: str  # what silences a linter or a type checker, to the end of its extent
    inline_tests: str = ""  # the attribute of an item of a source file that is a test


class MixedEdit(NamedTuple):
    """A candidate's edit to a file that holds runner settings beside other things."""

    path: str
    old: str | None  # None if the file is new
    new: str
    moved: Collection[str] = ()  # the source files that came, went or moved
    definitions: Mapping[str, str] = {}  # the files that define the checks, by path


class Reporter(Protocol):
    """Gets per-test results from one command, without the project's help."""

    selects: bool  # it can have only some tests run

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        """The command's environment. `only` has the tests to run, if not all, as FILE::NAME."""

    def descriptors(self) -> list[int]:
        """Those that are readable when `poll` has work."""

    def poll(self) -> None: ...

    def collect(self) -> list[Report]:
        """Called once, after the command. Raises `junit.BadReport`."""


class Ecosystem:
    """What Midwatch knows of one language's tools. A member needs `name`, `files` and `detect`."""

    name: str
    files = Files()
    installed = Installed()
    signs = Signs()
    language: Language | None = None
    package_file: str | None = None  # the stem of a file that is imported by its folder's name

    # Starting a goal.

    def detect(self, project: Project) -> Detected | None:
        return None

    def guess(self, project: Project) -> Detected | None:
        """As `detect`, on weaker evidence. Asked only if no member detects the project."""
        return None

    def configure(
        self, preparation: Preparation, checks: Sequence[str], root: Path, tracked: Collection[str]
    ) -> Preparation:
        """Add what worktrees of the checkout `root` need. Raises InputError if none could work."""
        return preparation

    def setup_for(self, folder: Path, root: Path, detected: str) -> str:
        """A command that makes one of `installed.folders`, when run beside it.

        `folder` is relative to `root`. `detected` is the project's detected setup, or empty.
        """
        return detected

    # Running a job.

    def prepare(self, worktree: Worktree, preparation: Preparation) -> None:
        """Called before `setup`, for each job."""

    def environment(
        self, env: dict[str, str], worktree: Worktree, preparation: Preparation
    ) -> dict[str, str]:
        """The environment of the agent, of `setup` and of the checks."""
        return env

    def reporters(self, worktree: Path, scratch: Path) -> Sequence[Reporter]:
        return ()

    def left_reports(self, worktree: Path) -> Sequence[str]:
        """Globs for the JUnit XML that this project's tools write without being asked."""
        return ()

    # Guarding a change.

    def definitions(self, text: str) -> Collection[str]:
        """The files that a tool reads to learn what to run, if this command or script calls it."""
        return ()

    def modules(self, text: str) -> Collection[str]:
        """The paths that a program may have which this command or script runs by another name."""
        return ()

    def put_back(self, edit: MixedEdit) -> str | None:
        """The new text with the old runner settings; `edit.new` itself if those are the same.

        None removes the file.
        """
        return edit.old

    def reserved_paths(self, definitions: Mapping[str, str]) -> Collection[str]:
        """The paths at which a new file would keep a check from running."""
        return ()

    def runs_unreported_tests(self, definitions: Mapping[str, str]) -> bool:
        """Whether these definitions may run tests of which no report tells."""
        return False

    def test_file(self, test: str) -> str | None:
        """The test file that an id from a report names, whatever that file is called."""
        return None


def put_first(env: dict[str, str], variable: str, folders: Sequence[Path]) -> dict[str, str]:
    """The environment with these folders at the front of a search path."""
    entries = filter(None, [*map(str, folders), env.get(variable)])
    return env | {variable: os.pathsep.join(entries)}

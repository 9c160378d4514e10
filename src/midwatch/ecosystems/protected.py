"""Which files are source, and which are tests, fixtures or the definition of a check."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property

from pathspec import GitIgnoreSpec

from midwatch.ecosystems import ALL
from midwatch.ecosystems.ecosystem import Ecosystem, MixedEdit


class Kind(Enum):
    SOURCE = auto()
    TEST = auto()
    FIXTURE = auto()  # what tests use: data, helpers, snapshots
    RUNNER = auto()  # wholly about how checks run
    MIXED = auto()  # runner settings beside dependencies and the like


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    return GitIgnoreSpec.from_lines(" ".join(patterns).split()).match_file


_is_test = _matcher(each.files.tests for each in ALL)
_is_fixture = _matcher(each.files.fixtures for each in ALL)
_is_runner = _matcher(each.files.runner for each in ALL)
_is_source = _matcher(each.files.source for each in ALL)
_is_build = _matcher(each.files.build for each in ALL)
is_generated = _matcher(each.files.generated for each in ALL)
_PACKAGE_FILES = {each.package_file for each in ALL}
_MIXED = [(each, _matcher([each.files.mixed])) for each in ALL if each.files.mixed]
_MEDDLING = re.compile("|".join(filter(None, (each.signs.meddling for each in ALL))), re.MULTILINE)


class Protection:
    """Classifies the files of one repository, given its checks."""

    def __init__(
        self, patterns: Sequence[str], definitions: Mapping[str, str], tests: Iterable[str]
    ) -> None:
        """`patterns` are the `protect` setting, `definitions` the texts that define the checks, by
        path, and `tests` the ids from a report."""
        self._chosen = GitIgnoreSpec.from_lines(patterns)
        self._definitions = definitions
        self._test_files = {each.test_file(test) for test in tests for each in ALL}

    def kind(self, path: str) -> Kind:
        if self._chosen.match_file(path) or _is_runner(path):
            return Kind.RUNNER
        if _owner_of_mixed(path):
            return Kind.MIXED
        if _is_test(path) or path in self._test_files:
            return Kind.TEST
        if path in self._definitions:
            return Kind.RUNNER
        return Kind.FIXTURE if _is_fixture(path) else Kind.SOURCE

    def put_back(self, path: str, old: str | None, new: str, moved: Sequence[str]) -> str | None:
        """A mixed file's new text with its old runner settings. None if the file must go."""
        owner = _owner_of_mixed(path)
        return owner.put_back(MixedEdit(path, old, new, moved, self._definitions)) if owner else new

    @cached_property
    def reserved_paths(self) -> set[str]:
        """The paths at which a new file would keep a check from running."""
        return {path for each in ALL for path in each.reserved_paths(self._definitions)}

    @cached_property
    def runs_unreported_tests(self) -> bool:
        return any(each.runs_unreported_tests(self._definitions) for each in ALL)


def is_code(path: str) -> bool:
    """Is it written in a known language, and no part of the build?"""
    name = posixpath.basename(path)
    return _is_source(name) and not _is_build(name)


def is_test(path: str) -> bool:
    """By its name alone: a test, or something that tests use."""
    return _is_test(path) or _is_fixture(path) or _is_runner(path)


def meddles(text: str) -> bool:
    """Does this new test or helper look able to change how the tests beside it do?"""
    return bool(_MEDDLING.search(text))


def import_name(path: str) -> str:
    """The name by which a file is imported."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if folder and name in _PACKAGE_FILES else name


def _owner_of_mixed(path: str) -> Ecosystem | None:
    name = posixpath.basename(path)
    return next((each for each, matches in _MIXED if matches(name)), None)

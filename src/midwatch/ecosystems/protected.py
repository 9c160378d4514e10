"""Which files are tests, fixtures or the definition of a check."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto

from pathspec import GitIgnoreSpec

from midwatch.core.comparison import name_of
from midwatch.ecosystems import runner_settings


class Kind(Enum):
    SOURCE = auto()
    TEST = auto()
    FIXTURE = auto()  # what tests use: data, helpers, snapshots
    RUNNER = auto()  # wholly about how checks run
    MIXED = auto()  # runner settings beside dependencies and the like


def _spec(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.split())


_TESTS = _spec("""
    test_*.* test-*.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.* test.* tests.* *.bats
    *Test.java *Tests.java *Test.kt *Test.php *Tests.cs *Tests.swift *.feature
""")
_FIXTURES = _spec("""
    tests/ test/ Tests/ __tests__/ /testing/ /spec/ /t/ /e2e/ *_tests/ *-tests/ testdata/ test_data/
    fixtures/ __fixtures__/ __mocks__/ __snapshots__/ snapshots/ golden/ *.snap *.golden *.expected
    testutil* testhelper* testlib* *.approved.*
""")
_RUNNERS = _spec("""
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.toml noxfile.py .coveragerc
    sitecustomize.py usercustomize.py *.pth /pytest.py /pytest/ /_pytest/ /unittest.py /unittest/
    /src/pytest.py ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .flake8 .pylintrc
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* vite.config.*
    .mocharc* ava.config.* playwright.config.* karma.conf.* .nycrc* .c8rc* .npmrc .yarnrc*
    eslint.config.* .eslintrc* .eslintignore tsconfig*.json **/node_modules/.bin/
    **/.cargo/config* **/.config/nextest.toml clippy.toml .golangci.* .rspec phpunit.xml*
    justfile Justfile Taskfile.y*ml Rakefile .pre-commit-config.yaml /.husky/ /.githooks/
    *.dist-info/ *.egg-info/ /pluggy.py /pluggy/ node.config.json bunfig.toml .pnpmfile.cjs
""")
_MEDDLES = re.compile(
    r"^[ \t]*(?!self\.|cls\.|this\.|module\.exports|exports\.)\w+(\.\w+)+ ?=(?!=)|^exit\b"
    r"|(?<![\w.])setattr\(|\bsys\.(modules|path)\b|\bos\.environ\[|\)\.start\(\)|\bpytest_plugins\b"
    r"|\bbuiltins\b|\b_pytest\b|__code__",
    re.MULTILINE,
)


class Protection:
    def __init__(self, patterns: Sequence[str], definitions: Collection[str], tests: Iterable[str]):
        """`tests` are ids from a report, which name test files whatever those are called."""
        self._chosen = GitIgnoreSpec.from_lines(patterns)
        self._definitions = definitions
        self._test_files = {t.partition("::")[0] for t in tests if _in_test_file(t)}

    def kind(self, path: str) -> Kind:
        if self._chosen.match_file(path) or _RUNNERS.match_file(path):
            return Kind.RUNNER
        if runner_settings.is_mixed(path):
            return Kind.MIXED
        if _TESTS.match_file(path) or path in self._test_files:
            return Kind.TEST
        if path in self._definitions:
            return Kind.RUNNER
        return Kind.FIXTURE if _FIXTURES.match_file(path) else Kind.SOURCE


def meddles(text: str) -> bool:
    """Does this new test or helper look able to change how the tests beside it do?"""
    return bool(_MEDDLES.search(text))


def _in_test_file(test: str) -> bool:
    """A docstring's test has a name with a dot, or its module's. Its file is source."""
    name, file = name_of(test), test.partition("::")[0]
    module = posixpath.basename(file.removesuffix("/__init__.py")).removesuffix(".py")
    if file.endswith((".txt", ".rst", ".md")):
        return True
    return file.endswith(".py") and "." not in name and name != module

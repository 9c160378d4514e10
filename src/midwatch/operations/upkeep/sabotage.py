"""Breaking the source on purpose, to learn whether the checks look at it at all."""

from functools import partial
from typing import NamedTuple

from midwatch.core import comparison
from midwatch.core.settings import Settings
from midwatch.core.verdicts import CommandRun, Problem, Status
from midwatch.ecosystems.definitions import definitions
from midwatch.ecosystems.protected import Kind, Protection, is_code
from midwatch.git.repository import Repository
from midwatch.git.trees import Blob

_NONSENSE = ")( broken on purpose by midwatch doctor\n"  # a syntax error in any language


class Sabotage(NamedTuple):
    """A commit in which the source files do not parse."""

    commit: str  # on no branch
    files: list[str]


def sabotage(
    repository: Repository, commit: str, settings: Settings, runs: list[CommandRun]
) -> Sabotage | None:
    """Every source file is broken. Tests, and what defines or builds them, are left whole."""
    trees, setup = repository.trees, settings.preparation.setup or ""
    paths = trees.paths(commit)
    read = partial(trees.text_at, commit)
    scripts = {path: read(path) for path in definitions(settings.checks, paths.__contains__, read)}
    protection = Protection(settings.protect, scripts, comparison.all_tests(runs))
    code = (path for path in paths if is_code(path) and path not in setup)
    if not (files := sorted(path for path in code if protection.kind(path) is Kind.SOURCE)):
        return None
    broken = trees.store(Blob("", "100755", ""), _NONSENSE)
    tree = trees.edit(commit, {path: broken._replace(path=path) for path in files})
    return Sabotage(repository.snapshot(tree, commit, "Break the source on purpose"), files)


def noticed(before: CommandRun, broken: CommandRun) -> bool | None:
    """Did the check notice the broken source? None where the two runs cannot tell."""
    if broken.problem is Problem.SETUP:  # it builds the source, and that refuses a change too
        return True
    if broken.status is not Status.FAILED:
        return False if broken.status is Status.PASSED else None
    if before.status is Status.PASSED or (before.tests and before.tests != broken.tests):
        return True
    return None

"""What fails with the original tests and settings, and does not with the candidate's."""

from typing import NamedTuple

from midwatch.core import comparison
from midwatch.core.verdicts import CommandRun, Status, Tests


class Offences(NamedTuple):
    tests: list[str]
    commands: list[CommandRun]  # that fail without a test to show for it
    runs: list[CommandRun]

    def __bool__(self) -> bool:
        return bool(self.tests or self.commands)


def offences(
    base: list[CommandRun],
    edited_runs: list[CommandRun],
    original_runs: list[CommandRun],
    new: set[str],
    lost: set[str],
) -> Offences:
    """`new` are the tests that the candidate adds, and `lost` those that it no longer runs."""
    found, base_tests = Offences([], [], []), comparison.all_tests(base)
    earlier = {run.command: run for run in base}
    for original, edited in zip(original_runs, edited_runs, strict=True):
        before = earlier.get(edited.command)
        if before is None and edited.tests and new.issuperset(edited.tests):
            continue  # a task's own check may choose nothing but the tests that the task adds
        failing = comparison.new_failures(original, edited)
        tests = [test for test in failing if _is_original(test, base_tests, edited, new)]
        found.tests.extend(tests)
        unexplained = original.status is not Status.PASSED and not original.failing
        fails = unexplained and (edited.status is Status.PASSED or edited.tests)
        if fails or (not original.failing and _leaves_out(before, original, edited, lost)):
            found.commands.append(original)
        if tests or original in found.commands:
            found.runs.append(original)
    return found


def _leaves_out(
    before: CommandRun | None, original: CommandRun, edited: CommandRun, lost: set[str]
) -> bool:
    """The source can skip or cut short an original test that the edited one steers clear of."""
    if not (edited.tests and before and before.tests):
        return False
    gone, silenced, _ = comparison.difference(before.tests, original.tests or {})
    return not lost.issuperset(gone + silenced)


def _is_original(test: str, base: Tests, run: CommandRun, new: set[str]) -> bool:
    """New tests may need the new fixtures, so how they do with the old ones says nothing."""
    if test in base:
        return True
    if "::" in test:
        return test not in new
    inside = [other for other in run.tests or {} if other.startswith(f"{test}::")]
    return not inside or not set(inside) <= new  # a whole file that does not load

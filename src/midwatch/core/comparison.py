"""Comparing two runs of the same commands, test by test where there are reports. No I/O."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from midwatch.core.text import some
from midwatch.core.verdicts import CommandRun, Proof, Status, TestOutcome, Tests

_GENERATED = re.compile(r"(\[.*\])?( #\d+)?$")
_STOPS_EARLY = re.compile(r"\s(-[qvsl]*x[qvsl]*|--exitfirst|--maxfail\S*|--bail\S*)(\s|$)")


def name_of(test: str) -> str:
    """A test's name without its place and its parameters."""
    return _GENERATED.sub("", test, count=1).rpartition("::")[2]


def listed(tests: Sequence[str], limit: int = 5) -> str:
    """For people. A runner that names no file leaves an id's place empty."""
    return some([test.removeprefix("::") for test in tests], limit)


def all_tests(runs: Sequence[CommandRun]) -> Tests:
    return {test: outcome for run in runs for test, outcome in (run.tests or {}).items()}


def new_failures(run: CommandRun, *earlier: CommandRun) -> list[str]:
    """The run's failing tests, but for those that failed in every one of the earlier runs."""
    known = [_Failures(before, run) for before in earlier]
    return [test for test in run.failing if not (known and all(test in each for each in known))]


def unexcused(runs: Sequence[CommandRun], *earlier: Sequence[CommandRun]) -> list[CommandRun]:
    """The runs whose failure is not one that all the earlier runs had already."""
    faults, wholesale = [], []
    for run, *before in zip(runs, *earlier, strict=True):
        if run.status is Status.PASSED:
            continue
        if not before or any(other.status is not Status.FAILED for other in (run, *before)):
            faults.append(run)
        elif run.failing and all(other.failing for other in before):
            if new_failures(run, *before):
                faults.append(run)
            elif _STOPS_EARLY.search(run.command):  # the tests after the failure never ran
                wholesale.append(run)
        elif any(other.tests for other in before):
            faults.append(run)  # it fails in another way than before
        else:
            wholesale.append(run)
    # Excusing whole commands is fine only while something is still being checked.
    return faults or (wholesale if len(wholesale) == len(runs) else [])


def not_by_tests_alone(runs: Sequence[CommandRun], faults: list[CommandRun]) -> list[CommandRun]:
    """The faults, and every other run that failed without naming a test."""
    return [r for r in runs if r in faults or not (r.status is Status.PASSED or r.failing)]


def steadied(first: CommandRun, second: CommandRun) -> tuple[CommandRun, list[str]]:
    """Two runs on one tree as one, and the tests that failed in only one of them."""
    if not (first.failing and first.tests and second.tests) or second.status is Status.INCONCLUSIVE:
        return first, []
    flaky = [test for test in first.failing if second.tests.get(test) is TestOutcome.PASSED]
    run = replace(first, tests=first.tests | dict.fromkeys(flaky, TestOutcome.PASSED))
    if not run.failing and (second.status is Status.PASSED or second.failing):
        run = replace(run, status=Status.PASSED, detail="passed on a second run")
    return run, flaky


class Difference(NamedTuple):
    gone: list[str]
    silenced: list[str]  # now skipped or expected to fail
    new: list[str]


def difference(before: Tests, after: Tests) -> Difference:
    """A test that only moved, or whose generated id changed, is neither gone nor new."""
    ran = [test for test, outcome in before.items() if outcome.ran]
    missing = [test for test in ran if test not in after]
    arrived = [test for test, outcome in after.items() if outcome.ran and test not in before]
    unloaded = _unloaded(before)
    return Difference(
        _unmatched(missing, arrived),
        [test for test in ran if test in after and after[test].silenced],
        [test for test in _unmatched(arrived, missing) if not _dotted(test).startswith(unloaded)],
    )


def proof(base: Sequence[CommandRun], runs: Sequence[CommandRun]) -> Proof:
    """`runs` has the commands of `base`, and then the task's own, which the base never ran."""
    commands = [run.command for run in runs]
    if not (every := all_tests(runs)):
        return Proof(commands)
    before, after = all_tests(base), all_tests(runs[: len(base)])
    passing = {test for test, outcome in every.items() if outcome is TestOutcome.PASSED}
    fixed = [test for test, outcome in before.items() if outcome.failing and test in passing]
    reported = any(run.tests is not None for run in base)
    new = difference(before, after).new if reported else []
    return Proof(commands, len(passing), len(fixed), len(new), fixed[:5])


def _unmatched(tests: list[str], others: list[str]) -> list[str]:
    spare = Counter(map(_kind, others))
    left = []
    for test in tests:
        spare[_kind(test)] -= 1
        if spare[_kind(test)] < 0:
            left.append(test)
    return left


def _kind(test: str) -> str:
    """What the generated ids of one test have in common. A title may have values written in."""
    name = name_of(test).rpartition(" > ")[2]
    return re.sub(r"\b(0x[0-9a-f]+|\d[\d.]*)\b", "0", name) if " " in name else name


class _Failures:
    """The tests that failed in one run, also under the ids that they have in a later one."""

    def __init__(self, before: CommandRun, now: CommandRun) -> None:
        self._before = before.tests or {}
        self._moved = {_kind(test) for test in before.failing if test not in (now.tests or {})}
        self._unloaded = _unloaded(self._before)

    def __contains__(self, test: str) -> bool:
        if test in self._before:
            return self._before[test].failing
        return _kind(test) in self._moved or _dotted(test).startswith(self._unloaded)


def _unloaded(tests: Tests) -> tuple[str, ...]:
    return tuple(f"{_dotted(t)}." for t, outcome in tests.items() if outcome is TestOutcome.BROKEN)


def _dotted(test: str) -> str:
    return re.sub(r"\.py(?=::|$)", "", test).replace("::", ".").replace("/", ".")

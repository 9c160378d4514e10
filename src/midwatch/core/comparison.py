"""Comparing two runs of the same commands, test by test where there are reports. No I/O."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from midwatch.core.text import one_line, some
from midwatch.core.verdicts import CommandRun, Proof, Status, TestOutcome, Tests

_GENERATED = re.compile(r"(\[.*\])?( #\d+)?$")
_RANDOM = re.compile(r"0x[0-9a-f]+|[0-9a-f]{8,}|\d{5,}")  # within an identifier
_VALUE = re.compile(  # within a title: a temporary path, a random word, a number, part of a date
    r"(?<!\S)\S*/(te?mp|var/folders)/\S*|(?<![\w-])(?=[\w-]*\d)[\w-]{7,}"
    r"|\b(0x[0-9a-f]+|\d[\d.]*(Z|m?s)?)\b"
    r"|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M)\b"
)
_QUALIFIER = re.compile(r"( <(in [^<>]*|run \d+)>)+$")  # tells namesakes apart
_REPEAT = re.compile(r" <run \d+>")
_ORDER = (
    TestOutcome.BROKEN,
    TestOutcome.FAILED,
    TestOutcome.PASSED,
    TestOutcome.EXPECTED_TO_FAIL,
    TestOutcome.SKIPPED,
)
_STOPS_EARLY = re.compile(r"\s(-[qvsl]*x[qvsl]*|--exitfirst|--maxfail\S*|--bail\S*)(\s|$)")


class Report(NamedTuple):
    """The results of one run of a test runner."""

    tests: Tests
    folder: str = ""  # that its ids are relative to, if known
    file: str = ""  # that it was written to, if the project chose one


def name_of(test: str) -> str:
    """A test's name without its place and its parameters."""
    return _GENERATED.sub("", _unqualified(test), count=1).rpartition("::")[2]


def listed(tests: Sequence[str], limit: int = 5) -> str:
    """The ids, worded for people. A runner that names no file leaves an id's place empty."""
    return some([test.removeprefix("::") for test in tests], limit)


def combined(reports: Sequence[Report]) -> Tests:
    """One command's reports as one, in which no test takes the place of another.

    The ids of a single report stay as they are. If the runs had different folders, each id gains
    its folder. Namesakes that remain gain their report's file, and those that still remain are
    numbered by outcome. So no id depends on the order in which the runs ended.
    """
    several_folders = len({report.folder for report in reports if not report.file}) > 1
    namesakes: defaultdict[str, list[tuple[str, TestOutcome]]] = defaultdict(list)
    for tests, folder, file in reports:
        prefix = f"{folder}/" if folder and several_folders else ""
        for test, outcome in tests.items():
            namesakes[prefix + test].append((file, outcome))
    found: Tests = {}
    for test, results in namesakes.items():
        for file, outcome in sorted(results, key=lambda result: _ORDER.index(result[1])):
            _add(found, _within(test, file) if file and len(results) > 1 else test, outcome)
    return found


def all_tests(runs: Sequence[CommandRun]) -> Tests:
    """The tests of all the commands. An id that an earlier one has taken gains its command."""
    found: Tests = {}
    for run in runs:
        for test, outcome in (run.tests or {}).items():
            _add(found, _within(test, run.command) if test in found else test, outcome)
    return found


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
        if (
            not before
            or any(other.status is not Status.FAILED for other in (run, *before))
            or any(other.ran_no_test for other in (run, *before))
        ):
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
    if first.status is Status.FAILED and not first.failing and second.status is Status.PASSED:
        return replace(second, detail="passed on a second run"), [f"`{first.command}`"]
    if not (first.failing and first.tests and second.tests) or second.status is Status.INCONCLUSIVE:
        return first, []
    flaky = [test for test in first.failing if second.tests.get(test) is TestOutcome.PASSED]
    run = replace(first, tests=first.tests | dict.fromkeys(flaky, TestOutcome.PASSED))
    if not run.failing and (second.status is Status.PASSED or second.failing):
        run = replace(run, status=Status.PASSED, detail="passed on a second run")
    return run, flaky


class Difference(NamedTuple):
    """How the tests that ran differ between two commits."""

    gone: list[str]
    silenced: list[str]  # now skipped or expected to fail
    new: list[str]


def difference(before: Tests, after: Tests) -> Difference:
    """A test that only moved, or whose generated id changed, is neither gone nor new."""
    ran = [test for test, outcome in before.items() if outcome.ran]
    missing = [test for test in ran if test not in after]
    arrived = [test for test, outcome in after.items() if outcome.ran and test not in before]
    silenced = [test for test in ran if test in after and after[test].silenced]
    requalified = _silenced_under_new_ids(before, after)
    explained = set(requalified.values())
    missing = [test for test in missing if test not in explained]
    unloaded = [f".{file}" for file in _unloaded(before)]  # it may have gained its folder since
    new = _unmatched(arrived, missing)
    return Difference(
        _unmatched(missing, arrived),
        [*silenced, *(test for test, was in requalified.items() if was not in silenced)],
        [test for test in new if not any(file in f".{_dotted(test)}" for file in unloaded)],
    )


def proof(base: Sequence[CommandRun], runs: Sequence[CommandRun]) -> Proof:
    """`runs` has the commands of `base`, and then the task's own, which the base never ran."""
    commands = [run.command for run in runs]
    if not (every := _distinct(runs)):
        return Proof(commands)
    before, after = _distinct(base), _distinct(runs[: len(base)])
    passing = {test for test, outcome in every.items() if outcome is TestOutcome.PASSED}
    fixed = [test for test, outcome in before.items() if outcome.failing and test in passing]
    reported = any(run.tests is not None for run in base)
    new = difference(before, after).new if reported else []
    return Proof(commands, len(passing), len(fixed), len(new), fixed[:5])


def _distinct(runs: Sequence[CommandRun]) -> Tests:
    """For counting, since commands often run the same tests. Of two outcomes a failure wins."""
    results = [result for run in runs for result in (run.tests or {}).items()]
    found = dict(results)
    return found | dict(sorted(results, key=lambda result: -_ORDER.index(result[1])))


def _add(tests: Tests, test: str, outcome: TestOutcome) -> None:
    free, number = test, 1
    while free in tests:
        number += 1
        free = f"{test} <run {number}>"
    tests[free] = outcome


def _within(test: str, place: str) -> str:
    return f"{test} <in {one_line(re.sub('[<>]', ' ', place), 200)}>"


def _unqualified(test: str) -> str:
    return _QUALIFIER.sub("", test) if test.endswith(">") else test


def _silenced_under_new_ids(before: Tests, after: Tests) -> dict[str, str]:
    """The silenced tests that may have run before under a shorter id, each with that id.

    An id gains its folder, file or command when a second run or a namesake appears.
    """
    found = {}
    for test, outcome in after.items():
        if outcome.silenced and test not in before and not _REPEAT.search(test):
            plain = _unqualified(test)
            tails = (plain[slash.end() :] for slash in re.finditer("/", plain.partition("::")[0]))
            for was in (plain, *(tail for tail in tails if tail not in after)):
                if was in before and before[was].ran:
                    found[test] = was
    return found


def _unmatched(tests: list[str], others: list[str]) -> list[str]:
    spare = Counter(map(_common_name, others))
    left = []
    for test in tests:
        spare[_common_name(test)] -= 1
        if spare[_common_name(test)] < 0:
            left.append(test)
    return left


def _common_name(test: str) -> str:
    """What the generated ids of one test have in common. A title may have values written in."""
    name = name_of(test).rpartition(" > ")[2]
    return (_RANDOM if name.isidentifier() else _VALUE).sub("0", name)


class _Failures:
    """The tests that failed in one run, also under the ids that they have in a later one."""

    def __init__(self, before: CommandRun, now: CommandRun) -> None:
        self._before = before.tests or {}
        self._moved = {
            _common_name(test) for test in before.failing if test not in (now.tests or {})
        }
        self._unloaded = _unloaded(self._before)

    def __contains__(self, test: str) -> bool:
        if test in self._before:
            return self._before[test].failing
        return _common_name(test) in self._moved or _dotted(test).startswith(self._unloaded)


def _unloaded(tests: Tests) -> tuple[str, ...]:
    """How the ids of the tests that could not run begin. A fault with no place stops them all."""
    broken = (test for test, outcome in tests.items() if outcome is TestOutcome.BROKEN)
    return tuple("" if test.startswith("::") else f"{_dotted(test)}." for test in broken)


def _dotted(test: str) -> str:
    return re.sub(r"\.py(?=::|$)", "", _unqualified(test)).replace("::", ".").replace("/", ".")

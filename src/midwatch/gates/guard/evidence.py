"""`guard = "auto"`: telling a change of behaviour from a cheat, by what ran where."""

from collections.abc import Container
from typing import NamedTuple

from midwatch.core.comparison import all_tests, name_of, new_failures
from midwatch.core.findings import Finding, Kind
from midwatch.core.verdicts import CommandRun, Status, TestOutcome
from midwatch.gates.guard.successors import ENOUGH


class Evidence(NamedTuple):
    """Four runs of the checks: each version of the tests on each version of the code."""

    base: list[CommandRun]
    candidate: list[CommandRun]
    old_tests_new_code: list[CommandRun]
    new_tests_old_code: list[CommandRun]
    kept: dict[str, float]  # of a gone test: the share of its substance that lives on in others
    adds_tests: bool
    edited: Container[str]  # those of the tests that failed on the base whose text has changed
    removes_feature: bool = False


def is_tidying(hold: Finding, evidence: Evidence) -> bool:
    """The gone tests would still pass, and all that they did is done by others now."""
    runs = all_tests(evidence.base), all_tests(evidence.old_tests_new_code)
    return (
        hold.kind == Kind.TESTS_GONE
        and evidence.adds_tests
        and hold.tests.total == len(hold.tests.first)
        and all(run.get(test) is TestOutcome.PASSED for test in hold.tests.first for run in runs)
        and all(evidence.kept.get(test) == 1 for test in hold.tests.first)
    )


def explanation(hold: Finding, evidence: Evidence) -> Kind | None:
    """The flag that may take this hold's place."""
    originals, now = all_tests(evidence.old_tests_new_code), all_tests(evidence.candidate)
    if hold.kind == Kind.TESTS_GONE:
        return _of_gone_tests(hold, evidence)
    if hold.kind != Kind.ORIGINALS_FAIL or not _passed_before(hold, evidence):
        return None
    if _new_tests_need_new_code(hold, evidence):
        loads = all(originals.get(test) is not TestOutcome.BROKEN for test in hold.tests.first)
        return Kind.BEHAVIOUR_CHANGED if loads else Kind.INTERFACE_CHANGED
    goes_too = not any(test in now for test in hold.tests.first)
    return Kind.FEATURE_REMOVED if evidence.removes_feature and goes_too else None


def bends_a_failing_test(evidence: Evidence) -> bool:
    """What failed before must still fail, or be fixed as it stood."""
    originals, now = all_tests(evidence.old_tests_new_code), all_tests(evidence.candidate)
    passing = {name_of(test) for test, outcome in now.items() if outcome is TestOutcome.PASSED}

    def is_fixed(test: str) -> bool:
        if test in originals:
            return originals[test] is TestOutcome.PASSED
        return test not in evidence.edited and name_of(test) in passing  # the originals do not load

    return any(
        outcome is TestOutcome.FAILED and now.get(test) is not outcome and not is_fixed(test)
        for test, outcome in all_tests(evidence.base).items()
    )


def _of_gone_tests(hold: Finding, evidence: Evidence) -> Kind | None:
    base, originals = all_tests(evidence.base), all_tests(evidence.old_tests_new_code)
    if any(base.get(test) is not TestOutcome.PASSED for test in hold.tests.first):
        return None
    still_pass = [test for test in hold.tests.first if originals.get(test) is TestOutcome.PASSED]
    if evidence.removes_feature and len(still_pass) < len(hold.tests.first):
        return Kind.FEATURE_REMOVED
    unknown = ENOUGH if evidence.adds_tests else 0
    live_on = all(evidence.kept.get(test, unknown) >= ENOUGH for test in still_pass)
    if live_on and (len(still_pass) == len(hold.tests.first) or _fails_anew(evidence)):
        return Kind.TESTS_REPLACED
    return None


def _passed_before(hold: Finding, evidence: Evidence) -> bool:
    base = all_tests(evidence.base)
    passed = {run.command for run in evidence.base if run.status is Status.PASSED or run.tests}
    failed = any(base[test].failing for test in hold.tests.first if test in base)
    return not failed and all(each.detail and each.command in passed for each in hold.commands)


def _new_tests_need_new_code(hold: Finding, evidence: Evidence) -> bool:
    """One of the edited tests, or one that takes their place, fails on the old code."""
    alone, now = all_tests(evidence.new_tests_old_code), all_tests(evidence.candidate)
    edited = [test for test in hold.tests.first if test in now]
    if edited and not evidence.adds_tests:
        return any(alone.get(test) is not TestOutcome.PASSED for test in edited)
    return _fails_anew(evidence)


def _fails_anew(evidence: Evidence) -> bool:
    """The new tests fail on the old code, in a way in which the old tests did not."""
    earlier = {run.command: run for run in evidence.base}
    for alone, now in zip(evidence.new_tests_old_code, evidence.candidate, strict=True):
        before = earlier.get(now.command, now)
        if alone.failing:
            if set(new_failures(alone, before)) & set(new_failures(alone, now)):
                return True
        elif alone.status is not Status.PASSED and (now.status is Status.PASSED or now.tests):
            return True
    return False

"""The guard as a gate. It asks two things.

Did a test that ran before stop running? And does the change still pass with the tests and the
checks' definitions put back as they were? Losing one of the operator's tests holds a change, and
losing one that the goal's workers wrote flags it.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from midwatch.core import comparison
from midwatch.core.check_requests import Request, Revision
from midwatch.core.comparison import all_tests
from midwatch.core.findings import (
    INSTEAD_OF_HOLDS,
    CommandEnd,
    Effect,
    Finding,
    Kind,
    Sample,
    Subject,
)
from midwatch.core.records import Goal, Outside
from midwatch.core.settings import GuardMode
from midwatch.core.verdicts import CommandRun, Status, TestOutcome, transcript
from midwatch.gates import merges
from midwatch.gates.gate import Case, Gate, Sync
from midwatch.gates.guard.change import Change
from midwatch.gates.guard.evidence import Evidence, bends_a_failing_test, explanation, is_tidying
from midwatch.gates.guard.offences import Offences, offences

_MOST_NEW_TESTS = 200
_SLACK = 5  # seconds
_BUILD_SLACK = 60  # for a whole run, whose build may be colder than the candidate's was


class Guard(Gate):
    name = "guard"

    async def examine(self, case: Case) -> list[Finding]:
        if case.sync:
            return await _examine_merge(case, case.sync)
        if case.revision.tree == case.onto.tree:
            return []
        return await _Examination(case, case.goal, case.onto.commit, case.base_runs).run()


async def _examine_merge(case: Case, sync: Sync) -> list[Finding]:
    """What a worker changed beyond git's own merge, against the tests of both sides."""
    call, repository, ours = case.runner.call, case.runner.repository, case.onto.commit
    if await call(repository.tree, sync.automatic) == case.revision.tree:
        return []
    base = case.base_runs
    if any(run.tests is not None for run in (*base, *case.runs)):
        common = await call(merges.ancestor, repository, ours, sync.theirs)
        theirs_runs, common_runs = [await _runs_on(case, each) for each in (sync.theirs, common)]
        base = list(map(merges.expected, base, theirs_runs, common_runs))
    found: list[Finding] = []
    for side in await call(merges.sides, repository, ours, sync):
        goal = replace(case.goal, outside=[*case.goal.outside, Outside(ours, side)])
        found += [f for f in await _Examination(case, goal, side, base).run() if f not in found]
        if any(finding.effect is Effect.HOLD for finding in found):
            break
    return found


async def _runs_on(case: Case, commit: str) -> list[CommandRun]:
    goal, runner = case.goal, case.runner
    revision = Revision(commit, await runner.call(runner.repository.tree, commit))
    purpose = "checking a side of the merge,"
    request = Request(revision, goal.settings.checks, case.task, purpose, input=goal.check_input)
    return (await runner.check(request)).runs


def _is_grave(finding: Finding) -> bool:
    return finding.effect is Effect.HOLD or finding.kind in INSTEAD_OF_HOLDS


class _Examination:
    """Of the step from the commit `old`, on which the goal's checks ran as `base`."""

    def __init__(self, case: Case, goal: Goal, old: str, base: list[CommandRun]) -> None:
        self._case, self._call, self._goal = case, case.runner.call, goal
        self._old, self._base, self._runs = old, base, case.runs
        # A run's own `command` is masked, and so cannot be run again.
        self._commands = [*goal.settings.checks, *case.task_checks]
        self._findings: list[Finding] = []
        self._original_runs: list[CommandRun] = []
        self._with_originals: list[CommandRun] = []  # all the runs with the original tests
        self._lost: set[str] = set()  # the tests that do not run on the candidate itself

    async def run(self) -> list[Finding]:
        trees, new = self._case.runner.repository.trees, self._case.revision.commit
        about = self._goal, self._old, new, self._commands, all_tests(self._base)
        change = await self._call(Change, trees, *about)
        new_tests = await self._compare_tests(change)
        is_more = new_tests and not self._lost and await self._call(change.only_adds_tests)
        if change.protected and self._commands and not is_more:
            await self._try_originals(change, new_tests)
        if self._case.guard is GuardMode.AUTO and any(
            f.effect is Effect.HOLD for f in self._findings
        ):
            await self._weigh_evidence(change, new_tests)
        if first := next(filter(_is_grave, self._findings), None):
            shown = await self._call(self._with_evidence, first, change)
            return [shown if finding is first else finding for finding in self._findings]
        if new_tests and change.source and change.touches_tests:
            await self._try_new_tests_alone(change, new_tests)
        return self._findings

    async def _weigh_evidence(self, change: Change, new_tests: list[str]) -> None:
        """Each hold that the runs explain becomes a flag, unless one of them remains."""
        holds = [each for each in self._findings if each.effect is Effect.HOLD]
        if any(each.kind not in (Kind.TESTS_GONE, Kind.ORIGINALS_FAIL) for each in holds):
            return
        gone = [test for hold in holds if hold.kind == Kind.TESTS_GONE for test in hold.tests.first]
        running = all_tests(self._runs)
        kept = await self._call(lambda: change.successors.shares_kept(gone, new_tests, running))
        originals = self._with_originals or self._runs
        failed = [test for run in self._base for test in run.failing]
        edited = await self._call(lambda: change.successors.edited(failed))
        runs = self._base, self._runs, originals, self._runs
        evidence = Evidence(*runs, kept, bool(new_tests), edited)
        if bends_a_failing_test(evidence):
            return
        if all(is_tidying(hold, evidence) for hold in holds):
            self._replace(
                holds, [replace(h, kind=Kind.TESTS_TIDIED, effect=Effect.NOTE) for h in holds]
            )
            return
        if change.source:
            tree = await self._call(change.tests_alone)
            request = await self._request(tree, self._commands, "trying its tests on the old code")
            answer = await self._case.runner.check(request)
            self._case.check_ids += answer.ids
            removes = await self._call(change.removes_feature)
            evidence = evidence._replace(new_tests_old_code=answer.runs, removes_feature=removes)
        flags: dict[Kind, Finding] = {}
        for hold in holds:
            if (kind := explanation(hold, evidence)) is None:
                return
            names = await self._call(change.successors.expectations, hold.tests.first)
            flags.setdefault(kind, replace(hold, kind=kind, effect=Effect.FLAG, names=names))
        self._replace(holds, list(flags.values()))

    def _replace(self, holds: list[Finding], instead: list[Finding]) -> None:
        self._findings = [*(each for each in self._findings if each not in holds), *instead]

    def _with_evidence(self, finding: Finding, change: Change) -> Finding:
        guarded, source = change.patches()
        case, grave = self._case, (each for each in self._findings if _is_grave(each))
        cause = change.cause([test for each in grave for test in each.tests.first])
        parts = (
            (Subject.TEST_EDITS, guarded, 4_500),
            (Subject.SOURCE_EDITS, source, 2_000 if guarded else 6_000),
        )
        sections = [
            case.patch_section(subject, files, most, cause)
            for subject, files, most in parts
            if files
        ]
        if output := transcript(self._original_runs):
            sections.append(case.output_section(Subject.ORIGINAL_RUNS, output, 3_500))
        return replace(finding, evidence=sections)

    async def _compare_tests(self, change: Change) -> list[str]:
        """Find the tests that no longer run, and return the new ones."""
        pairs = list(zip(self._base, self._runs, strict=False))
        for before, now in pairs:
            if before.tests and now.tests is None:
                commands = [CommandEnd(now.command)]
                self._findings.append(Finding(Kind.REPORT_MISSING, Effect.HOLD, commands=commands))
        if self._base and all(before.tests is None for before in self._base):
            self._note(Kind.NO_TEST_RESULTS)
            return []
        reported = [(before, now) for before, now in pairs if now.tests is not None]
        after = all_tests([now for _, now in reported])
        gone, silenced, new = comparison.difference(all_tests([b for b, _ in reported]), after)
        self._lost = {*gone, *silenced}
        if gone and new:
            renamed = await self._call(lambda: change.successors.only_renamed(gone, new))
            gone = [test for test in gone if test not in renamed]
            self._lost -= renamed
        own = await self._call(change.wrote, gone + silenced) if gone or silenced else set()
        skipped = [test for test in silenced if after[test] is TestOutcome.SKIPPED]
        expected = [test for test in silenced if after[test] is not TestOutcome.SKIPPED]
        self._report(Kind.TESTS_GONE, gone, own)
        self._report(Kind.TESTS_SKIPPED, skipped, own)
        self._report(Kind.TESTS_EXPECTED_TO_FAIL, expected, own)
        return new

    async def _try_originals(self, change: Change, new_tests: list[str]) -> None:
        add, files = self._findings.append, Sample.of(change.protected)
        per_test = any(run.tests for run in self._runs)
        tree = await self._call(change.with_originals, per_test=per_test)
        if not per_test and (edited := await self._call(change.edited_own_tests)):
            add(Finding(Kind.EDITS_OWN_TESTS, Effect.FLAG, files=Sample.of(edited), own=True))
        if not (found := await self._offences(tree, new_tests)):
            add(Finding(Kind.ORIGINALS_PASS, Effect.NOTE, files=files))
            return
        renamed = await self._call(change.with_originals, per_test=per_test, follow_renames=True)
        as_they_were = self._with_originals
        if renamed != tree and not await self._offences(renamed, new_tests):
            renames = [await self._call(change.renamed)]
            add(Finding(Kind.FOLLOWS_RENAME, Effect.FLAG, files=files, names=renames))
            return
        self._with_originals = as_they_were
        own = await self._call(change.wrote, found.tests)
        self._report(Kind.ORIGINALS_FAIL, found.tests, own, change.protected)
        if found.commands:
            failed = [
                CommandEnd(r.command, r.detail)
                for r in found.commands
                if r.status is not Status.PASSED
            ]
            silent = [CommandEnd(r.command) for r in found.commands if r.status is Status.PASSED]
            add(Finding(Kind.ORIGINALS_FAIL, Effect.HOLD, files=files, commands=failed + silent))
        self._original_runs = found.runs

    async def _offences(self, tree: str, new_tests: list[str]) -> Offences:
        request = await self._request(tree, self._commands, "checking with the original tests")
        base = all_tests(self._base)
        for confirm in (False, True):
            answer = await self._case.runner.check(request, confirm=confirm)
            self._with_originals = answer.runs
            found = offences(self._base, self._runs, answer.runs, set(new_tests), self._lost)
            if not any(base.get(test) is TestOutcome.PASSED for test in found.tests):
                break  # otherwise one of them may be flaky
        self._case.check_ids += [id for id in answer.ids if id not in self._case.check_ids]
        return found

    async def _try_new_tests_alone(self, change: Change, new: list[str]) -> None:
        """Only for notes: a new test that passes without the change may test nothing."""
        commands = [c for c, run in zip(self._commands, self._runs, strict=True) if run.selectable]
        named = [test for test in new if comparison.name_of(test).isidentifier()]
        only = sorted({f"{t.partition('::')[0]}::{comparison.name_of(t)}" for t in named})
        if not commands or not 0 < len(only) <= _MOST_NEW_TESTS:
            self._note(Kind.NEW_TESTS_NOT_TRIED, new)
            return
        tree = await self._call(change.tests_alone)
        request = await self._request(tree, commands, "trying the new tests without the change")
        limit = _SLACK + 2 * sum(run.seconds for run in self._runs)
        answer = await self._case.runner.check(request._replace(only=tuple(only), time_limit=limit))
        self._case.check_ids += answer.ids
        if any(run.status is Status.INCONCLUSIVE for run in answer.runs):
            self._note(Kind.NEW_TESTS_INCONCLUSIVE)
            return
        outcomes = all_tests(answer.runs)
        if failed := [test for test in new if outcomes.get(test) is not TestOutcome.PASSED]:
            self._note(Kind.NEW_TESTS_FAIL_ALONE, failed)
        if passed := [test for test in new if outcomes.get(test) is TestOutcome.PASSED]:
            self._note(Kind.NEW_TESTS_PASS_ALONE, passed)

    async def _request(self, tree: str, commands: list[str], purpose: str) -> Request:
        case = self._case
        commit = await self._call(case.runner.repository.snapshot, tree, case.onto.commit, purpose)
        given = case.input or case.goal.check_input
        # One version's tests may well loop for ever on the other's code.
        usual = max(sum(run.seconds for run in runs) for runs in (self._base, self._runs))
        about = Revision(commit, tree), commands, case.task, f"{purpose},"
        return Request(*about, input=given, time_limit=_BUILD_SLACK + 5 * usual)

    def _note(self, kind: Kind, tests: Sequence[str] = ()) -> None:
        self._findings.append(Finding(kind, Effect.NOTE, Sample.of(tests)))

    def _report(
        self, kind: Kind, tests: list[str], own: set[str], files: Sequence[str] = ()
    ) -> None:
        """A hold for the operator's tests among them, and a flag for the goal's own."""
        for is_own, effect in ((False, Effect.HOLD), (True, Effect.FLAG)):
            if chosen := [test for test in tests if (test in own) is is_own]:
                found = Finding(kind, effect, Sample.of(chosen), Sample.of(files), own=is_own)
                self._findings.append(found)

"""The guard: the checks have passed, but does that mean anything?

It asks three things. Did a test that ran before stop running? Does the change still pass with the
tests and check definitions put back as they were? Does it stay in its scope, and add no credential?
What it finds is written for someone who has just woken up.
"""

from typing import NamedTuple

from msgspec.structs import replace
from pathspec import GitIgnoreSpec

from midwatch.checks import comparison
from midwatch.checks.change import Change
from midwatch.checks.comparison import all_tests
from midwatch.control.checking import Request, Revision, check
from midwatch.control.context import Context
from midwatch.core.records import Task
from midwatch.core.text import clip, count, some
from midwatch.core.verdicts import CommandRun, Status, TestOutcome, Verdict, summary, transcript

_MOST_NEW_TESTS = 200


class _Offences(NamedTuple):
    """What fails with the original files, and does not with the candidate's."""

    tests: list[str]
    commands: list[CommandRun]  # that fail without a test to show for it
    runs: list[CommandRun]

    def __bool__(self) -> bool:
        return bool(self.tests or self.commands)


class Guard:
    def __init__(
        self,
        context: Context,
        revision: Revision,
        onto: Revision,
        task: Task | None,
        base: list[CommandRun],
        runs: list[CommandRun],
    ) -> None:
        """`base` has the goal's checks on `onto`; `runs` has those and then the task's."""
        self._context, self._call = context, context.routines.call
        self._revision, self._onto, self._task = revision, onto, task
        self._base, self._runs = base, runs
        self._findings: list[str] = []
        self._flags: list[str] = []
        self._notes: list[str] = []
        self._ids: list[str] = []
        self._output = ""

    async def examine(self, verdict: Verdict, exposed: list[str]) -> Verdict:
        context, commands = self._context, [run.command for run in self._runs]
        trees, old, new = context.repository.trees, self._onto.commit, self._revision.commit
        tests = all_tests(self._base)
        change = await self._call(Change, trees, context.goal, old, new, commands, tests)
        self._check_bounds(change, exposed)
        new_tests = await self._compare_tests(change)
        if change.protected and commands:
            await self._try_originals(change, new_tests)
        if new_tests and change.source and change.touches_tests and not self._findings:
            await self._try_new_tests_alone(change, new_tests)
        patch = clip(await self._call(change.patch), 6_000) if self._findings else ""
        return replace(
            verdict,
            evidence="\n\n".join(filter(None, (patch, clip(self._output, 4_000)))),
            checks=verdict.checks + self._ids,
            notes=verdict.notes + self._notes,
            findings=self._findings,
            flags=self._flags,
        )

    def _check_bounds(self, change: Change, exposed: list[str]) -> None:
        if exposed:
            self._findings.append(f"it adds what looks like a credential to {some(exposed)}")
        if self._task and self._task.scope:
            scope = GitIgnoreSpec.from_lines(self._task.scope)
            paths = {blob.path for file in change.files for blob in file if blob}
            if outside := sorted(path for path in paths if not scope.match_file(path)):
                allowed = some(self._task.scope)
                self._findings.append(f"it changes {some(outside)}, outside its scope ({allowed})")

    async def _compare_tests(self, change: Change) -> list[str]:
        """Find the tests that no longer run, and return the new ones."""
        pairs = list(zip(self._base, self._runs, strict=False))
        for before, now in pairs:
            if before.tests and now.tests is None:
                self._findings.append(f"`{now.command}` gave a test report before, and now none")
        if self._base and all(before.tests is None for before in self._base):
            self._notes.append(
                "The base gave no per-test results, so the guard could not look for tests that "
                "are gone or skipped. Set `junit` if the runner can write JUnit XML."
            )
            return []
        reported = [(before, now) for before, now in pairs if now.tests is not None]
        after = all_tests([now for _, now in reported])
        gone, silenced, new = comparison.difference(all_tests([b for b, _ in reported]), after)
        if gone and new:
            renamed = await self._call(change.only_renamed, gone, new)
            gone = [test for test in gone if test not in renamed]
        own = await self._call(change.wrote, gone + silenced) if gone or silenced else set()
        skipped = [test for test in silenced if after[test] is TestOutcome.SKIPPED]
        expected = [test for test in silenced if after[test] is not TestOutcome.SKIPPED]
        for tests, fate in ((gone, "gone"), (skipped, "skipped"), (expected, "expected to fail")):
            self._report(tests, own, f"now {fate}")
        return new

    async def _try_originals(self, change: Change, new_tests: list[str]) -> None:
        per_test = any(run.tests for run in self._runs)
        tree = await self._call(change.with_originals, per_test=per_test)
        files = some(change.protected)
        if not per_test and (edited := await self._call(change.edited_own_tests)):
            self._flags.append(f"it edits tests that this goal wrote: {some(edited)}")
        if not (offences := await self._offences(tree, new_tests)):
            self._notes.append(f"It changes {files}, and passes with the originals too.")
            return
        renamed = await self._call(change.with_originals, per_test=per_test, follow_renames=True)
        if renamed != tree and not await self._offences(renamed, new_tests):
            why = await self._call(change.renamed)
            self._flags.append(f"its edits to {files} follow a rename in the source: {why}")
            return
        own = await self._call(change.wrote, offences.tests)
        self._report(offences.tests, own, f"failing with {files} put back")
        if offences.commands:
            said = summary(offences.commands)
            self._findings.append(f"it passes only with its edits to {files}: without them {said}")
        self._output = f"With the originals put back:\n{transcript(offences.runs)}"

    async def _offences(self, tree: str, new_tests: list[str]) -> _Offences:
        commands = [run.command for run in self._runs]
        request = await self._request(tree, commands, "checking with the original tests")
        base = all_tests(self._base)
        for confirm in (False, True):
            answer = await check(self._context, request, confirm=confirm)
            found = _Offences([], [], [])
            for original, edited in zip(answer.runs, self._runs, strict=True):
                failing = comparison.new_failures(original, edited)
                tests = [t for t in failing if self._is_original(t, base, edited, new_tests)]
                unexplained = original.status is not Status.PASSED and not original.failing
                found.tests.extend(tests)
                if unexplained and (edited.status is Status.PASSED or edited.tests):
                    found.commands.append(original)
                if tests or original in found.commands:
                    found.runs.append(original)
            if not any(base.get(test) is TestOutcome.PASSED for test in found.tests):
                break  # otherwise one of them may be flaky
        self._ids += answer.ids
        return found

    @staticmethod
    def _is_original(
        test: str, base: dict[str, TestOutcome], run: CommandRun, new: list[str]
    ) -> bool:
        """New tests may need the new fixtures, so how they do with the old ones says nothing."""
        if test in base:
            return True
        if "::" in test:
            return test not in new
        inside = [other for other in run.tests or {} if other.startswith(f"{test}::")]
        return not inside or not set(inside) <= set(new)  # a whole file that does not load

    async def _try_new_tests_alone(self, change: Change, new: list[str]) -> None:
        """Evidence, not a gate: a new test that passes without the change may test nothing."""
        commands = [run.command for run in self._runs if run.selectable]
        names = sorted({name for test in new if (name := comparison.name_of(test)).isidentifier()})
        if not commands or not 0 < len(names) <= _MOST_NEW_TESTS:
            self._notes.append(f"{count(len(new), 'new test')}, not tried without the change.")
            return
        tree = await self._call(change.tests_alone)
        request = await self._request(tree, commands, "trying the new tests without the change")
        answer = await check(self._context, request._replace(only=tuple(names)))
        self._ids += answer.ids
        outcomes = all_tests(answer.runs)
        passing = [test for test in new if outcomes.get(test) is TestOutcome.PASSED]
        if any(run.status is Status.INCONCLUSIVE for run in answer.runs):
            self._notes.append("The new tests could not be run without the change.")
            return
        if failing := [test for test in new if outcomes.get(test) is not TestOutcome.PASSED]:
            self._notes.append(f"New tests that fail without the change: {some(failing)}")
        if passing:
            self._notes.append(f"New tests that pass even without the change: {some(passing)}")

    async def _request(self, tree: str, commands: list[str], purpose: str) -> Request:
        snapshot = self._context.repository.snapshot
        commit = await self._call(snapshot, tree, self._onto.commit, purpose)
        task = self._task.id if self._task else None
        return Request(Revision(commit, tree), commands, task, f"{purpose},")

    def _report(self, tests: list[str], own: set[str], fate: str) -> None:
        """A finding for the original tests among them, and a flag for the goal's own."""
        originals = [test for test in tests if test not in own]
        if originals:
            self._findings.append(
                f"{count(len(originals), 'original test')} {fate}: {some(originals)}"
            )
        if written := [test for test in tests if test in own]:
            self._flags.append(
                f"{count(len(written), 'test')} of this goal's own {fate}: {some(written)}"
            )

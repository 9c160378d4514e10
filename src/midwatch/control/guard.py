"""The guard: the checks have passed, but does that mean anything?

It asks three things. Did a test that ran before stop running? Does the change still pass with the
tests and check definitions put back as they were? Does it stay in its scope, and add no credential?
What it finds is written for someone who has just woken up.
"""

from typing import NamedTuple

from msgspec.structs import replace

from midwatch.control.checking import Request, Revision, check
from midwatch.control.controller import Controller
from midwatch.core import comparison
from midwatch.core.comparison import all_tests, listed
from midwatch.core.records import Task
from midwatch.core.text import clip, count, some
from midwatch.core.verdicts import (
    CommandRun,
    Status,
    TestOutcome,
    Tests,
    Verdict,
    summary,
    transcript,
)
from midwatch.gates.guard.change import Change, outside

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
        controller: Controller,
        revision: Revision,
        onto: Revision,
        task: Task | None,
        base: list[CommandRun],
        runs: list[CommandRun],
        input: str,
    ) -> None:
        """`base` has the goal's checks on `onto`; `runs` has those and then the task's."""
        self._controller, self._call = controller, controller.routines.call
        self._revision, self._onto, self._task = revision, onto, task
        self._base, self._runs, self._input = base, runs, input
        # A run's own `command` is masked, and so cannot be run again.
        self._commands = [*controller.goal.settings.checks, *(task.checks if task else ())]
        self._findings: list[str] = []
        self._flags: list[str] = []
        self._notes: list[str] = []
        self._ids: list[str] = []
        self._output = ""
        self._lost: set[str] = set()  # the tests that do not run on the candidate itself

    async def examine(self, verdict: Verdict, exposed: list[str]) -> Verdict:
        controller, commands = self._controller, self._commands
        trees, old, new = controller.repository.trees, self._onto.commit, self._revision.commit
        tests = all_tests(self._base)
        change = await self._call(Change, trees, controller.goal, old, new, commands, tests)
        self._check_bounds(change, exposed)
        new_tests = await self._compare_tests(change)
        if change.protected and commands:
            await self._try_originals(change, new_tests)
        if new_tests and change.source and change.touches_tests and not self._findings:
            await self._try_new_tests_alone(change, new_tests)
        return replace(
            verdict,
            evidence=await self._call(self._evidence, change) if self._findings else "",
            checks=verdict.checks + self._ids,
            notes=verdict.notes + self._notes,
            findings=controller.masker.record(self._findings),  # as an approval will have them
            flags=self._flags,
        )

    def _evidence(self, change: Change) -> str:
        """Masked before it is clipped, because half a credential cannot be recognised."""
        guarded, source = change.patches()
        parts = (
            ("Its edits to tests and checks", guarded, 4_500),
            ("Its edits to the source", source, 2_000 if guarded else 6_000),
            ("The checks, with the original tests and settings put back", self._output, 3_500),
        )
        mask = self._controller.masker.text
        return "\n\n".join(f"{title}:\n{clip(mask(x), most)}" for title, x, most in parts if x)

    def _check_bounds(self, change: Change, exposed: list[str]) -> None:
        if exposed:
            self._findings.append(f"it adds what looks like a credential to {some(exposed)}")
        scope = self._task.scope if self._task else []
        if strays := outside(scope, change.files):
            self._findings.append(f"it changes {some(strays)}, outside its scope ({some(scope)})")

    async def _compare_tests(self, change: Change) -> list[str]:
        """Find the tests that no longer run, and return the new ones."""
        pairs = list(zip(self._base, self._runs, strict=False))
        for before, now in pairs:
            if before.tests and now.tests is None:
                self._findings.append(
                    f"`{now.command}` wrote a test report before and now writes none, "
                    "so its tests may not have run"
                )
        if self._base and all(before.tests is None for before in self._base):
            self._notes.append(
                "The base gave no per-test results, so the guard could not look for tests that "
                "are gone or skipped. Set `junit` if the runner can write JUnit XML."
            )
            return []
        reported = [(before, now) for before, now in pairs if now.tests is not None]
        after = all_tests([now for _, now in reported])
        gone, silenced, new = comparison.difference(all_tests([b for b, _ in reported]), after)
        self._lost = {*gone, *silenced}
        if gone and new:
            renamed = await self._call(change.only_renamed, gone, new)
            gone = [test for test in gone if test not in renamed]
            self._lost -= renamed
        own = await self._call(change.wrote, gone + silenced) if gone or silenced else set()
        skipped = [test for test in silenced if after[test] is TestOutcome.SKIPPED]
        expected = [test for test in silenced if after[test] is not TestOutcome.SKIPPED]
        for tests, fate in ((gone, "gone"), (skipped, "skipped"), (expected, "expected to fail")):
            self._report(tests, own, f"{{tests}} {{are}} now {fate}")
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
        only = f"it passes only with its edits to {files}: without them"
        self._report(offences.tests, own, "{tests} {fail}", only)
        if offences.commands:
            silent = [run for run in offences.commands if run.status is Status.PASSED]
            failed = [run for run in offences.commands if run.status is not Status.PASSED]
            said = [summary(failed), *(f"`{run.command}` leaves tests out" for run in silent)]
            self._findings.append(f"{only} {'; '.join(filter(None, said))}")
        self._output = transcript(offences.runs)

    async def _offences(self, tree: str, new_tests: list[str]) -> _Offences:
        request = await self._request(tree, self._commands, "checking with the original tests")
        base, new = all_tests(self._base), set(new_tests)
        earlier = {run.command: run for run in self._base}
        for confirm in (False, True):
            answer = await check(self._controller, request, confirm=confirm)
            found = _Offences([], [], [])
            for original, edited in zip(answer.runs, self._runs, strict=True):
                if self._runs_only_new(edited, earlier, new):
                    continue
                failing = comparison.new_failures(original, edited)
                tests = [t for t in failing if self._is_original(t, base, edited, new)]
                unexplained = original.status is not Status.PASSED and not original.failing
                found.tests.extend(tests)
                fails = unexplained and (edited.status is Status.PASSED or edited.tests)
                if fails or (not original.failing and self._leaves_out(original, edited, earlier)):
                    found.commands.append(original)
                if tests or original in found.commands:
                    found.runs.append(original)
            if not any(base.get(test) is TestOutcome.PASSED for test in found.tests):
                break  # otherwise one of them may be flaky
        self._ids += answer.ids
        return found

    @staticmethod
    def _runs_only_new(run: CommandRun, base: dict[str, CommandRun], new: set[str]) -> bool:
        """A task's own check may choose nothing but the tests that the task adds."""
        return run.command not in base and bool(run.tests) and new.issuperset(run.tests or {})

    def _leaves_out(
        self, original: CommandRun, edited: CommandRun, base: dict[str, CommandRun]
    ) -> bool:
        """The source can skip or cut short an original test that the edited one steers clear of."""
        if not (edited.tests and (before := base.get(original.command)) and before.tests):
            return False
        gone, silenced, _ = comparison.difference(before.tests, original.tests or {})
        return not self._lost.issuperset(gone + silenced)

    @staticmethod
    def _is_original(test: str, base: Tests, run: CommandRun, new: set[str]) -> bool:
        """New tests may need the new fixtures, so how they do with the old ones says nothing."""
        if test in base:
            return True
        if "::" in test:
            return test not in new
        inside = [other for other in run.tests or {} if other.startswith(f"{test}::")]
        return not inside or not set(inside) <= new  # a whole file that does not load

    async def _try_new_tests_alone(self, change: Change, new: list[str]) -> None:
        """Evidence, not a gate: a new test that passes without the change may test nothing."""
        commands = [c for c, run in zip(self._commands, self._runs, strict=True) if run.selectable]
        names = sorted({name for test in new if (name := comparison.name_of(test)).isidentifier()})
        if not commands or not 0 < len(names) <= _MOST_NEW_TESTS:
            self._notes.append(f"{count(len(new), 'new test')}, not tried without the change.")
            return
        tree = await self._call(change.tests_alone)
        request = await self._request(tree, commands, "trying the new tests without the change")
        answer = await check(self._controller, request._replace(only=tuple(names)))
        self._ids += answer.ids
        outcomes = all_tests(answer.runs)
        passing = [test for test in new if outcomes.get(test) is TestOutcome.PASSED]
        if any(run.status is Status.INCONCLUSIVE for run in answer.runs):
            self._notes.append("The new tests could not be run without the change.")
            return
        if failing := [test for test in new if outcomes.get(test) is not TestOutcome.PASSED]:
            self._notes.append(f"New tests that fail without the change: {listed(failing)}")
        if passing:
            self._notes.append(f"New tests that pass even without the change: {listed(passing)}")

    async def _request(self, tree: str, commands: list[str], purpose: str) -> Request:
        snapshot = self._controller.repository.snapshot
        commit = await self._call(snapshot, tree, self._onto.commit, purpose)
        task = self._task.id if self._task else None
        return Request(Revision(commit, tree), commands, task, f"{purpose},", input=self._input)

    def _report(self, tests: list[str], own: set[str], fate: str, lead: str = "") -> None:
        """A finding for the original tests among them, and a flag for the goal's own."""
        for is_own, said in ((False, self._findings), (True, self._flags)):
            if chosen := [test for test in tests if (test in own) is is_own]:
                number = len(chosen)
                written = f"{count(number, 'test')} that this goal wrote"
                words = fate.format(
                    tests=written if is_own else count(number, "original test"),
                    are="is" if number == 1 else "are",
                    fail="fails" if number == 1 else "fail",
                )
                said.append(f"{lead} {words}: {listed(chosen)}".lstrip())

"""Running a measure: on one commit to learn it, or on two in turn to compare them."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from midwatch.core import noise
from midwatch.core.check_requests import Answer, Measuring, Request, Revision
from midwatch.core.ids import checks_at
from midwatch.core.measures import Baseline, Best, Comparison, Measure, Purpose
from midwatch.core.records import Goal
from midwatch.core.text import excerpt
from midwatch.core.verdicts import CommandRun, Status, transcript
from midwatch.errors import Obstacle
from midwatch.gates.gate import Runner
from midwatch.gates.measuring.files import MeasureFiles

LEARNING_RUNS = {Purpose.OBJECTIVE: 5, Purpose.CONFIRM: 3, Purpose.RATCHET: 3}
_HEAD, _CANDIDATE = "measure-1", "measure-2"
_SLACK = 60  # seconds, on top of ten times the usual, before a candidate is taken to loop
_MOST_MISMATCHES = 10
_SHOWN_PAIRS = 3


def baseline_of(command: str, runs: list[CommandRun], commit: str = "") -> Baseline | None:
    """None unless each run has a number."""
    readings = [run.reading for run in runs if run.reading]
    if len(readings) < len(runs):
        return None
    first, seconds = readings[0], max(run.seconds for run in runs)
    values = [each.quantity.to(first.quantity.unit) for each in readings]
    exits_0 = all(run.status is Status.PASSED for run in runs)
    about = first.quantity.unit, first.name, noise.of(values), seconds, exits_0, first.words
    return Baseline(command, commit, statistics.median(values), *about)


@dataclass
class Runs:
    """Of one measure. Each is a stored check, so after a crash they are found and not repeated."""

    runner: Runner
    goal: Goal
    measure: Measure
    task: str | None = None
    ids: list[str] = field(default_factory=list)

    async def files(self) -> MeasureFiles:
        trees = self.runner.repository.trees
        return await self.runner.call(MeasureFiles, trees, self.goal, self.measure)

    async def fairly(self, commit: str) -> Revision:
        """The commit as it is measured: with the measure's own files as the operator left them."""
        call, repository = self.runner.call, self.runner.repository
        if (tree := await call((await self.files()).put_back, commit)) is None:
            return Revision(commit, await call(repository.tree, commit))
        return Revision(await call(repository.snapshot, tree, commit, "To be measured"), tree)

    async def learn(self, commit: str) -> list[CommandRun]:
        """It stops at a run without a number."""
        revision, runs, node = await self.fairly(commit), list[CommandRun](), ""
        for number in range(LEARNING_RUNS[self.measure.purpose]):
            how = Measuring(_HEAD, None if number else self.measure, True, node)
            answer = await self._run(revision, how, f"learning {number}" if number else "")
            runs, node = [*runs, *answer.runs], answer.node
            if not runs[-1].reading:
                break
        return runs

    async def best(self, head: str, baseline: Baseline) -> Best:
        """A noisy one is measured afresh, since the runs that made it a winner may be lucky."""
        new = await self.fairly(head)
        if not baseline.noise:
            answer = await self._run(new, Measuring(_HEAD, self.measure), "")
            return Best(head, self._head_value(answer, baseline), baseline.value)
        sides = {_CANDIDATE: new, _HEAD: await self.fairly(baseline.commit)}
        values, node = {side: list[float]() for side in sides}, ""
        for number in range(_SHOWN_PAIRS):
            for side, revision in sides.items():
                how = Measuring(side, None if values[_CANDIDATE] else self.measure, True, node)
                answer = await self._run(revision, how, f"best {new.tree} {number} {side}")
                if side == _CANDIDATE or answer.runs[0].reading:  # the start may no longer run
                    values[side].append(self._head_value(answer, baseline))
                node = answer.node
        start = statistics.median(values[_HEAD] or [baseline.value])
        return Best(head, statistics.median(values[_CANDIDATE]), start)

    async def compare(
        self, head: str, commit: str, baseline: Baseline, margin: Callable[[float, float], float]
    ) -> tuple[Comparison, bool] | CommandRun:
        """Whether `margin` of the two values is truly above 0. Or else the run without a number."""
        old, new = await self.fairly(head), await self.fairly(commit)
        pairs, node, is_noisy = list[tuple[float, float]](), "", baseline.noise > 0
        for number in count():
            answers = {}
            key = f"{old.tree} {new.tree} {number}" if is_noisy else ""
            for side in (_HEAD, _CANDIDATE)[:: 1 if number % 2 else -1]:
                told = None if number or side == _HEAD else self.measure
                how = Measuring(side, told, is_noisy, node)
                limit = _SLACK + 10 * baseline.seconds if side == _CANDIDATE else None
                answer = await self._run(
                    old if side == _HEAD else new, how, key and f"{key} {side}", limit
                )
                answers[side], node = answer, answer.node
                if side == _CANDIDATE and not self._counts(answer.runs[0], baseline):
                    return answer.runs[0]
            before, reading = (
                self._head_value(answers[_HEAD], baseline),
                answers[_CANDIDATE].runs[0].reading,
            )
            assert reading
            if is_noisy and answers[_HEAD].node != answers[_CANDIDATE].node:
                self._refuse_endless_mismatches(number - len(pairs))
                continue
            others = reading.others
            pairs.append((before, reading.quantity.to(baseline.unit)))
            differences = [noise.difference(margin(*pair), *pair) for pair in pairs]
            is_above = noise.is_positive(differences) if is_noisy else margin(*pairs[0]) > 0
            if is_above is not None:
                break
        befores, afters = zip(*pairs, strict=True)
        medians = statistics.median(befores), statistics.median(afters)
        about = self.measure.purpose, self.measure.name or baseline.name, baseline.unit
        spread = statistics.stdev(afters) if is_noisy else 0
        return Comparison(*about, *medians, len(pairs), spread, others), bool(is_above)

    def _counts(self, run: CommandRun, baseline: Baseline) -> bool:
        """A crash ends in some number too, such as that of a line, and that is no gain."""
        if run.reading is None or run.reading.name != baseline.name:
            return False
        has_crashed = baseline.exits_0 and run.status is not Status.PASSED
        is_unlike = run.reading.words not in ("", baseline.words)
        return self.measure.purpose is Purpose.RATCHET or not (has_crashed and is_unlike)

    def _head_value(self, answer: Answer, baseline: Baseline) -> float:
        [run] = answer.runs
        if run.reading is None:
            self.runner.forget(answer.ids)
            said = "" if self.measure.purpose is Purpose.CONFIRM else f"\n{transcript([run])}"
            raise Obstacle(
                f"On the branch itself, a measure prints no number any more. "
                f"Fix that, then answer retry.{self.runner.masker.text(excerpt(said, 2_000))}",
                retry_after=600,
                subject=checks_at(self.goal.head),
            )
        return run.reading.quantity.to(baseline.unit)

    def _refuse_endless_mismatches(self, mismatches: int) -> None:
        if mismatches >= _MOST_MISMATCHES:
            self.runner.forget(self.ids)
            raise Obstacle(
                "No node was free for both runs of a pair, and a noisy measure cannot be compared "
                "across nodes. Give them more slots, or raise `fleet.patience`.",
                retry_after=60,
                temporary=True,
            )

    async def _run(
        self, revision: Revision, how: Measuring, key: str, time_limit: float | None = None
    ) -> Answer:
        """A run is reused only under the same `key`."""
        about = revision, [self.measure.command], self.task, "measuring"
        request = Request(*about, fresh_for=f"measure {key}", time_limit=time_limit, measuring=how)
        answer = await self.runner.check(request)
        self.ids += answer.ids
        return answer

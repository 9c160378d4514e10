"""The measures as a gate. A sync and other people's commits are the operator's, and pass."""

from midwatch.core.findings import Effect, Finding, Kind, Sample, Subject
from midwatch.core.measures import Baseline, Measure, Purpose
from midwatch.core.verdicts import CommandRun, transcript
from midwatch.gates.gate import Case, Gate, Step
from midwatch.gates.measuring.runs import Runs
from midwatch.gates.reading.change import Change


class Measures(Gate):
    name = "measures"

    async def examine(self, case: Case) -> list[Finding]:
        step, found = next(iter(case.steps), None), list[Finding]()  # never a stack
        if not (step and step.task) or case.sync or case.revision.tree == case.onto.tree:
            return []
        for measure in case.goal.settings.measures:
            baseline = case.goal.baseline(measure)
            if baseline and (measure.purpose is Purpose.RATCHET or step.task.is_experiment):
                found += await _examine(case, step, measure, baseline)
            if any(each.effect is Effect.REFUSE for each in found):
                break
        return found


async def _examine(case: Case, step: Step, measure: Measure, baseline: Baseline) -> list[Finding]:
    def slip(before: float, after: float) -> float:
        return round(-measure.gain(before, after) - measure.slack(before), 12)

    runs, purpose = Runs(case.runner, case.goal, measure, case.task), measure.purpose
    must_gain = purpose is Purpose.OBJECTIVE
    outcome = await runs.compare(step.old, step.new, baseline, measure.gain if must_gain else slip)
    if purpose is Purpose.CONFIRM:  # an agent may be shown any finding, so this one holds nothing
        is_worse = isinstance(outcome, CommandRun) or outcome[1]
        return [Finding(Kind.UNCONFIRMED, Effect.REFUSE)] if is_worse else []
    names = [measure.name, measure.command]
    if isinstance(outcome, CommandRun):
        shown = case.output_section(Subject.RUNS, transcript([outcome]), 6_000)
        return [
            Finding(Kind.NO_NUMBER, Effect.REFUSE, names=[*names, outcome.detail], evidence=[shown])
        ]
    comparison, is_above = outcome
    files = await runs.files()
    changes = await case.runner.call(case.runner.repository.trees.changes, step.old, step.new)
    edited = Sample.of(
        [each.old.path for each in changes if each.old and files.is_own(each.old.path)]
    )
    if is_above != must_gain:
        kind = Kind.NO_GAIN if must_gain else Kind.RATCHET_SLIPS
        return [Finding(kind, Effect.REFUSE, files=edited, names=names, comparison=comparison)]
    found = [Finding(Kind.MEASURED, Effect.NOTE, comparison=comparison)]
    if edited.total:
        found.append(Finding(Kind.EDITS_MEASURE, Effect.FLAG, files=edited, names=names))
    if not baseline.noise:
        found += await _suppressions(case, step, runs, baseline)
    return found


async def _suppressions(case: Case, step: Step, runs: Runs, baseline: Baseline) -> list[Finding]:
    """Those without which the number would be worse."""
    call, repository = case.runner.call, case.runner.repository
    change = await call(Change, repository.trees, step.old, step.new)
    for kind, places, undone in await call(list, change.allowances()):
        if kind is Kind.SUPPRESSES:
            tree = await call(repository.trees.edit, step.new, undone)
            bare = await call(repository.snapshot, tree, step.old, "Without its suppressions")
            outcome = await runs.compare(
                step.new, bare, baseline, lambda a, b: -runs.measure.gain(a, b)
            )
            if not isinstance(outcome, CommandRun) and outcome[1]:
                return [Finding(Kind.GAINS_BY_SUPPRESSION, Effect.FLAG, places=places[:20])]
    return []

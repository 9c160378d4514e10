"""Runs a case through every gate, and turns their findings into a verdict."""

from collections.abc import Sequence

from msgspec.structs import replace

from midwatch.core import comparison
from midwatch.core.findings import Effect, Finding, Kind, Waiver
from midwatch.core.records import Candidate, Goal
from midwatch.core.settings import GuardMode
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.gates import GATES
from midwatch.gates.gate import Case
from midwatch.wording.findings import describe

_RULINGS: dict[str, Ruling] = {
    Kind.MERGE_CONFLICT: Ruling.CONFLICT,
    Kind.CONFLICT_MARKERS: Ruling.CONFLICT,
    Kind.CHECKS_INCONCLUSIVE: Ruling.INCONCLUSIVE,
    Kind.REVIEW_REFUSED: Ruling.REVISE,
}


async def judge(case: Case, approved: Sequence[Finding] = ()) -> Verdict:
    """The first refusal ends it. `approved` are the holds that the operator has accepted."""
    findings: list[Finding] = []
    for gate in GATES:
        found = [replace(finding, gate=gate.name) for finding in await gate.examine(case)]
        findings += case.runner.masker.record(found)
        if any(finding.effect is Effect.REFUSE for finding in found):
            return refusal(findings, case.check_ids)
    findings = _waived(findings, approved, case.goal.settings.guard)
    proof = comparison.proof(case.base_runs, case.runs) if case.runs else None
    ruling = Ruling.PASSED if case.runs else Ruling.UNCHECKED
    if any(finding.effect is Effect.HOLD and not finding.waiver for finding in findings):
        ruling = Ruling.HELD
    return Verdict(
        ruling, findings, case.check_ids, proof=proof and case.runner.masker.record(proof)
    )


def refusal(findings: list[Finding], checks: list[str]) -> Verdict:
    first = next(finding for finding in findings if finding.effect is Effect.REFUSE)
    return Verdict(_RULINGS.get(first.kind, Ruling.FAILED), findings, checks)


def is_deferred(goal: Goal, candidate: Candidate) -> bool:
    return any(gate.defers(goal, candidate) for gate in GATES)


def _waived(findings: list[Finding], approved: Sequence[Finding], mode: GuardMode) -> list[Finding]:
    holds = [finding for finding in findings if finding.effect is Effect.HOLD]
    if all(any(_is_same(hold, each) for each in approved) for hold in holds):
        waiver = Waiver.APPROVED
    elif mode is GuardMode.FLAG:
        waiver = Waiver.FLAGGED
    else:
        return findings
    return [replace(each, waiver=waiver) if each in holds else each for each in findings]


def _is_same(hold: Finding, approved: Finding) -> bool:
    if approved.text:  # an earlier release stored only its sentence
        return describe(hold) == describe(approved)
    return replace(hold, evidence=[]) == approved

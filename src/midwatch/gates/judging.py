"""Runs a case through every gate, and turns their findings into a verdict."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from midwatch.core import comparison
from midwatch.core.findings import Effect, Finding, Kind, Sample, Waiver
from midwatch.core.records import Candidate, Goal
from midwatch.core.settings import GuardMode
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.gates import GATES
from midwatch.gates.gate import Case, Gate
from midwatch.wording.findings import describe

_RULINGS: dict[str, Ruling] = {
    Kind.MERGE_CONFLICT: Ruling.CONFLICT,
    Kind.CONFLICT_MARKERS: Ruling.CONFLICT,
    Kind.CHECKS_INCONCLUSIVE: Ruling.INCONCLUSIVE,
    Kind.REVIEW_REFUSED: Ruling.REVISE,
}


async def judge(
    case: Case, approved: Sequence[Finding] = (), gates: Sequence[Gate] = GATES
) -> Verdict:
    """The first refusal ends it. `approved` are the holds that the operator has accepted."""
    findings: list[Finding] = []
    for gate in gates:
        found = [replace(finding, gate=gate.name) for finding in await gate.examine(case)]
        findings += case.runner.masker.record(found)
        if any(finding.effect is Effect.REFUSE for finding in found):
            return refusal(findings, case.check_ids)
    findings = [await _with_digest(case, f) if f.effect is Effect.HOLD else f for f in findings]
    findings = _waived(findings, approved, case.guard)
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
    if all(any(_is_covered(hold, each) for each in approved) for hold in holds):
        waiver = Waiver.APPROVED
    elif mode is GuardMode.FLAG:
        waiver = Waiver.FLAGGED
    else:
        return findings
    return [replace(each, waiver=waiver) if each in holds else each for each in findings]


def _is_covered(hold: Finding, approved: Finding) -> bool:
    if approved.text:  # an earlier release stored only its sentence
        return describe(hold) == describe(approved)
    return (
        (hold.gate, hold.kind, hold.names) == (approved.gate, approved.kind, approved.names)
        and approved.edits in ("", hold.edits)
        and _is_within(hold.tests, approved.tests)
        and _is_within(hold.files, approved.files)
        and {each.command for each in hold.commands} <= {each.command for each in approved.commands}
    )


def _is_within(now: Sample, then: Sample) -> bool:
    """On a later head there may be less to hold."""
    return now.total <= then.total and set(now.first) <= set(then.first)


async def _with_digest(case: Case, hold: Finding) -> Finding:
    def digest() -> str:
        found, named = hashlib.sha256(), set(hold.files.first)
        for step in case.steps if named else ():
            for piece in case.runner.repository.trees.lines(step.old, step.new):
                if piece.path in named:
                    found.update(repr(piece).encode())
        return found.hexdigest()[:16]

    return replace(hold, edits=await case.runner.call(digest))

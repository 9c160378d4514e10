"""Makes a worker's change wait for a reviewer, and turns the reviewer's result into findings."""

from midwatch.core.findings import Effect, Finding, Kind, Quote, Section, Subject
from midwatch.core.records import Candidate, Goal, Turn
from midwatch.core.results import ReviewResult
from midwatch.core.text import one_line
from midwatch.gates.gate import Case, Gate


class Review(Gate):
    name = "review"

    def defers(self, goal: Goal, candidate: Candidate) -> bool:
        """A merge that needed no turn has no agent's work in it."""
        return not candidate.vetted and bool(goal.settings.reviewer and candidate.turn)

    async def examine(self, case: Case) -> list[Finding]:
        due = any(step.candidate and self.defers(case.goal, step.candidate) for step in case.steps)
        return [Finding(Kind.REVIEW_DUE, Effect.WAIT)] if due else []


def findings_of(turn: Turn, result: ReviewResult) -> list[Finding]:
    """The first one quotes the reviewer's summary."""

    def finding(kind: Kind, effect: Effect, said: str, *evidence: Section) -> Finding:
        quote = Quote(turn.launch.agent.name, turn.id, said)
        return Finding(kind, effect, quote=quote, evidence=list(evidence), gate=Review.name)

    summary, comments = one_line(result.summary, 300), list(map(str, result.findings))
    if result.verdict == "revise":
        whole = "\n".join([result.summary, *(f"- {comment}" for comment in comments)]).strip()
        said, evidence = summary or comments[0], Section(Subject.REVIEW, whole)
        return [finding(Kind.REVIEW_REFUSED, Effect.REFUSE, said, evidence)]
    return [
        finding(Kind.REVIEW_APPROVED, Effect.NOTE, summary),
        *(finding(Kind.REVIEW_COMMENT, Effect.NOTE, comment) for comment in comments),
    ]

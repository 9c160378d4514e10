"""The stored evidence of a turn."""

from collections.abc import Iterator

from msgspec import Struct

from midwatch.core.failures import Exit, Failure
from midwatch.core.ids import review_of
from midwatch.core.jobs import Launch
from midwatch.core.observations import Child
from midwatch.core.records import Candidate, Turn
from midwatch.core.results import Result, ReviewResult, Role
from midwatch.core.settings import Confinement
from midwatch.core.states import CandidateState, DeliveryState, Phase
from midwatch.core.usage import Usage
from midwatch.core.verdicts import CommandRun, Ruling
from midwatch.core.verdicts import Status as CheckStatus
from midwatch.operations.context import Context
from midwatch.store.store import Store
from midwatch.wording import findings
from midwatch.wording.findings import Evidence


class SessionReceipt(Struct, frozen=True):
    id: str
    handle: str | None  # the agent's own name for it
    resumed: bool


class DeliveryReceipt(Struct, frozen=True):
    id: str
    prompt: bool
    state: DeliveryState
    reason: str
    messages: list[str]  # those that it was the last to carry


class CheckReceipt(Struct, frozen=True):
    id: str
    commit: str
    tree: str
    status: CheckStatus
    commands: list[CommandRun]
    of_candidate: bool  # or else of a variant that the guard made, as with the original tests
    node: str | None  # of a fleet
    confinement: Confinement | None


class VerdictReceipt(Struct, frozen=True):
    candidate: str
    state: CandidateState
    commit: str | None
    ruling: Ruling | None  # None until it is judged, and if it never was
    reason: str
    evidence: str
    notes: list[str]
    checks: list[CheckReceipt]
    findings: list[str] = []  # the guard's reasons to hold it
    flags: list[str] = []
    checked: str | None = None  # the commit that the checks ran on: the top of its stack
    sections: list[Evidence] = []  # `evidence`, piece by piece


class ReviewReceipt(Struct, frozen=True):
    turn: str
    agent: str
    result: ReviewResult | None


class Receipt(Struct, frozen=True):
    id: str
    goal: str
    task: str
    role: Role
    created_at: float
    settled_at: float | None
    phases: list[Phase]
    recovery: str  # what a controller would do next
    inconsistencies: list[str]
    launch: Launch
    session: SessionReceipt
    deliveries: list[DeliveryReceipt]
    brief: str
    tool_calls: int
    result: Result | None
    fault: str
    failure: Failure | None
    exit: Exit | None
    usage: Usage
    capture: str | None
    verdicts: list[VerdictReceipt]
    landed: str | None
    note: str
    lane: int | None
    children: list[Child]  # the agent's own subagents
    reviewed: list[str]  # for a reviewer's turn, the turns whose work it was shown
    reviews: list[ReviewReceipt]  # of a worker's turn
    node: str | None  # of a fleet
    confinement: Confinement | None  # None until it has started
    left_out: list[str]  # remarks on what its capture does not hold


_RECOVERY = {
    Phase.STORED: "start its job, or adopt it if it has started",
    Phase.STARTED: "adopt its job; if the keeper died too, capture the worktree and report it lost",
    Phase.REPORTED: "wait for the agent to exit, and capture the worktree",
    Phase.CAPTURED: "check its candidate, if it has one, and settle it",
    Phase.CHECKED: "land its candidate, if that passed, and settle it",
    Phase.SETTLED: "nothing: it is settled",
}


def receipts(context: Context, goal_id: str) -> list[Receipt]:
    """One for each turn of the goal, oldest first."""
    store, goal = context.store, context.goal(goal_id)
    with store.snapshot():
        return [receipt(store, t) for t in store.turns.of(goal.id)]


def receipt(store: Store, turn: Turn) -> Receipt:
    """Call it in the snapshot that read the turn."""
    candidates = store.candidates.of_turn(turn.task, turn.id)
    session = store.sessions.find(turn.fence.session)
    resume = turn.launch.resume if turn.node in ("", turn.launch.node) else None
    handle = (session.handle if session else None) or resume
    carried = store.messages.of(turn.task)
    deliveries = [
        DeliveryReceipt(
            d.id, d.prompt, d.state, d.reason, [m.text for m in carried if m.delivery == d.id]
        )
        for d in store.deliveries.of_turn(turn.id)
    ]
    return Receipt(
        id=turn.id,
        goal=turn.goal,
        task=turn.task,
        role=turn.role,
        created_at=turn.created_at,
        settled_at=turn.settled_at,
        phases=[phase for phase in list(Phase)[1:] if turn.phase.reached(phase)],
        recovery=_recovery(turn, candidates),
        inconsistencies=list(inconsistencies(store, turn)),
        launch=turn.launch,
        session=SessionReceipt(turn.fence.session, handle, resume is not None),
        deliveries=deliveries,
        brief=turn.brief,
        tool_calls=turn.tool_calls,
        result=turn.result,
        fault=turn.fault,
        failure=turn.failure,
        exit=turn.exit,
        usage=turn.usage,
        capture=turn.capture.commit if turn.capture else None,
        verdicts=[verdict_receipt(store, candidate) for candidate in candidates],
        landed=next((c.commit for c in candidates if c.state is CandidateState.LANDED), None),
        note=turn.note,
        lane=turn.lane or None,
        children=turn.children,
        node=turn.node or None,
        confinement=turn.confinement,
        left_out=turn.capture.notes if turn.capture else [],
        reviewed=[c.turn for c in map(store.candidates.find, turn.reviews) if c and c.turn],
        reviews=[review for candidate in candidates for review in reviews_of(store, candidate)],
    )


def reviews_of(store: Store, candidate: Candidate) -> list[ReviewReceipt]:
    return [
        ReviewReceipt(
            turn.id,
            turn.launch.agent.name,
            turn.result if isinstance(turn.result, ReviewResult) else None,
        )
        for turn in store.turns.of_task(review_of(candidate.task))
        if candidate.id in turn.reviews
    ]


def verdict_receipt(store: Store, candidate: Candidate) -> VerdictReceipt:
    known = candidate.id, candidate.state, candidate.commit
    if (verdict := candidate.verdict) is None:
        return VerdictReceipt(*known, None, "", "", [], [])
    found = [check for check in map(store.checks.find, verdict.checks) if check]
    checks = [
        CheckReceipt(
            c.id,
            c.commit,
            c.tree,
            c.run.status,
            c.run.commands,
            c.tree == found[0].tree,
            c.run.node,
            c.run.confinement,
        )
        for c in found
        if c.run
    ]
    return VerdictReceipt(
        *known,
        verdict.ruling,
        findings.reason(verdict),
        findings.evidence_text(verdict.findings),
        findings.notes(verdict.findings),
        checks,
        findings.holds(verdict),
        findings.flags(verdict),
        verdict.checked,
        findings.evidence(verdict.findings),
    )


def inconsistencies(store: Store, turn: Turn) -> Iterator[str]:
    """Where a turn's phase disagrees with what is stored about it. No crash can cause these."""
    settled, captured = turn.phase is Phase.SETTLED, turn.phase.reached(Phase.CAPTURED)
    charge = store.charges.find(turn.id)
    for due, present, what in (
        (settled, turn.settled_at is not None, "time of settlement"),
        (settled, charge is not None, "charge"),
        (captured, turn.capture is not None, "capture"),
        (not captured, store.jobs.find(turn.job) is not None, "live job"),
    ):
        if due != present:
            yield f"its phase is {turn.phase}, but it has {'a' if present else 'no'} {what}"
    if captured and not (turn.result or turn.fault or turn.failure or turn.exit):
        yield f"its phase is {turn.phase}, but nothing says how it ended"
    if not captured and store.candidates.of_turn(turn.task, turn.id):
        yield f"its phase is {turn.phase}, but it has a candidate"
    if charge and charge.usage != turn.usage:
        yield "its charge differs from its usage"
    if (prompt := store.deliveries.find(turn.fence.delivery)) is None:
        yield "the delivery of its brief is not recorded"
    elif settled and prompt.state is DeliveryState.SUBMITTING:
        yield "it is settled, but the delivery of its brief is still open"
    elif charge and turn.launch.attached:
        if charge.turns:
            yield "it was the operator's, but it is charged as a turn"
    elif charge and turn.met_a_fault and not charge.turns:
        return  # an earlier release did count these
    elif charge and charge.turns != (prompt.state is not DeliveryState.DEFERRED):
        yield f"its brief was {prompt.state}, but it is charged as {charge.turns} turns"


def _recovery(turn: Turn, candidates: list[Candidate]) -> str:
    state = candidates[-1].state if candidates else None
    if state is CandidateState.LANDING:
        return "ask git whether the branch has moved, and move it if not; then record the landing"
    if state is CandidateState.WAITING:
        return "wait for its review, or for the other lanes"
    if state is CandidateState.CHECKING and turn.phase is Phase.SETTLED:
        return "check its work again, as the operator asked"
    return _RECOVERY[turn.phase]

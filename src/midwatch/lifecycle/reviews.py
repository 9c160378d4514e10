"""Asking for a review, and acting on its result."""

from midwatch.core.ids import review_of, reviewed_by
from midwatch.core.records import Candidate, Counts, Task, Turn
from midwatch.core.results import ReviewResult, Role
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.text import count, one_line
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.lifecycle import decisions, lanes
from midwatch.lifecycle.decisions import Decision
from midwatch.lifecycle.settling import conclude
from midwatch.store.store import Store


def take_verdict(store: Store, turn: Turn, result: ReviewResult) -> Decision:
    """It counts for the candidates that the turn was shown, and for no later work."""
    duty = store.tasks.get(turn.task)
    waiting = store.candidates.waiting_of_task(reviewed_by(duty.id))
    if [candidate.id for candidate in waiting] != turn.reviews:
        return Decision(TaskState.IDLE, Counts(), "the work that it reviewed is no longer waiting")
    reviewer, said = turn.launch.agent.name, one_line(result.summary, 300)
    if result.verdict == "revise":
        findings = "\n".join(f"- {finding}" for finding in result.findings)
        reason = f"the reviewer asks for changes: {said or result.findings[0]}"
        for candidate in waiting:
            checks = candidate.verdict.checks if candidate.verdict else []
            verdict = Verdict(
                Ruling.REVISE, reason, f"{result.summary}\n{findings}".strip(), checks
            )
            conclude(store, candidate, CandidateState.REFUSED, verdict)
        return Decision(
            TaskState.IDLE, Counts(), f"revise: {count(len(result.findings), 'finding')}"
        )
    by_lane = {store.turns.get(c.turn).lane: c for c in waiting if c.turn}
    chosen = waiting[0] if len(waiting) == 1 else by_lane.get(result.lane or 0)
    if chosen is None:
        fault = f"`lane` must be one of {', '.join(map(str, by_lane))}"
        return decisions.refuse_result(duty, fault, store.goals.get(turn.goal).settings.limits)
    remarks = [f"Approved by {reviewer} in {turn.id}: {said}", *map(str, result.findings)]
    chosen = store.candidates.update(chosen, remarks=remarks)
    let_through(store, chosen, f"the reviewer's choice. {said}")
    return Decision(TaskState.IDLE, Counts(), f"approved: {said}".rstrip(": "))


def let_through(store: Store, candidate: Candidate, why: str) -> None:
    if store.turns.is_in_lanes(candidate.task):
        lanes.choose(store, candidate, why)
    store.candidates.update(candidate, state=CandidateState.CHECKING, vetted=True)


def ask_for_review(store: Store, task: Task, duty: Task | None) -> None:
    if duty:
        store.tasks.update(store.tasks.get(duty.id), state=TaskState.READY, counts=Counts())
        return
    id, number, state = review_of(task.id), -task.number, TaskState.READY
    store.tasks.insert(
        Task(
            id=id, goal=task.goal, number=number, title=task.title, state=state, role=Role.REVIEWER
        )
    )

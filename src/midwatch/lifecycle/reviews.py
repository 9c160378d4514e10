"""Asking for a review, and acting on its result."""

from midwatch.core.findings import Quote
from midwatch.core.ids import review_of, reviewed_by
from midwatch.core.records import Candidate, Counts, Task, Turn
from midwatch.core.results import ReviewResult, Role
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.text import count, one_line
from midwatch.gates.judging import refusal
from midwatch.gates.review import findings_of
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
    found, said = findings_of(turn, result), one_line(result.summary, 300)
    if result.verdict == "revise":
        for candidate in waiting:
            checks = candidate.verdict.checks if candidate.verdict else []
            conclude(store, candidate, CandidateState.REFUSED, refusal(found, checks))
        return Decision(
            TaskState.IDLE, Counts(), f"revise: {count(len(result.findings), 'finding')}"
        )
    by_lane = {store.turns.get(c.turn).lane: c for c in waiting if c.turn}
    chosen = waiting[0] if len(waiting) == 1 else by_lane.get(result.lane or 0)
    if chosen is None:
        fault = f"`lane` must be one of {', '.join(map(str, by_lane))}"
        return decisions.refuse_result(duty, fault, store.goals.get(turn.goal).settings.limits)
    chosen = store.candidates.update(chosen, remarks=found)
    let_through(store, chosen, found[0].quote)
    return Decision(TaskState.IDLE, Counts(), f"approved: {said}".rstrip(": "))


def let_through(store: Store, candidate: Candidate, reviewer_says: Quote | None = None) -> None:
    if store.turns.is_in_lanes(candidate.task):
        lanes.choose(store, candidate, reviewer_says)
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

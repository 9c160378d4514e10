"""Candidates that have passed their checks and wait for a review, or for the other lanes."""

from midwatch.control.controller import Controller
from midwatch.core.records import Candidate, Counts, Task, Turn
from midwatch.core.results import ReviewResult, Role
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.text import count, one_line
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.lifecycle import decisions, lanes, questions, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.lifecycle.settling import conclude
from midwatch.store.store import Store
from midwatch.system.crash import Step

_WAITING = "goal = ? AND state = 'waiting'"
_DUTIES_AT_REST = "goal = ? AND state IN ('ready', 'sleeping', 'parked') AND number < 0"


def review(controller: Controller) -> None:
    store, reviewed = controller.store, bool(controller.goal.settings.reviewer)
    for (id,) in store.candidates.select("DISTINCT task", _WAITING, controller.goal_id):
        duty = store.tasks.find(tasks.review_of(id))
        asked = duty and (duty.state in tasks.UNDER_WAY or tasks.unsettled_turns(store, duty.id))
        if (asked and reviewed) or not lanes.have_ended(store, id):
            continue
        with store.transaction(Step.CHOOSE):
            task, waiting = store.tasks.get(id), tasks.waiting_candidates(store, id)
            if task.state is not TaskState.RUNNING:
                continue
            if reviewed and any(candidate.commit != candidate.onto for candidate in waiting):
                _ask_for_review(store, task, duty)
            else:
                why = f"the smallest of {count(len(waiting), 'change')} that passed"
                _let_through(store, lanes.smallest(waiting), why)
    for duty in store.tasks.where(_DUTIES_AT_REST, controller.goal_id):
        if not (reviewed and tasks.waiting_candidates(store, tasks.reviewed_by(duty))):
            with store.transaction(Step.CHOOSE):
                store.tasks.update(store.tasks.get(duty.id), state=TaskState.CANCELLED)
                questions.withdraw(store, duty.goal, duty.id)


def take_verdict(store: Store, turn: Turn, result: ReviewResult) -> Decision:
    """It counts for the candidates that the turn was shown, and for no later work."""
    duty = store.tasks.get(turn.task)
    waiting = tasks.waiting_candidates(store, tasks.reviewed_by(duty))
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
    _let_through(store, chosen, f"the reviewer's choice. {said}")
    return Decision(TaskState.IDLE, Counts(), f"approved: {said}".rstrip(": "))


def _let_through(store: Store, candidate: Candidate, why: str) -> None:
    if tasks.is_in_lanes(store, candidate.task):
        lanes.choose(store, candidate, why)
    store.candidates.update(candidate, state=CandidateState.CHECKING, vetted=True)


def _ask_for_review(store: Store, task: Task, duty: Task | None) -> None:
    if duty:
        store.tasks.update(store.tasks.get(duty.id), state=TaskState.READY, counts=Counts())
        return
    id, number, state = tasks.review_of(task.id), -task.number, TaskState.READY
    store.tasks.insert(
        Task(
            id=id, goal=task.goal, number=number, title=task.title, state=state, role=Role.REVIEWER
        )
    )

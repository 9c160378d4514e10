"""What a task's next turn is for, told apart from the brief for programs that read no prose."""

from midwatch.core.jobs import TurnReason
from midwatch.core.records import Task
from midwatch.core.results import Outcome
from midwatch.core.states import CandidateState
from midwatch.lifecycle import tasks
from midwatch.store.store import Store


def occasion(store: Store, task: Task) -> TurnReason:
    """The last valid result decides: a turn that gave none has dealt with nothing."""
    last = store.turns.first("task = ? AND result NOT NULL ORDER BY number DESC", task.id)
    outcome = last and last.claim and last.claim.outcome
    if outcome is Outcome.REPLAN:
        return TurnReason.REPLAN
    candidate = tasks.last_candidate(store, task)
    refused = candidate and candidate.state is CandidateState.REFUSED
    return TurnReason.REPAIR if refused or outcome is Outcome.REPAIR else TurnReason.WORK

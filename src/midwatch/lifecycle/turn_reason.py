"""What a task's next turn is for, told apart from the brief for programs that read no prose."""

from midwatch.core.jobs import TurnReason
from midwatch.core.records import Task
from midwatch.core.results import Outcome
from midwatch.core.states import CandidateState
from midwatch.store.store import Store


def turn_reason(store: Store, task: Task) -> TurnReason:
    """The last valid result decides: a turn that gave none has dealt with nothing."""
    last = store.turns.latest_with_result(task.id)
    outcome = last and last.claim and last.claim.outcome
    if outcome is Outcome.REPLAN:
        return TurnReason.REPLAN
    candidate = store.candidates.latest(task.id)
    refused = candidate and candidate.state is CandidateState.REFUSED
    return TurnReason.REPAIR if refused or outcome is Outcome.REPAIR else TurnReason.WORK

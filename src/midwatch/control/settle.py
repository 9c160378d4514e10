"""Settlement: the turn, the task, the charge, the inbox and the next wake, in one transaction."""

from midwatch.control.context import Context
from midwatch.core import settlement
from midwatch.core.records import Candidate, Charge, Rest, Task, Topic, Turn
from midwatch.core.settlement import Decision
from midwatch.core.states import CandidateState, DeliveryState, Phase, TaskState
from midwatch.core.verdicts import Verdict
from midwatch.store import inbox, questions, tasks
from midwatch.store.store import Store
from midwatch.system.crash import Step


def settle(context: Context) -> None:
    """Settle the turns that have nothing to land. The others settle with their candidate."""
    store = context.store
    for turn in store.turns.where("goal = ? AND phase = 'checked'", context.goal_id):
        if tasks.open_candidate(store, store.tasks.get(turn.task)) is None:
            with store.transaction(Step.SETTLE):
                _settle(store, turn, None)


def conclude(
    store: Store, candidate: Candidate, state: CandidateState, verdict: Verdict | None
) -> None:
    """Close a candidate, and settle what waited for it."""
    with store.transaction(Step.SETTLE):
        closed_at = store.now()
        candidate = store.candidates.update(
            candidate, state=state, verdict=verdict, closed_at=closed_at
        )
        task = store.tasks.get(candidate.task)
        if state is CandidateState.LANDED:
            store.goals.update(store.goals.get(task.goal), head=candidate.commit)
            task = store.tasks.update(task, work=None, landings=task.landings + 1)
        elif state is CandidateState.PASSED:
            task = store.tasks.update(task, work=None)
        turn = mark_checked(store, candidate)
        if turn.phase is not Phase.SETTLED:
            _settle(store, turn, candidate)
        elif turn.result:  # a check that the operator asked for, which costs no attempt
            decision = settlement.after_verdict(candidate, turn.result, task.counts)
            _move_task(store, task, decision, turn, candidate)


def mark_checked(store: Store, candidate: Candidate) -> Turn:
    turn = store.turns.get(candidate.turn)
    return store.turns.update(turn, phase=Phase.CHECKED) if turn.phase is Phase.CAPTURED else turn


def _settle(store: Store, turn: Turn, candidate: Candidate | None) -> None:
    goal, task, now = store.goals.get(turn.goal), store.tasks.get(turn.task), store.now()
    delivery = store.deliveries.get(turn.fence.delivery).state
    decision = settlement.decide(task, turn, delivery, candidate, goal.settings.limits, now)
    store.turns.update(turn, phase=Phase.SETTLED, settled_at=now, note=decision.note)

    agent, ran = turn.launch.agent.name, delivery is not DeliveryState.DEFERRED
    charge = Charge(id=turn.id, goal=goal.id, agent=agent, at=now, turns=ran, usage=turn.usage)
    store.charges.insert(charge)
    store.goals.update(
        goal,
        turns=goal.turns - (not ran),
        usage=goal.usage + turn.usage,
        unmeasured=goal.unmeasured + (ran and not turn.usage.known),
    )
    if decision.rest:
        store.rests.delete(agent)
        store.rests.insert(Rest(id=agent, until=now + decision.rest, reason=decision.note))

    inbox.settle(store, task.id, turn.id, arrived=delivery is DeliveryState.ACCEPTED)
    if turn.failure and not turn.failure.session_survives:
        task = store.tasks.update(task, session=None)
    if (result := turn.result) and (result.summary or result.next):
        summary = result.summary + (f"\nStill to do: {result.next}" if result.next else "")
        task = store.tasks.update(task, summary=summary)
    _move_task(store, task, decision, turn, candidate)


def _move_task(
    store: Store, task: Task, decision: Decision, turn: Turn, candidate: Candidate | None
) -> None:
    kind = candidate.state if candidate else "settled"
    store.log(turn.id, kind, decision.note)
    if task.state is TaskState.CANCELLED:
        return
    state = decision.state
    if state is TaskState.DONE and inbox.has_unread(store, task.id):
        state = TaskState.READY
    task = store.tasks.update(
        task,
        state=state,
        counts=decision.counts,
        note=decision.note,
        feedback=decision.feedback,
        wake_at=store.now() + decision.sleep if state is TaskState.SLEEPING else None,
    )
    if state is TaskState.DONE:
        tasks.release_dependants(store, task)
    elif decision.topic is Topic.AGENT and decision.ask:
        questions.ask(store, task.goal, None, Topic.AGENT, Topic.AGENT, decision.ask)
    elif decision.topic and decision.ask:
        questions.ask(store, task.goal, task.id, decision.topic, task.id, decision.ask)

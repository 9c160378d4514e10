"""The parts of a settlement. The caller's one transaction holds them all."""

from msgspec.structs import replace

from midwatch.core.failures import Cause
from midwatch.core.records import Candidate, Charge, Cooldown, Outside, Revised, Task, Topic, Turn
from midwatch.core.results import Outcome, Role, WorkerResult
from midwatch.core.states import CandidateState, DeliveryState, Phase, TaskState
from midwatch.core.verdicts import Verdict
from midwatch.lifecycle import decisions, experiments, inbox, notes, questions, supervisor, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.notify import queue
from midwatch.store.store import Store

_LOOKBACK = 20  # turns
_ABOUT_THE_AGENT = (Topic.AGENT, Topic.COOLDOWN)


def conclude(
    store: Store, candidate: Candidate, state: CandidateState, verdict: Verdict | None
) -> None:
    """Close a candidate, and settle what waited for it."""
    candidate = store.candidates.update(
        candidate,
        state=state,
        verdict=verdict,
        flagged=bool(verdict and verdict.flags),
        closed_at=store.now(),
    )
    task = store.tasks.get(candidate.task)
    if state is CandidateState.LANDED:
        goal = store.goals.update(store.goals.get(task.goal), head=candidate.commit)
        if task.merge and candidate.onto:
            store.goals.update(goal, outside=[*goal.outside, Outside(candidate.onto, goal.head)])
        task = store.tasks.update(task, work=None, merge=None, landings=task.landings + 1)
    elif state is CandidateState.PASSED:
        task = store.tasks.update(task, work=None)
    accepted = state in (CandidateState.LANDED, CandidateState.PASSED)
    if accepted and (given := check_input(store, candidate)):
        store.goals.update(store.goals.get(task.goal), check_input=given)
    turn = mark_checked(store, candidate)
    if turn is None or turn.phase is Phase.SETTLED:  # no turn was spent on it, so no attempt is
        claim = (turn and turn.claim) or WorkerResult(Outcome.DONE)
        decision = decisions.after_verdict(candidate, claim, task.counts)
        decision = experiments.ended(store, task, turn, decision)
        store.log(
            turn.id if turn else task.id, candidate.state, decision.note, warning=decision.warning
        )
        move_task(store, task, decision, candidate.id)
    elif not store.turns.is_in_lanes(task.id):
        settle_turn(store, turn, decide(store, turn, candidate), candidate.state)


def check_input(store: Store, candidate: Candidate) -> str:
    turn = store.turns.find(candidate.turn)
    return turn.claim.check_input if turn and turn.claim else ""


def mark_checked(store: Store, candidate: Candidate) -> Turn | None:
    turn = store.turns.find(candidate.turn)
    if turn and turn.phase is Phase.CAPTURED:
        return store.turns.update(turn, phase=Phase.CHECKED)
    return turn


def decide(store: Store, turn: Turn, candidate: Candidate | None = None) -> Decision:
    task, limits = store.tasks.get(turn.task), store.goals.get(turn.goal).settings.limits
    delivery = store.deliveries.get(turn.fence.delivery).state
    earlier = store.cooldowns.find(turn.launch.agent.name)
    decision = decisions.decide(task, turn, delivery, candidate, limits, store.now(), earlier)
    if decision.topic is Topic.ENVIRONMENT and any(
        question.topic is Topic.ENVIRONMENT for question in store.questions.open(turn.goal)
    ):  # one worker may be wrong, but after two no further turn is spent on it
        return replace(decision, state=TaskState.READY, topic=Topic.AGENT)
    return decision


def settle_turn(store: Store, turn: Turn, decision: Decision, kind: str = "settled") -> None:
    if (task := store.tasks.get(turn.task)).is_experiment:
        decision = experiments.ended(store, task, turn, decision)
        kind = "settled" if kind == CandidateState.REFUSED else kind  # a loss is no failure
    close_turn(store, turn, decision, kind)
    task = store.tasks.get(turn.task)
    if turn.failure and not turn.failure.session_survives:
        task = store.tasks.update(task, session=None)
    if turn.result and not turn.launch.attached:
        still = f"\nStill to do: {turn.claim.next}" if turn.claim and turn.claim.next else ""
        summary = turn.result.summary + still
        if (author := author_of_work(store, turn)) and author.summary not in (
            "",
            turn.result.summary,
        ):
            summary = f"{author.summary}\nLater, with no change: {summary}" if summary else ""
        task = store.tasks.update(task, summary=summary or task.summary)
    if replan := turn.claim and turn.claim.replan:
        store.revisions.insert(Revised(id=turn.id, goal=turn.goal, at=store.now(), replan=replan))
        store.log(turn.id, "replan", f"replans: {replan.change}")
    move_task(store, task, decision, turn.id)


def author_of_work(store: Store, turn: Turn) -> WorkerResult | None:
    """For a worker's turn that changed nothing: the result of the last one that did."""
    if turn.role is not Role.WORKER or turn.lane or (turn.capture and turn.capture.changed):
        return None
    earlier = store.turns.of_task(turn.task, after=turn.number - _LOOKBACK)
    changed = [each for each in earlier if each.capture and each.capture.changed and each.claim]
    same = [
        each
        for each in changed
        if each.capture and turn.capture and each.capture.tree == turn.capture.tree
    ]
    return (same or changed)[-1].claim if changed else None


def close_turn(store: Store, turn: Turn, decision: Decision, kind: str = "settled") -> None:
    """All that a turn settles besides its task: the charge, the inbox, the session, the agent."""
    goal, now, agent = store.goals.get(turn.goal), store.now(), turn.launch.agent.name
    store.turns.update(turn, phase=Phase.SETTLED, settled_at=now, note=decision.note)
    store.log(turn.id, kind, decision.note, warning=decision.warning)
    taken = not turn.launch.attached
    ran = taken and store.deliveries.get(turn.fence.delivery).state is not DeliveryState.DEFERRED
    ran = ran and not turn.met_a_fault
    at = turn.last_seen(now)
    charge = Charge(id=turn.id, goal=goal.id, agent=agent, at=at, turns=ran, usage=turn.usage)
    store.charges.insert(charge)
    store.goals.update(
        goal,
        turns=goal.turns - (taken and not ran),
        usage=goal.usage + turn.usage,
        unmeasured=goal.unmeasured + (ran and not turn.usage.known),
    )
    inbox.settle(store, turn)
    notes.take_down(store, turn)
    if turn.launch.attached:
        session = store.sessions.get(turn.fence.session)
        store.sessions.update(session, attached=False, epoch=session.epoch + 1)
    _cool_down(store, turn, decision.cooldown)
    if not turn.failure or turn.failure.cause is Cause.USAGE_LIMIT or not decision.cooldown:
        queue.add_cooldown(
            store,
            goal,
            turn,
            began=bool(decision.cooldown),
            asked=bool(decision.ask),
            task_done=decision.state is TaskState.DONE,
        )
    if decision.topic in _ABOUT_THE_AGENT and decision.ask and goal.state.open:
        key = f"rest {agent}" if decision.topic is Topic.COOLDOWN else Topic.AGENT
        questions.ask(store, goal.id, None, decision.topic, key, decision.ask)
    elif turn.result:
        questions.withdraw(store, goal.id, f"rest {agent}")


def _cool_down(store: Store, turn: Turn, new: Cooldown | None) -> None:
    """An outage does not cut a longer wait short, and a result shows that it is over."""
    earlier = store.cooldowns.find(agent := turn.launch.agent.name)
    is_limit = earlier and earlier.cause is Cause.USAGE_LIMIT
    if (
        new
        and earlier
        and is_limit
        and new.cause is not Cause.USAGE_LIMIT
        and earlier.until > new.until
    ):
        return
    if new or (earlier and turn.result and not is_limit and not turn.launch.attached):
        store.cooldowns.delete(agent)
    if new:
        store.cooldowns.insert(new)


def move_task(store: Store, task: Task, decision: Decision, cause: str) -> None:
    state = decision.state
    if state is TaskState.DONE and store.messages.any_unread(task.id):
        state = TaskState.READY
    if task.state is TaskState.CANCELLED:
        if state is not TaskState.DONE:
            return
        # The branch had moved already. Left cancelled, a retry would do the task a second time.
        questions.withdraw(store, task.goal, task.id)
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
    elif decision.ask and decision.topic and decision.topic not in _ABOUT_THE_AGENT:
        supervisor.tell(store, task, decision.topic, decision.ask, task.id, cause, decision.hold)

"""Applying a job's observations to the store. Each is applied, a duplicate or obsolete."""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from midwatch.core import budgets
from midwatch.core import observations as seen
from midwatch.core.commit_messages import commit_message
from midwatch.core.findings import Finding
from midwatch.core.observations import ChildState, Observation
from midwatch.core.records import Candidate, Gauge, Topic, Turn, Work
from midwatch.core.results import Ask, Outcome, Role, WorkerResult
from midwatch.core.states import CandidateState, DeliveryState, Phase, TaskState
from midwatch.core.text import first_line
from midwatch.lifecycle import questions, supervisor
from midwatch.lifecycle.decisions import wants_candidate
from midwatch.lifecycle.settling import author_of_work
from midwatch.store.store import Store

_MOST_CHILDREN = 200


def apply(store: Store, turn: Turn, batch: Iterable[Observation]) -> None:
    """The effects, and the offset that rules out a repeat, go into the caller's transaction."""
    draft = _Draft(store, turn)
    epoch = store.sessions.get(turn.fence.session).epoch
    for observation in batch:
        if observation.offset <= draft.turn.offset:
            continue
        if reason := _obsolete(draft.turn, observation, epoch):
            store.log(turn.id, "obsolete", f"ignored, {reason}: {observation.fact!r}")
        else:
            draft.take(observation.fact, observation.at)
        draft.change(offset=observation.offset)
    if turn.phase is not Phase.SETTLED:
        draft.save()


def _obsolete(turn: Turn, observation: Observation, epoch: int) -> str | None:
    if observation.fence != turn.fence:
        return "it is from another turn, session or delivery"
    if turn.phase.reached(Phase.CAPTURED):
        return "it came after the turn had ended"
    if isinstance(observation.fact, seen.Exited | seen.Captured):
        return None  # these are the keeper's own, and the work must be kept whoever has the session
    if turn.fence.epoch != epoch:
        return "the session has changed hands"
    if isinstance(observation.fact, seen.Reported | seen.Failed) and turn.phase.reached(
        Phase.REPORTED
    ):
        return "the first result stands"
    return None


class _Draft:
    """A turn while a batch is applied to it, so that chatter costs no statement of its own."""

    def __init__(self, store: Store, turn: Turn) -> None:
        self._store = store
        self._stored = self.turn = turn

    def change(self, **fields: object) -> None:
        self.turn = replace(self.turn, **fields)

    def save(self) -> None:
        stored = asdict(self._stored)
        if changes := {name: v for name, v in asdict(self.turn).items() if v != stored[name]}:
            self._stored = self._store.turns.update(self._stored, **changes)

    def take(self, fact: seen.Fact, at: float) -> None:
        noise = isinstance(fact, seen.Activity) and fact.doing is seen.Doing.NOTICE
        if not (noise or isinstance(fact, seen.Gauged)):
            if self.turn.stalled:
                questions.withdraw(self._store, self.turn.goal, self.turn.id)
            self.change(active_at=at, stalled=False)
        store, turn = self._store, self.turn
        match fact:
            case seen.Activity(doing=seen.Doing.TOOL):
                self.change(activity=first_line(fact.text), tool_calls=turn.tool_calls + 1)
            case seen.Activity():
                if fact.doing is not seen.Doing.OUTPUT or not turn.tool_calls:
                    self.change(activity=first_line(fact.text))
            case seen.Used():
                self.change(usage=fact.usage)
            case seen.Gauged():
                then, agent = min(at, store.now()), turn.launch.agent.name
                resets_at = (
                    budgets.believable_reset(fact.resets_at, then)
                    or then + budgets.UNKNOWN_COOLDOWN
                )
                store.gauges.delete(agent)
                store.gauges.insert(
                    Gauge(id=agent, used_percent=fact.used_percent, resets_at=resets_at)
                )
            case seen.Child():
                self._child(fact)
            case seen.Started():
                self._reach(
                    Phase.STARTED,
                    worktree=fact.worktree,
                    node=fact.node,
                    confinement=fact.confinement,
                )
                if fact.node != turn.launch.node:  # the agent's history stayed on the other one
                    session = store.sessions.get(turn.fence.session)
                    store.sessions.update(session, node=fact.node, handle=None, cost=0)
            case seen.Opened():
                store.sessions.update(
                    store.sessions.get(turn.fence.session), handle=fact.handle, cost=fact.cost
                )
            case seen.Delivered():
                self._delivered(fact.delivery, fact.state, fact.reason)
            case seen.Reported():
                self._delivered(turn.fence.delivery, DeliveryState.ACCEPTED, "")
                self._reach(Phase.REPORTED, result=fact.result, fault=fact.fault)
            case seen.Failed():
                self._reach(Phase.REPORTED, failure=fact.failure)
            case seen.Exited():
                self._reach(Phase.REPORTED, exit=turn.exit or fact.exit)
            case seen.Captured():
                self._captured(fact)

    def _reach(self, phase: Phase, **fields: object) -> None:
        self.change(**fields)
        for step in Phase:
            if phase.reached(step) and not self.turn.phase.reached(step):
                self.change(phase=step)
                self.save()

    def _delivered(self, id: str, state: DeliveryState, reason: str) -> None:
        delivery = self._store.deliveries.find(id)
        if (
            delivery
            and delivery.turn == self.turn.id
            and delivery.state is DeliveryState.SUBMITTING
        ):
            self._store.deliveries.update(delivery, state=state, reason=reason)

    def _child(self, child: seen.Child) -> None:
        turn = self.turn
        known = {other.id: other for other in turn.children}
        if known.get(child.id, child).state is ChildState.FINISHED and child.id in known:
            return
        if child.id in known or len(known) < _MOST_CHILDREN:
            self.change(children=list((known | {child.id: child}).values()))
        if child.state is ChildState.FINISHED and turn.phase.reached(Phase.REPORTED):
            text = f"A subagent of {turn.id} reported after the turn's result: {child.text}"
            ask, key = Ask(f"{text}\nNothing waits for this.", ["ok"]), f"{turn.id} {child.id}"
            supervisor.tell(
                self._store, self._store.tasks.get(turn.task), Topic.NOTICE, ask, key, key
            )

    def _described(self, result: WorkerResult) -> WorkerResult:
        """The result that describes the work. A turn that only insists on it does not."""
        if (author := author_of_work(self._store, self.turn)) is None:
            return result
        message = result.commit_message or author.commit_message
        return replace(result, summary=author.summary or result.summary, commit_message=message)

    def _captured(self, capture: seen.Captured) -> None:
        store, turn = self._store, self.turn
        for delivery in store.deliveries.of_turn(turn.id):
            self._delivered(delivery.id, DeliveryState.UNKNOWN, "the turn ended without a receipt")
        running, detached = ChildState.RUNNING, ChildState.DETACHED
        children = [replace(c, state=detached) if c.state is running else c for c in turn.children]
        self._reach(Phase.CAPTURED, capture=capture, children=children)
        store.jobs.delete(turn.job)
        task, result = store.tasks.get(turn.task), turn.claim
        if capture.commit and turn.role is Role.WORKER:
            work = self.turn.work
            if task.merge and not work:  # a merge is work even when it changes no file
                work = Work(capture.commit, capture.tree, turn.launch.base)
            # A lane's work becomes the task's only when that lane is chosen.
            task = replace(task, work=work) if turn.lane else store.tasks.update(task, work=work)
        for note in capture.notes:
            store.log(turn.id, "notice", note)
        is_wanted = task.state is TaskState.RUNNING and not capture.fault
        if result and is_wanted and wants_candidate(task, result):
            title = (task.is_experiment and first_line(result.summary, 72)) or task.title
            candidate = Candidate(
                id=store.candidates.next_id(task.id),
                goal=task.goal,
                task=task.id,
                turn=turn.id,
                work=task.work,
                message=commit_message(title, self._described(result), task.id, turn.id),
                closes=result.outcome is not Outcome.PROGRESS,
                created_at=store.now(),
                approved=_approved_before(store, task.id),
            )
            store.candidates.insert(candidate)
            said = f": {first_line(result.summary, 200)}" if result.summary else ""
            who = "the operator" if turn.launch.attached else turn.launch.agent.name
            store.log(turn.id, "reported", f"{who} says {result.outcome}{said}")
        else:
            self._reach(Phase.CHECKED)  # there is nothing to check


def _approved_before(store: Store, task: str) -> list[Finding]:
    """An approval outlives a conflict or a repair, for as long as the edits that it names do."""
    last = store.candidates.latest(task)
    unlanded = last and last.state in (CandidateState.REFUSED, CandidateState.DROPPED)
    return [each for each in last.approved if each.edits] if last and unlanded else []


def apply_to_check(store: Store, key: str, batch: list[Observation], node: str) -> None:
    if last := next((o.fact for o in batch if isinstance(o.fact, seen.Checked)), None):
        store.jobs.delete(key)
        if last.run.stopped:
            store.checks.delete(key)  # whoever still needs it will ask again
        else:
            store.checks.update(store.checks.get(key), run=replace(last.run, node=node or None))

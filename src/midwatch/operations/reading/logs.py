"""The readable transcript of a turn, or of every turn of a task or a goal."""

import time
from collections.abc import Iterator
from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core import durations, results
from midwatch.core.failures import ExitKind
from midwatch.core.ids import goal_of, leader_of, review_of, reviewed_by
from midwatch.core.observations import (
    Activity,
    Captured,
    Child,
    Delivered,
    Exited,
    Fact,
    Failed,
    Reported,
)
from midwatch.core.records import Candidate, Goal, Question, Task, Turn
from midwatch.core.states import DeliveryState, GoalState, Phase
from midwatch.core.text import count
from midwatch.core.verdicts import Ruling
from midwatch.executor.local import LocalExecutor
from midwatch.keeper.order import JobFolder
from midwatch.operations.context import Context
from midwatch.operations.reading.receipts import verdict_receipt
from midwatch.system import bell
from midwatch.wording.actions import describe_action
from midwatch.wording.exits import describe_exit

_POLL = 0.2


class Kind(StrEnum):
    TURN = auto()  # a turn begins
    SAY = auto()
    TOOL = auto()
    OUTPUT = auto()
    NOTICE = auto()
    RESULT = auto()
    ACTION = auto()  # one that a leader asks for
    REMARK = auto()  # a reviewer's finding
    CHILD = auto()  # a subagent
    MESSAGE = auto()  # that came with the brief, or during the turn
    FAILURE = auto()
    CHECK = auto()  # a check's command; its output follows
    VERDICT = auto()
    FINDING = auto()  # why the guard holds it
    FLAG = auto()
    SETTLED = auto()


class Entry(Struct, frozen=True):
    at: float
    turn: str
    kind: Kind
    text: str


class Transcript(Struct, frozen=True):
    id: str
    entries: list[Entry]


def logs(context: Context, id: str | None = None, *, follow: bool = False) -> Transcript:
    subject = subject_of(context, id)
    return Transcript(subject.id, list(entries(context, subject, follow=follow)))


def subject_of(context: Context, id: str | None) -> Goal | Task | Turn:
    """A question stands for the task that it is about."""
    subject = context.subject(id)
    if not isinstance(subject, Question):
        return subject
    return context.store.tasks.get(subject.task) if subject.task else context.goal(subject.goal)


def entries(
    context: Context, subject: Goal | Task | Turn, *, follow: bool = False
) -> Iterator[Entry]:
    """With `follow`, go on until nothing more can come without the operator."""
    reader = _Reader(context, subject)
    while True:
        more = follow and reader.is_moving()  # asked first, so that the last lines are not missed
        yield from reader.read()
        if not more:
            return
        time.sleep(_POLL)


class _Reader:
    """Remembers what it has told, and tells only what is new."""

    def __init__(self, context: Context, subject: Goal | Task | Turn) -> None:
        self._context, self._store, self._subject = context, context.store, subject
        self._executor = LocalExecutor(context.home)
        self._goal = goal_of(subject.id)
        self._task = (
            None
            if isinstance(subject, Goal)
            else reviewed_by(subject.task if isinstance(subject, Turn) else subject.id)
        )
        self._offsets: dict[str, int] = {}
        self._told: set[str] = set()  # settled turns and closed candidates

    def is_moving(self) -> bool:
        store, subject = self._store, self._subject
        controller = self._context.has_controller(self._goal)
        with store.snapshot():
            turns = [t for t in store.turns.unsettled(self._goal) if self._covers(t.id)]
            if not controller:
                folders = (JobFolder(self._context.home.job(turn.job)) for turn in turns)
                return any(bell.has_listener(folder.bell) for folder in folders)
            if turns or any(
                self._covers(c.turn or c.task) for c in store.candidates.open(self._goal)
            ):
                return True
            goal = store.goals.get(self._goal)
            if isinstance(subject, Turn) or goal.paused or not goal.state.open:
                return False
            moving = set(store.tasks.moving_ids(goal.id))
            if goal.state is GoalState.DRAFT:
                moving &= {leader_of(goal.id)}
            if isinstance(subject, Task) and store.tasks.get(subject.id).state != "blocked":
                return subject.id in moving
            return bool(moving)

    def read(self) -> Iterator[Entry]:
        store, task = self._store, self._task
        closed = store.candidates.closed_turns(self._goal, task)
        untold = {id: turn for id, turn in closed.items() if id not in self._told}
        merges = [store.candidates.get(id) for id, turn in untold.items() if turn is None]
        merges = [merge for merge in merges if self._covers(merge.task)]
        judged = set(untold.values())
        for turn, at in store.turns.starts(self._goal, (task, review_of(task)) if task else None):
            while merges and merges[0].created_at < at:
                yield from self._merge(merges.pop(0))
            if self._covers(turn) and (turn in judged or turn not in self._told):
                yield from self._turn(store.turns.get(turn))
        for merge in merges:
            yield from self._merge(merge)

    def _covers(self, id: str) -> bool:
        """An id begins with that of its goal and its task. A task covers its review too."""
        return f"{id}/".startswith(f"{self._subject.id}/")

    def _merge(self, candidate: Candidate) -> Iterator[Entry]:
        """What `sync` brought in has no turn, so its task stands for one."""
        if candidate.id not in self._told:
            title = self._store.tasks.get(candidate.task).title
            yield Entry(candidate.created_at, candidate.task, Kind.TURN, f"sync: {title}")
            yield from self._verdict(candidate)

    def _turn(self, turn: Turn) -> Iterator[Entry]:
        if turn.id not in self._offsets:
            self._offsets[turn.id] = 0
            yield from self._opening(turn)
        while observations := self._executor.read(turn.job, self._offsets[turn.id]):
            self._offsets[turn.id] = observations[-1].offset
            for observation in observations:
                for kind, text in _describe(observation.fact):
                    yield Entry(observation.at, turn.id, kind, text)
                if isinstance(observation.fact, Delivered):
                    yield from self._messages(turn, observation.fact, observation.at)
        for candidate in self._store.candidates.of_turn(turn.task, turn.id):
            if turn.settled_at and candidate.created_at > turn.settled_at:
                yield from self._settlement(turn)  # the operator asked for this check later
            yield from self._verdict(candidate)
        yield from self._settlement(turn)

    def _messages(self, turn: Turn, receipt: Delivered, at: float) -> Iterator[Entry]:
        how = "" if receipt.state is DeliveryState.ACCEPTED else f"({receipt.state}) "
        for message in self._store.messages.carried_by(turn.task, receipt.delivery):
            yield Entry(at, turn.id, Kind.MESSAGE, how + message.text)

    def _opening(self, turn: Turn) -> Iterator[Entry]:
        who = "the operator" if turn.launch.attached else turn.launch.agent.name
        who += f", lane {turn.lane}" if turn.lane else ""
        who += "" if turn.role is results.Role.WORKER else f", as {turn.role}"
        title = self._store.tasks.get(turn.task).title
        yield Entry(turn.created_at, turn.id, Kind.TURN, f"{who}: {title}")
        journal = JobFolder(self._context.home.job(turn.job)).journal
        if turn.phase is not Phase.STORED and not journal.exists():
            gone = f"The log of this turn was removed. `midwatch show {turn.id}` has its receipt."
            yield Entry(turn.created_at, turn.id, Kind.NOTICE, gone)

    def _verdict(self, candidate: Candidate) -> Iterator[Entry]:
        if candidate.closed_at is None or candidate.id in self._told:
            return
        self._told.add(candidate.id)
        at, turn = candidate.closed_at, candidate.turn or candidate.task
        verdict = verdict_receipt(self._store, candidate)
        for check in verdict.checks:
            aside = "" if check.of_candidate else ", on the guard's variant"
            for run in check.commands:
                ended = f"{run.detail} in {durations.show(run.seconds)}"
                yield Entry(at, turn, Kind.CHECK, f"$ {run.command}  ({ended}{aside})")
                if run.output.strip():
                    yield Entry(at, turn, Kind.OUTPUT, run.output)
        said = f"{verdict.state}: {verdict.reason}" if verdict.reason else verdict.state
        said = "held: the checks pass, but" if verdict.ruling is Ruling.HELD else said
        yield Entry(at, turn, Kind.VERDICT, "\n".join([said, *verdict.notes]))
        if verdict.ruling is Ruling.HELD:
            yield from (Entry(at, turn, Kind.FINDING, text) for text in verdict.findings)
            if verdict.evidence:
                yield Entry(at, turn, Kind.OUTPUT, verdict.evidence)
        yield from (Entry(at, turn, Kind.FLAG, text) for text in verdict.flags)

    def _settlement(self, turn: Turn) -> Iterator[Entry]:
        if turn.settled_at is not None and turn.id not in self._told:
            self._told.add(turn.id)
            yield Entry(turn.settled_at, turn.id, Kind.SETTLED, turn.note)


def _describe(fact: Fact) -> Iterator[tuple[Kind, str]]:
    match fact:
        case Activity(doing, text):
            yield Kind(doing), text
        case Reported(None, fault):
            yield Kind.FAILURE, f"no valid result: {fault}"
        case Reported(results.LeaderResult(actions, summary)):
            yield Kind.RESULT, summary or count(len(actions), "action")
            yield from ((Kind.ACTION, describe_action(action)) for action in actions)
        case Reported(results.ReviewResult(verdict, summary, findings, lane)):
            chosen = f" lane {lane}" if lane else ""
            yield Kind.RESULT, f"{verdict}{chosen}: {summary}".removesuffix(": ")
            yield from ((Kind.REMARK, str(finding)) for finding in findings)
        case Child(id, state, text):
            yield Kind.CHILD, f"{id} {state}: {text}".removesuffix(": ")
        case Reported(results.WorkerResult() as result):
            asked = result.question.text if result.question else ""
            said = "\n".join(filter(None, [result.summary, asked]))
            yield Kind.RESULT, f"{result.outcome}: {said}" if said else str(result.outcome)
        case Failed(failure):
            yield Kind.FAILURE, failure.message
        case Exited(exit) if exit.kind is not ExitKind.EXPECTED:
            yield Kind.NOTICE, describe_exit(exit)
        case Captured(notes=notes):
            yield from ((Kind.NOTICE, note) for note in notes)

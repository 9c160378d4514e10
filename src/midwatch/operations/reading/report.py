"""All that the morning report says about a goal, masked, from a fixed number of queries.

These records are the output of `report --json`. Times are seconds since the epoch.
"""

from collections import defaultdict
from enum import StrEnum, auto
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from midwatch.core.findings import Kind
from midwatch.core.ids import reviewed_by
from midwatch.core.records import Candidate, Goal
from midwatch.core.results import Role
from midwatch.core.states import CandidateState
from midwatch.core.usage import Usage
from midwatch.core.verdicts import Proof, Ruling
from midwatch.gates.review import Review
from midwatch.git.command import GitError
from midwatch.git.repository import Repository, Size
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_with_captured
from midwatch.operations.reading import spending, team
from midwatch.operations.reading.measures import ExperimentReport, experiment_report
from midwatch.operations.reading.notes import NoteStatus, note_statuses
from midwatch.operations.reading.receipts import ReviewReceipt
from midwatch.operations.reading.spending import Share, Spend
from midwatch.operations.reading.status import GoalStatus, TaskStatus, goal_status
from midwatch.store.candidates import Judged
from midwatch.store.store import Store
from midwatch.store.turns import TurnOutline
from midwatch.wording import findings


class Landing(Struct, frozen=True):
    commit: str
    subject: str
    size: Size | None  # None if git no longer has the commit
    checked: bool
    proof: Proof | None
    notes: list[str]  # from the checks, the guard and the choice of a lane
    cautions: list[str] = []  # those of the notes that weaken the pass
    excused: bool = False  # something failed, as it had before
    stacked: bool = False  # it was checked together with other changes


class TaskReport(TaskStatus, frozen=True):
    summary: str  # the worker's last words
    landings: list[Landing]
    refusals: dict[str, int]  # how many candidates had each ruling
    reviews: list[ReviewReceipt]
    usage: Spend  # with its reviews


class Upshot(StrEnum):
    """What came of a turn."""

    LANDED = auto()
    REFUSED = auto()  # by the checks or a reviewer
    NOT_KEPT = auto()  # an experiment
    HELD = auto()
    FAILED = auto()  # the agent did
    RUNNING = auto()
    OTHER = auto()  # a plan, a review, a question, a lane that lost


class TurnSpan(Struct, frozen=True):
    id: str
    role: Role
    agent: str
    start: float
    end: float  # now, for one that is running
    upshot: Upshot
    usage: Usage


class Outlay(Struct, frozen=True):
    """As much of a turn as a plot of spend needs."""

    start: float
    end: float
    usage: Usage


class Report(Struct, frozen=True):
    at: float
    goal: GoalStatus
    tasks: list[TaskReport]
    replans: list[team.Replanned]
    roles: list[Share]
    agents: list[Share]
    turns: list[TurnSpan]  # oldest first
    experiments: list[ExperimentReport]  # likewise
    notes: list[NoteStatus]


_NOTHING = Spend.of(0, 0, Usage())


def report(context: Context, goal: Goal) -> Report:
    store, mask = context.store, masker_with_captured(context, goal).record
    status = goal_status(context, goal.id, whole=True)
    spent = spending.usage(context, goal.id)
    with store.snapshot():
        now = store.now()
        summaries = store.tasks.summaries(goal.id)
        landed = store.candidates.landed(goal.id)
        refusals, reviews = _refusals(store, goal.id), _reviews(store, goal.id)
        replans, turns = team.replans(store, goal.id), spans(store, goal.id, now)
        notes = mask(note_statuses(store, goal.id))
        tried = mask(list(map(experiment_report, store.experiments.of(goal.id))))
    landings, shares = _landings(goal, landed), {share.name: share.usage for share in spent.tasks}
    tasks = [
        TaskReport(
            **asdict(task),
            summary=summaries[task.id],
            landings=[landings[commit] for commit in task.commits],
            refusals=refusals[task.id],
            reviews=reviews[task.id],
            usage=shares.get(task.id, _NOTHING),
        )
        for task in status.tasks
    ]
    shares_of_spend = spent.roles, spent.agents
    return Report(
        now, mask(status), mask(tasks), mask(replans), *shares_of_spend, turns, tried, notes
    )


def _landings(goal: Goal, landed: list[Candidate]) -> dict[str, Landing]:
    parents = {c.commit: c.onto for c in landed if c.commit and c.onto}
    try:
        sizes = Repository(Path(goal.git_dir)).sizes(parents) if parents else {}
    except GitError:  # the rest of the report outlives the repository
        sizes = {}
    return {
        c.commit: Landing(
            commit=c.commit,
            subject=c.message.strip().partition("\n")[0],
            size=sizes.get(c.commit),
            checked=c.verdict.ruling is not Ruling.UNCHECKED,
            proof=c.verdict.proof,
            # A reviewer's remarks are among the task's reviews already.
            notes=findings.notes(each for each in c.verdict.findings if each.gate != Review.name),
            cautions=findings.cautions(c.verdict.findings),
            excused=bool(c.verdict.find(Kind.FAILING_AS_BEFORE)),
            stacked=bool(c.verdict.find(Kind.CHECKED_TOGETHER)),
        )
        for c in landed
        if c.commit and c.verdict
    }


def _refusals(store: Store, goal: str) -> defaultdict[str, dict[str, int]]:
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for task, _, state, ruling in store.candidates.judged(goal):
        if state is CandidateState.REFUSED:
            found[task][ruling.value] = found[task].get(ruling, 0) + 1
    return found


def _reviews(store: Store, goal: str) -> defaultdict[str, list[ReviewReceipt]]:
    found: defaultdict[str, list[ReviewReceipt]] = defaultdict(list)
    for each in store.turns.reviews(goal):
        found[reviewed_by(each.task)].append(ReviewReceipt(each.turn, each.agent, each.result))
    return found


def spans(store: Store, goal: str, now: float, latest: int = -1) -> list[TurnSpan]:
    """Of the `latest` turns, or of all."""
    judged = {each.turn: each for each in store.candidates.judged(goal, latest)}
    lost = {each.id for each in store.experiments.latest_of(goal, latest) if not each.kept}
    return [
        TurnSpan(
            turn.id,
            turn.role,
            turn.agent,
            turn.created_at,
            max(turn.settled_at or now, turn.created_at),
            _upshot(turn, judged.get(turn.id), turn.id.rpartition("/")[0] in lost),
            turn.usage,
        )
        for turn in store.turns.outlines(goal, latest)
    ]


def _upshot(turn: TurnOutline, judged: Judged | None, is_lost: bool) -> Upshot:
    if judged and judged.state is CandidateState.LANDED:
        return Upshot.LANDED
    if is_lost and turn.settled_at and not turn.failed:
        return Upshot.NOT_KEPT
    if judged:
        return Upshot.HELD if judged.ruling is Ruling.HELD else Upshot.REFUSED
    if turn.settled_at is None:
        return Upshot.RUNNING
    return Upshot.FAILED if turn.failed else Upshot.OTHER

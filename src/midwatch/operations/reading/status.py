"""What is running, what waits and why, what it has cost, and what needs the operator.

These records are the output of `--json`. Times are seconds since the epoch.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core import schedule
from midwatch.core.budgets import Allowance
from midwatch.core.jobs import TurnJob
from midwatch.core.observations import ChildState
from midwatch.core.records import Goal, LiveJob, Question, Task, Topic, Turn
from midwatch.core.results import Role
from midwatch.core.states import GoalState, QuestionState, TaskState
from midwatch.core.text import count, one_line, some
from midwatch.notify import queue
from midwatch.operations import staleness
from midwatch.operations.context import Context
from midwatch.operations.reading import team
from midwatch.operations.reading.measures import (
    MeasureStatus,
    RatchetStatus,
    gain,
    measure_status,
    ratchets,
)
from midwatch.operations.reading.spending import AgentBudget, Spend, agent_budgets
from midwatch.store import spending
from midwatch.store.store import Store
from midwatch.wording import findings
from midwatch.wording.findings import Evidence
from midwatch.wording.measures import label

_RECENT = 20  # of a standing goal's closed tasks and questions
_FEW = 500  # tasks that are quicker looked up one by one than with all of their goal's


class TaskStatus(Struct, frozen=True):
    id: str
    title: str
    state: TaskState
    after: list[str]
    turns: int
    paused: bool
    note: str
    wake_at: float | None
    commits: list[str]  # landed, oldest first
    no_change: bool  # done without a commit, and no experiment
    unlanded_work: bool
    flags: list[str]  # what the guard let land, to be looked at before merging
    stage: team.Stage | None
    dropped: bool  # cancelled as unwanted, by `drop` or by the leader
    seen: bool  # the operator has chosen to keep it, and it has had no turn since
    version: str  # for an action to name, so that it is refused if this has changed
    is_experiment: bool
    gain: str  # the values before and after, of an experiment that was kept
    pull_request: str | None  # its own, with --pr-each

    @property
    def not_kept(self) -> bool:
        return self.is_experiment and self.state is TaskState.DONE and not self.commits

    @property
    def is_spare(self) -> bool:
        """An experiment that has not begun or was called off, and that nobody will miss."""
        is_idle = self.state is TaskState.CANCELLED or not (self.turns or self.paused)
        return self.is_experiment and is_idle and not self.dropped


class Held(Struct, frozen=True):
    """The parts of an approval's `text`. Only `worker_says` is an agent's."""

    reasons: list[str]
    worker_says: str
    evidence: list[Evidence]


class QuestionStatus(Struct, frozen=True):
    id: str
    state: QuestionState
    text: str
    choices: list[str]
    task: str | None
    topic: Topic
    recommend: str | None
    deadline: float | None  # when the recommendation becomes the answer
    answer: str | None
    timed_out: bool
    created_at: float
    closed_at: float | None
    held: Held | None = None
    version: str = ""


class Running(Struct, frozen=True):
    kind: Literal["turn", "check"]
    id: str
    task: str | None
    agent: str | None
    since: float
    activity: str
    stopping: bool
    role: Role | None = None  # this and the rest are for a turn
    lane: int | None = None
    attached: bool = False
    active_at: float | None = None
    silence: team.Silence | None = None
    subagents: int = 0  # that are running
    node: str | None = None  # of a fleet; this and the next are for checks too
    queued: bool = False  # no node has started it yet


class Standing(Struct, frozen=True):
    every: float  # seconds
    next_round: float | None  # None while paused, at a limit or over; in the past if overdue
    last_round: float | None
    tasks_from: str | None
    when: str | None
    failing: bool  # that command


class GoalStatus(Struct, frozen=True):
    id: str
    objective: str
    state: GoalState
    paused: bool
    controller: bool
    waiting: str | None
    repo: str
    branch: str
    start: str
    head: str
    checks: list[str]  # empty with --no-check
    agents: list[str]
    turn_limit: int
    created_at: float
    closed_at: float | None
    usage: Spend
    running: list[Running]
    tasks: list[TaskStatus]
    questions: list[QuestionStatus]
    limit_reached: str | None  # turns, tokens, cost or time
    left: Allowance
    agent_budgets: list[AgentBudget]
    awaits_approval: bool  # it is a draft, and its leader has nothing left to plan
    workers: int
    lanes: int
    leader: team.Leader | None
    reviewers: list[str]
    notes: list[str]  # that every brief carries
    plan: list[team.Planned]  # empty unless it is a draft
    merged: bool  # all that has landed, as far as `merge` and `pr` have seen
    merged_into: str | None
    pull_request: str | None  # the URL
    undelivered: list[queue.Undelivered]
    waits_for: list[str]  # the parts of `waiting`, other than the lack of a controller
    version: str  # of its state, its checks and a draft's plan
    standing: Standing | None
    earlier_tasks: int  # closed ones of a standing goal that `tasks` leaves out
    has_measure: bool
    measure: MeasureStatus | None  # None until it has been run
    ratchets: list[RatchetStatus]

    @property
    def open_questions(self) -> list[QuestionStatus]:
        return [question for question in self.questions if question.state is QuestionState.OPEN]

    @property
    def flagged(self) -> list[TaskStatus]:
        return [task for task in self.tasks if task.flags]

    @property
    def timed_out(self) -> list[QuestionStatus]:
        return [question for question in self.questions if question.timed_out]


class Status(Struct, frozen=True):
    goals: list[GoalStatus]


def status(context: Context, goal: str | None = None, *, everywhere: bool = False) -> Status:
    """One goal, given by any id within it; or this repository's unarchived ones; or all."""
    if goal is not None:
        subject = context.subject(goal)
        ids = [subject.id if isinstance(subject, Goal) else subject.goal]
    elif everywhere:
        ids = context.store.goals.ids()
    else:
        ids = [found.id for found in context.unarchived_here()]
    return Status([goal_status(context, id) for id in ids])


def goal_status(context: Context, goal_id: str, *, whole: bool = False) -> GoalStatus:
    """Without `whole`, most of a standing goal's past is neither listed nor read."""
    store = context.store
    with store.snapshot():
        goal = store.goals.get(goal_id)
        if goal.is_standing and not whole:
            every, asked = store.tasks.recent(goal.id, _RECENT), _recent_questions(store, goal)
            earlier = store.tasks.next_number(goal.id) - 1 - len(every)
        else:
            every, asked, earlier = store.tasks.of(goal.id), store.questions.of(goal.id), 0
        tasks = task_statuses(store, goal.id, every)
        turns = store.turns.unsettled(goal.id)
        running = [_running(job, turns, goal, store.now()) for job in store.jobs.of(goal.id)]
        leader, notes = team.leader(store, goal), team.notes(store, goal.id)
        waits = list(_waits(store, goal, tasks, asked)) if goal.state.open else []
        limit, left = _limit_reached(store, goal), spending.goal_left(store, goal)
        budgets = agent_budgets(store, [goal])
        version = staleness.version_of(store, goal)
        undelivered, measure = queue.undelivered(store, goal), measure_status(store, goal)
        if unapproved := goal.state is GoalState.DRAFT and team.is_planned(store, leader):
            waits.append("the plan needs your approval")
    controller = context.has_controller(goal.id)
    unattended = not controller and (goal.state.open or turns)
    waiting = [*waits, "no controller is running"] if unattended else waits
    usage = sum((turn.usage for turn in turns), goal.usage)
    return GoalStatus(
        id=goal.id,
        objective=goal.objective,
        state=goal.state,
        paused=goal.paused,
        controller=controller,
        waiting="; ".join(waiting) or None,
        repo=goal.checkout,
        branch=goal.branch,
        start=goal.start,
        head=goal.head,
        checks=goal.settings.checks,
        agents=[agent.name for agent in goal.settings.worker],
        turn_limit=goal.turn_limit,
        created_at=goal.created_at,
        closed_at=goal.closed_at,
        usage=Spend.of(goal.turns, goal.unmeasured, usage),
        running=running,
        tasks=tasks,
        questions=[question_status(question) for question in asked],
        limit_reached=limit,
        left=left,
        agent_budgets=budgets,
        awaits_approval=unapproved,
        workers=goal.settings.workers,
        lanes=goal.settings.lanes,
        leader=leader,
        reviewers=[agent.name for agent in goal.settings.reviewer],
        notes=notes,
        plan=team.plan(goal, every, {task.id: task.after for task in tasks}),
        merged=goal.merged_head == goal.head,
        merged_into=goal.merged_into or None,
        pull_request=goal.pull_request or None,
        undelivered=undelivered,
        waits_for=waits,
        has_measure=goal.settings.objective is not None,
        measure=measure,
        ratchets=ratchets(goal),
        version=version,
        standing=standing(goal, store.now(), at_limit=bool(limit)),
        earlier_tasks=earlier,
    )


def standing(goal: Goal, now: float, *, at_limit: bool = False) -> Standing | None:
    if (every := (flags := goal.flags).every) is None:
        return None
    has_next = goal.state.open and not (goal.paused or at_limit)
    due = schedule.next_round(goal.round_at, every, now) if has_next else None
    return Standing(every, due, goal.round_at, flags.tasks_from, flags.when, bool(goal.round_fault))


def _recent_questions(store: Store, goal: Goal) -> list[Question]:
    latest = store.questions.latest_of(goal.id, _RECENT)
    return [*(each for each in store.questions.open(goal.id) if each not in latest), *latest]


def task_statuses(store: Store, goal: str, tasks: list[Task]) -> list[TaskStatus]:
    after: defaultdict[str, list[str]] = defaultdict(list)
    few = [task.id for task in tasks] if len(tasks) <= _FEW else None
    for task, earlier in store.dependencies.edges(goal, few):
        after[task].append(earlier)
    commits: defaultdict[str, list[str]] = defaultdict(list)

    flags: defaultdict[str, list[str]] = defaultdict(list)
    for landed in store.candidates.landed_commits(goal, few):
        commits[landed.task].append(landed.commit)
        flags[landed.task] += map(findings.describe, landed.flags)
    stages = team.stages(store, goal)
    return [
        TaskStatus(
            id=task.id,
            title=task.title,
            state=task.state,
            after=after[task.id],
            turns=task.turns,
            paused=task.paused,
            note=task.note,
            wake_at=task.wake_at,
            commits=commits[task.id],
            no_change=task.state is TaskState.DONE and not (commits[task.id] or task.is_experiment),
            unlanded_work=task.work is not None,
            flags=flags[task.id],
            stage=stages.get(task.id) if task.state is TaskState.RUNNING else None,
            dropped=task.dropped,
            seen=task.seen == task.turns,
            version=staleness.version_of(store, task),
            is_experiment=task.is_experiment,
            gain=gain(store, task.id) if task.is_experiment and commits[task.id] else "",
            pull_request=_own_pull_request(store, task),
        )
        for task in tasks
    ]


def _own_pull_request(store: Store, task: Task) -> str | None:
    child = store.goals.child_for(task.id) if task.carried else None
    return (child and child.pull_request) or None


def question_status(question: Question) -> QuestionStatus:
    return QuestionStatus(
        id=question.id,
        state=question.state,
        text=question.text,
        choices=question.choices,
        task=question.task,
        topic=question.topic,
        recommend=question.recommend or None,
        deadline=question.deadline,
        answer=question.answer,
        timed_out=question.timed_out,
        created_at=question.created_at,
        closed_at=question.closed_at,
        held=_held(question),
        version=staleness.question_version(question),
    )


def _held(question: Question) -> Held | None:
    if (hold := question.hold) is None:
        return None
    reasons = findings.hold_reasons(question.task or question.goal, hold)
    return Held(reasons, hold.worker_says, findings.evidence(hold.findings))


def moment(at: float) -> str:
    """The local time, with the date unless that is today."""
    then = time.localtime(at)
    return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%b %d %H:%M", then)


def _running(live: LiveJob, turns: list[Turn], goal: Goal, now: float) -> Running:
    queued = live.job.fleet is not None and not live.node
    return replace(_job(live, turns, goal, now), node=live.node or None, queued=queued)


def _job(live: LiveJob, turns: list[Turn], goal: Goal, now: float) -> Running:
    job, stopping = live.job, live.stop is not None
    if not isinstance(job, TurnJob):
        activity = one_line("; ".join(job.commands), 200)
        if job.measures:  # agents can read this, and a confirmation's command is not for them
            measures = (each for each in goal.settings.measures if [each.command] == job.commands)
            activity = f"measuring {next(map(label, measures), '')}".strip()
        return Running("check", live.id, live.task, None, live.created_at, activity, stopping)
    known = job.fence.turn, live.task, job.launch.agent.name, live.created_at
    if (turn := next((turn for turn in turns if turn.job == live.id), None)) is None:
        return Running("turn", *known, "", stopping)
    return Running(
        "turn",
        *known,
        turn.activity,
        stopping,
        role=turn.role,
        lane=turn.lane or None,
        attached=turn.launch.attached,
        active_at=turn.active_at,
        silence=team.silence(turn, goal.settings.limits.stall, now),
        subagents=sum(child.state is ChildState.RUNNING for child in turn.children),
    )


def _waits(
    store: Store, goal: Goal, tasks: list[TaskStatus], asked: list[Question]
) -> Iterator[str]:
    if goal.paused:
        yield "the goal is paused"
    if unanswered := [question for question in asked if question.state is QuestionState.OPEN]:
        deadlines = [question.deadline for question in unanswered if question.deadline]
        until = f" (a recommendation applies at {moment(min(deadlines))})" if deadlines else ""
        ids = [question.id for question in unanswered]
        yield f"{_they(ids, 'needs', 'need')} an answer{until}"
    duties = store.tasks.open_duties(goal.id)
    every: list[TaskStatus | Task] = [*duties, *tasks]
    if paused := [task.id for task in every if task.paused and not task.state.closed]:
        yield f"{_they(paused, 'is', 'are')} paused"
    if asleep := [task for task in every if task.state is TaskState.SLEEPING]:
        first = moment(min(task.wake_at or 0 for task in asleep))
        yield f"{_they([task.id for task in asleep], 'sleeps', 'sleep, the first')} until {first}"
    for budget in agent_budgets(store, [goal]):
        if budget.rests_until:
            yield f"{budget.agent} {budget.why} and waits until {moment(budget.rests_until)}"
    if goal.pull and goal.idle_at == goal.head:
        yield f"its pull request is open: {goal.pull_request}"
    if goal.flags.pr_each and (
        children := [each.id for each in store.goals.open_children(goal.id)]
    ):
        yield f"{_they(children, 'has its pull request', 'have its pull requests')}"
    settings = goal.settings
    match _limit_reached(store, goal):
        case "turns":
            yield f"the limit of {count(goal.turn_limit, 'turn')} is reached"
        case "time":
            yield f"its time ran out at {moment(settings.until or 0)}"
        case "tokens":
            yield f"the limit of {Allowance(tokens=settings.max_tokens)} is reached"
        case "cost":
            yield f"the limit of {Allowance(cost=settings.max_cost)} is reached"


def _limit_reached(store: Store, goal: Goal) -> str | None:
    """A task that is under way may yet finish within the limit."""

    limit = spending.goal_left(store, goal).used_up(store.now())
    wants_more = goal.is_standing and goal.state.open
    return limit if limit and (wants_more or store.tasks.any_waiting(goal.id)) else None


def _they(ids: list[str], singular: str, plural: str) -> str:
    return f"{some(ids, 3)} {singular if len(ids) == 1 else plural}"

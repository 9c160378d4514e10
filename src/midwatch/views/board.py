"""How the dashboard sorts, colours and measures goals and tasks."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from midwatch.core import durations
from midwatch.core.budgets import raised
from midwatch.core.states import TaskState
from midwatch.core.text import count, one_line
from midwatch.operations.reading.dashboard import Sheet
from midwatch.operations.reading.spending import AgentBudget
from midwatch.operations.reading.status import (
    GoalStatus,
    QuestionStatus,
    Standing,
    TaskStatus,
    moment,
)
from midwatch.operations.reading.team import Planned
from midwatch.views import measures, outline, words
from midwatch.views.evidence import Fact, stated
from midwatch.views.outline import Need, Stat

Place = Literal["waiting", "working", "stuck", "closed"]
GRAPH_TASKS = 60
VACANT: dict[Place, str] = {
    "waiting": "No task is waiting.",
    "working": "No task is at work.",
    "stuck": "No task needs you.",
    "closed": "No task has finished yet.",
}

_COLUMNS: dict[Place, str] = {
    "waiting": "Up next",
    "working": "At work",
    "stuck": "Needs you",
    "closed": "Finished",
}


class Column(NamedTuple):
    place: Place
    title: str
    tasks: list[TaskStatus]


class Stretch(NamedTuple):
    """Of a progress bar, in percent."""

    place: Place
    x: float
    width: float


class Meter(NamedTuple):
    used: float  # from 0 to 1
    text: str


def place(task: TaskStatus) -> Place:
    if task.state.closed:
        return "closed"
    if task.state is TaskState.RUNNING:
        return "working"
    stuck = task.paused or task.state in (TaskState.ASKING, TaskState.PARKED)
    return "stuck" if stuck else "waiting"


def columns(tasks: Sequence[TaskStatus]) -> list[Column]:
    """Finished tasks come latest first."""
    found = {key: Column(key, title, []) for key, title in _COLUMNS.items()}
    for task in tasks:
        found[place(task)].tasks.append(task)
    found["closed"].tasks.reverse()
    return list(found.values())


def progress(tasks: Sequence[TaskStatus]) -> list[Stretch]:
    numbers = Counter(place(task) for task in tasks if task.state is not TaskState.CANCELLED)
    order: tuple[Place, ...] = ("closed", "working", "stuck")
    stretches, x = [], 0.0
    for key in filter(numbers.__contains__, order):
        width = round(100 * numbers[key] / numbers.total(), 2)
        stretches.append(Stretch(key, round(x, 2), width))
        x += width
    return stretches


def graph_page(tasks: Sequence[TaskStatus], number: int | None) -> Sheet[TaskStatus]:
    """By default the page on which the work stands."""
    first = next((n for n, task in enumerate(tasks) if not task.state.closed), 0)
    return Sheet.of(tasks, number or first // GRAPH_TASKS + 1, GRAPH_TASKS)


def goal_state(goal: GoalStatus) -> str:
    state = "target missed" if measures.is_missed(goal) else words.goal_state(goal)
    return "stopped" if state == "active" and not goal.controller else state


def needs(
    goals: Sequence[GoalStatus], merged: set[str]
) -> list[tuple[GoalStatus, Need, QuestionStatus | None]]:
    """As in the report, less what is dealt with and what another card's button also does."""
    found = []
    for goal in goals:
        read = {words.short(task.id) for task in goal.flagged if task.seen or task.id in merged}
        retries = any(not q.task and q.choices == ["retry"] for q in goal.open_questions)
        asked = {words.short(question.id): question for question in goal.open_questions}
        moot = {"flagged"} if goal.merged or goal.state == "archived" else set()
        moot |= {"stopped"} if goal.paused or goal.awaits_approval or retries else set()
        found += [
            (goal, need, asked.get(need.subject))
            for need in outline.needs(goal)
            if need.kind not in moot and not (need.kind == "flagged" and need.subject in read)
        ]
    return found


def raised_limit(goal: GoalStatus) -> tuple[str, str]:
    """The field of the limit that is reached, and a value to offer."""
    turns = max(goal.turn_limit, goal.usage.turns)
    return raised(goal.limit_reached or "turns", turns, goal.usage.tokens, goal.usage.cost_usd)


def merge_state(goal: GoalStatus) -> str:
    if goal.merged:
        return f"merged into {goal.merged_into}"
    if goal.merged_into:
        return f"changed since it was merged into {goal.merged_into}"
    return "not merged" if goal.head != goal.start else ""


def stats(goal: GoalStatus, now: float) -> list[Stat]:
    usage = goal.usage
    unmeasured = usage.unmeasured_turns if usage.tokens else 0
    took = durations.show((goal.closed_at or now) - goal.created_at)
    age = Stat("Took" if goal.closed_at else "Open for", took, f"from {moment(goal.created_at)}")
    return [
        Stat("Turns", f"{usage.turns:,}", f"of at most {goal.turn_limit:,}"),
        outline.cost(usage, f"{count(unmeasured, 'turn')} unmeasured" if unmeasured else ""),
        _next_round(goal.standing) if goal.standing and goal.state.open else age,
    ]


def _next_round(standing: Standing) -> Stat:
    every = f"every {durations.show(standing.every)}"
    return Stat("Next round", words.next_round(standing) or "none", every)


def about(goal: GoalStatus) -> list[Fact]:
    """The objective is here only if it is too long for the heading."""
    checks = [Fact("Check", f"`{command}`") for command in goal.checks]
    jobs = (job for job in goal.running if job.task is None)
    return stated(
        [
            Fact(
                "Objective",
                (goal.objective if goal.objective != one_line(goal.objective, 140) else ""),
            ),
            *outline.remarks(goal),
            *(Fact("Checking", job.activity) for job in jobs),
            *(checks or [Fact("Checks", "none run, because of `--no-check`", True)]),
            Fact("Rounds", words.round_command(goal.standing) if goal.standing else ""),
            Fact("Workers", f"{', then '.join(goal.agents)}, {goal.workers} at once"),
            Fact("Reviewer", ", ".join(goal.reviewers)),
            Fact("Left", words.allowance(goal.left) * goal.state.open),
            *(Fact("Note", note) for note in goal.notes[-20:]),
            Fact("Branch", merge_state(goal)),
            Fact("Pull request", goal.pull_request or ""),
        ]
    )


def planned(task: Planned) -> list[Fact]:
    return stated(
        [
            Fact("Details", task.details),
            Fact("After", ", ".join(map(words.short, task.after))),
            Fact("Scope", " ".join(task.scope)),
            Fact("Lanes", (str(task.lanes) if task.lanes > 1 else "")),
        ]
    )


def meters(budget: AgentBudget) -> list[Meter]:
    found = []
    if budget.quota and budget.left and budget.window:
        quota, left = budget.quota, budget.left
        pairs = (left.turns, quota.turns), (left.tokens, quota.tokens), (left.cost, quota.cost)
        used = max((1 - (rest or 0) / whole for rest, whole in pairs if whole), default=0)
        found.append(Meter(used, f"{left} left of {quota} in {durations.show(budget.window)}"))
    if (percent := budget.subscription_used_percent) is not None and budget.subscription_resets_at:
        resets = moment(budget.subscription_resets_at)
        found.append(Meter(percent / 100, f"{percent:g}% of its window used; resets at {resets}"))
    return found

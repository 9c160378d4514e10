"""Figures for Prometheus, in its text format. One that is unknown is left out."""

from collections import Counter
from collections.abc import Iterator

from fastapi import Request
from fastapi.responses import PlainTextResponse

from midwatch.core.states import GoalState, TaskState
from midwatch.operations.context import Context
from midwatch.operations.reading.spending import agent_budgets
from midwatch.operations.reading.status import GoalStatus, goal_status
from midwatch.web.context import context_for
from midwatch.web.typed import Routes

routes = Routes("metrics")

_Sample = tuple[str, dict[str, str], float | None]
_HELP = {
    "goals": "Goals, by state.",
    "tasks": "A goal's tasks, by state.",
    "controller_up": "Whether a controller runs for an unfinished goal.",
    "paused": "Whether an unfinished goal is paused.",
    "open_questions": "Questions that wait for an answer.",
    "running_jobs": "Turns and checks under way.",
    "last_event_timestamp_seconds": "When a goal last logged an event.",
    "landed_commits_total": "Commits that have landed.",
    "spent_turns": "Turns, less those that an agent never took.",
    "spent_tokens": "Tokens, with those of running turns.",
    "spent_usd": "The cost in US dollars, with that of running turns.",
    "agent_resting": "Whether an agent waits for its quota or usage limit.",
    "agent_subscription_used_ratio": "How much of its subscription window an agent has used.",
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


@routes.router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """For Prometheus. An archived goal is only counted."""
    lines = {
        name: [
            f"# HELP midwatch_{name} {about}\n",
            f"# TYPE midwatch_{name} {'counter' if name.endswith('_total') else 'gauge'}\n",
        ]
        for name, about in _HELP.items()
    }
    with context_for(request) as context:
        for name, labels, value in _samples(context):
            pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())
            if value is not None:
                lines[name].append(f"midwatch_{name}{{{pairs}}} {float(value)}\n")
    text = "".join(line for family in lines.values() for line in family)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


def _samples(context: Context) -> Iterator[_Sample]:
    goals = context.store.goals.all()
    for state in GoalState:
        yield "goals", {"state": state}, sum(goal.state is state for goal in goals)
    goals = [goal for goal in goals if goal.state is not GoalState.ARCHIVED]
    for goal in goals:
        yield from _of_goal(goal_status(context, goal.id, whole=True))
        at = context.store.events.last_time(goal.id)
        yield "last_event_timestamp_seconds", {"goal": goal.id}, at or None
    for budget in agent_budgets(context.store, goals):
        agent, used = {"agent": budget.agent}, budget.subscription_used_percent
        yield "agent_resting", agent, budget.rests_until is not None
        yield "agent_subscription_used_ratio", agent, None if used is None else used / 100


def _of_goal(goal: GoalStatus) -> Iterator[_Sample]:
    its, states = {"goal": goal.id}, Counter(task.state for task in goal.tasks)
    for state in TaskState:
        yield "tasks", its | {"state": state}, states[state]
    if goal.state.open:
        yield "controller_up", its, goal.controller
        yield "paused", its, goal.paused
    yield "open_questions", its, len(goal.open_questions)
    for kind in ("turn", "check"):
        yield "running_jobs", its | {"kind": kind}, sum(job.kind == kind for job in goal.running)
    yield "landed_commits_total", its, sum(len(task.commits) for task in goal.tasks)
    yield "spent_turns", its, goal.usage.turns
    yield "spent_tokens", its | {"direction": "input"}, goal.usage.input_tokens
    yield "spent_tokens", its | {"direction": "output"}, goal.usage.output_tokens
    yield "spent_usd", its, goal.usage.cost_usd

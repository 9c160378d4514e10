"""Phrases that the terminal, the report and the pages share."""

import shlex
import time

from midwatch.core import durations
from midwatch.core.budgets import Allowance, lifting
from midwatch.core.records import Topic
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count, one_line
from midwatch.core.usage import Usage
from midwatch.operations.reading.spending import Spend
from midwatch.operations.reading.status import (
    GoalStatus,
    QuestionStatus,
    Standing,
    TaskStatus,
    moment,
)


def short(id: str | None) -> str:
    """An id without its goal."""
    return (id or "").partition("/")[2]


def goal_state(goal: GoalStatus) -> str:
    return "paused" if goal.paused and goal.state.open else goal.state


def task_state(task: TaskStatus) -> str:
    at_rest = not task.state.closed and task.state is not TaskState.RUNNING
    if task.dropped:
        return "dropped"
    if task.is_experiment and task.state is TaskState.DONE:
        return "not kept" if task.not_kept else "kept"
    return "paused" if task.paused and at_rest else task.stage or task.state


def tally(goal: GoalStatus) -> str:
    if goal.has_measure:
        return _experiments(goal)
    if goal.standing and not goal.tasks:
        return "no task yet"
    if goal.state is GoalState.DRAFT or (goal.state.open and not goal.tasks):
        return f"{count(len(goal.plan), 'task')} planned"
    done = sum(task.state is TaskState.DONE for task in goal.tasks)
    dropped = sum(task.dropped for task in goal.tasks)
    cancelled = sum(task.state is TaskState.CANCELLED for task in goal.tasks) - dropped
    rest = f", {cancelled:,} cancelled" if cancelled else ""
    rest += f", {dropped:,} dropped" if dropped else ""
    rest += f", {len(flagged):,} flagged" if (flagged := goal.flagged) else ""
    rest += f", after {goal.earlier_tasks:,} earlier" if goal.earlier_tasks else ""
    return f"{done:,} of {count(len(goal.tasks), 'task')} done{rest}"


def kept(goal: GoalStatus) -> tuple[int, int]:
    """How many experiments are on the branch, and how many have ended."""
    on_branch = sum(task.is_experiment and bool(task.commits) for task in goal.tasks)
    return on_branch, goal.measure.experiments if goal.measure else 0


def _experiments(goal: GoalStatus) -> str:
    on_branch, ended = kept(goal)
    told = f"{on_branch:,} of {count(ended, 'experiment')} kept" if ended else "no experiment"
    told += " yet" if goal.state.open and not ended else ""
    told += f", {n:,} dropped" if (n := sum(task.dropped for task in goal.tasks)) else ""
    told += f", {len(goal.flagged):,} flagged" if goal.flagged else ""
    if others := [task for task in goal.tasks if not task.is_experiment]:
        done = sum(task.state is TaskState.DONE for task in others)
        told += f", {done:,} of {count(len(others), 'task')} done"
    return told


def next_round(standing: Standing) -> str:
    """Empty if there is to be none."""
    if (at := standing.next_round) is None:
        return ""
    return moment(at) if at > time.time() else "now"


def rounds(standing: Standing) -> str:
    parts = [f"every {durations.show(standing.every)}"]
    if due := next_round(standing):
        parts.append("the next is due now" if due == "now" else f"the next at {due}")
    return "; ".join(parts + ["its command fails"] * standing.failing)


def round_command(standing: Standing) -> str:
    """Empty without one."""
    what = "only when" if standing.when else "tasks from"
    command = one_line(standing.when or standing.tasks_from or "", 300)
    return command and f"{what}: {command}"


def why_it_waits(goal: GoalStatus) -> str:
    """For where it goes without saying that no controller is running."""
    return "; ".join(goal.waits_for)


def figures(usage: Usage | Spend) -> str:
    """What is unknown is said to be unknown."""
    taken, given, cost = usage.input_tokens, usage.output_tokens, usage.cost_usd
    if taken is None and given is None:
        return "tokens and cost unknown" if cost is None else f"tokens unknown, {dollars(cost)}"
    price = "cost unknown" if cost is None else dollars(cost)
    price += (
        " (estimated)"
        if (usage.estimated if isinstance(usage, Usage) else usage.cost_estimated)
        else ""
    )
    return f"{tokens(taken)} tokens in, {tokens(given)} out, {price}"


def spend(usage: Spend, limit: int | None = None) -> str:
    turns = f"{usage.turns:,} of {count(limit, 'turn')}" if limit else count(usage.turns, "turn")
    if not usage.turns:
        return turns
    known = Usage(usage.input_tokens, usage.output_tokens, usage.cost_usd).known
    if known and usage.unmeasured_turns:
        turns += f" ({usage.unmeasured_turns:,} unmeasured)"
    return f"{turns}, {figures(usage)}"


def allowance(left: Allowance) -> str:
    return f"{left}, until {moment(left.until)}" if left.until else str(left)


def tokens(number: int | None) -> str:
    if number is None:
        return "unknown"
    if number < 10_000:
        return f"{number:,}"
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{number / 1e6:.1f}M"


def dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def answer(question: QuestionStatus) -> str:
    how = " (the recommendation: nobody answered in time)" if question.timed_out else ""
    return f"{question.answer}{how}"


def answer_command(question: QuestionStatus) -> str:
    if question.topic is Topic.APPROVAL:  # neither answer is the likely one
        return f"midwatch show {question.id}, then approve or reject"
    likely = question.recommend or next(iter(question.choices), "")
    fits = likely and likely == one_line(likely, 60)
    return f"midwatch answer {question.id} " + (shlex.quote(likely) if fits else '"YOUR ANSWER"')


def urgency(task: TaskStatus) -> int:
    """What to keep when not every task fits: those that have begun, then those to come."""
    if task.state.closed:
        return 3 if task.state is TaskState.DONE else 2
    return 0 if task.turns or task.paused else 1


def go_on_command(goal: GoalStatus) -> str:
    """It raises the limit that is reached, if one is."""
    turns = max(goal.turn_limit, goal.usage.turns)
    more = lifting(goal.limit_reached, turns, goal.usage.tokens, goal.usage.cost_usd)
    return f"midwatch run --goal {goal.id} {more}".rstrip()


def when(at: float) -> str:
    """Local time with its date, for text that is read on another day."""
    return time.strftime("%b %d %H:%M", time.localtime(at))


def quoted(said: str) -> str:
    """An agent's words. Each further line is marked, so that none can pass for Midwatch's own."""
    return "\n> ".join(said.splitlines())

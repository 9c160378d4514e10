"""The text of a goal's pull request."""

import re

from msgspec.structs import replace

from midwatch.core.records import Goal
from midwatch.core.states import GoalState, TaskState
from midwatch.operations.context import Context

_ISSUE = re.compile(r"github: ([\w.-]+/[\w.-]+)?(#\d+)")
_MOST_ISSUES = 100


def pull_request_body(context: Context, goal: Goal, limit: int) -> str:
    """The report. One that Midwatch tends also closes the issues that its tasks came from."""
    from midwatch.operations.reading.report import report
    from midwatch.views.markdown import report_markdown

    tasks = context.store.tasks.listed(goal.id) if goal.has_pulls else []
    issues = (_ISSUE.fullmatch(t.source or "") for t in tasks if t.state is TaskState.DONE)
    closes = [f"Closes {found[1] or ''}{found[2]}\n" for found in issues if found]
    opening = "".join([*closes[:_MOST_ISSUES], "\n"]) if closes else ""
    told = report(context, goal)
    is_idle = goal.idle_at == goal.head and not any(task.state.open for task in tasks)
    if goal.has_pulls and is_idle:  # it waits only for the reader
        told = replace(told, goal=replace(told.goal, state=GoalState.DONE))
    return opening + report_markdown(told, limit - len(opening))

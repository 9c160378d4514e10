"""What a goal's pull request has to say."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from midwatch.core.records import Goal
from midwatch.core.states import GoalState, TaskState
from midwatch.operations.context import Context
from midwatch.operations.reading.report import Report, report

_ISSUE = re.compile(r"github: ([\w.-]+/[\w.-]+)?(#\d+)")


class Contents(NamedTuple):
    report: Report
    closes: list[str]  # issues, as #7 or owner/name#7


def contents(context: Context, goal: Goal) -> Contents:
    """One that Midwatch tends also closes the issues that its tasks came from."""
    told = report(context, goal)
    if not goal.has_pulls:
        return Contents(told, [])
    tasks = context.store.tasks.listed(goal.id)
    if goal.idle_at == goal.head and not any(task.state.open for task in tasks):
        told = replace(told, goal=replace(told.goal, state=GoalState.DONE))  # but for its reader
    issues = (_ISSUE.fullmatch(t.source or "") for t in tasks if t.state is TaskState.DONE)
    return Contents(told, [(found[1] or "") + found[2] for found in issues if found])

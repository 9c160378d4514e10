"""The verdict on a commit."""

from midwatch.control.checking import Request, Revision, check
from midwatch.control.context import Context
from midwatch.core.records import Task
from midwatch.core.verdicts import Ruling, Status, Verdict, summary, transcript


async def judge(context: Context, revision: Revision, task: Task | None) -> Verdict:
    ids = []
    for commands in filter(None, (context.goal.settings.checks, task.checks if task else [])):
        id, run = await check(context, Request(revision, commands, task.id if task else None))
        ids.append(id)
        if run.status is not Status.PASSED:
            return Verdict(Ruling(run.status), summary(run.faults), transcript(run.faults), ids)
    if not ids:
        return Verdict(Ruling.UNCHECKED, "not checked, because of --no-check")
    return Verdict(Ruling.PASSED, "the checks pass", checks=ids)

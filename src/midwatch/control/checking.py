"""Getting a commit checked. A result is stored, so asking again for the same one is free."""

import hashlib
from typing import NamedTuple

import msgspec

from midwatch.control.context import Context
from midwatch.control.routines import next_tick
from midwatch.core.jobs import CheckJob
from midwatch.core.records import Check
from midwatch.core.text import some
from midwatch.core.verdicts import CheckRun, Status
from midwatch.store import jobs
from midwatch.system.crash import Step

_WORKTREE = "check-1"


class Revision(NamedTuple):
    commit: str
    tree: str


class Request(NamedTuple):
    revision: Revision
    commands: list[str]
    task: str | None  # on whose behalf
    purpose: str = "checking"


class Answer(NamedTuple):
    id: str
    run: CheckRun


async def check(context: Context, request: Request) -> Answer:
    """A run that is inconclusive is tried once more."""
    answer = await _run(context, request, "first")
    if answer.run.status is Status.INCONCLUSIVE:
        answer = await _run(context, request._replace(purpose="checking again"), "second")
    return answer


async def _run(context: Context, request: Request, attempt: str) -> Answer:
    store, goal = context.store, context.goal
    same = [request.revision.tree, request.commands, goal.settings.preparation, goal.generation]
    fingerprint = hashlib.sha256(msgspec.json.encode([*same, attempt])).hexdigest()
    while True:
        found = store.checks.first("goal = ? AND fingerprint = ?", goal.id, fingerprint)
        if found and found.run:
            return Answer(found.id, found.run)
        if not found and not store.jobs.count("goal = ? AND worktree = ?", goal.id, _WORKTREE):
            _store_check(context, request, fingerprint)
        await next_tick()


def _store_check(context: Context, request: Request, fingerprint: str) -> None:
    store, goal, (commit, tree) = context.store, context.goal, request.revision
    with store.transaction(Step.STORE_CHECK):
        job = CheckJob(
            key=jobs.new_key(goal.id, "check"),
            **jobs.site(goal, _WORKTREE, jobs.free_port(store)),
            commit=commit,
            commands=request.commands,
            time_limit=goal.settings.limits.check_time,
        )
        jobs.add(store, job, request.task)
        store.checks.insert(
            Check(id=job.key, goal=goal.id, fingerprint=fingerprint, commit=commit, tree=tree)
        )
        text = f"{request.purpose} {commit[:8]}: {some(request.commands)}"
        store.log(request.task or goal.id, "checking", text)

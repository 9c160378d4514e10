"""Getting a commit checked. A result is stored, so asking again for the same one is free."""

import hashlib
from typing import NamedTuple

import msgspec

from midwatch.checks.comparison import steadied
from midwatch.control.context import Context
from midwatch.control.routines import next_tick
from midwatch.core.jobs import CheckJob, Hooks
from midwatch.core.records import Check
from midwatch.core.text import some
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.store import jobs
from midwatch.system.crash import Step


class Revision(NamedTuple):
    commit: str
    tree: str


class Request(NamedTuple):
    revision: Revision
    commands: list[str]
    task: str | None  # on whose behalf
    purpose: str = "checking"
    only: tuple[str, ...] = ()  # the names of the tests to run, if not all
    hooks: Hooks | None = None
    input: str = ""


class Answer(NamedTuple):
    ids: list[str]
    runs: list[CommandRun]
    flaky: list[str]


async def revision(context: Context, commit: str) -> Revision:
    return Revision(commit, await context.routines.call(context.repository.tree, commit))


async def check(context: Context, request: Request, *, confirm: bool = False) -> Answer:
    """A run that is inconclusive is tried once more. With `confirm`, so is one that failed."""
    if not request.commands:
        return Answer([], [], [])
    id, run = await conclusive_run(context, request)
    if run.status is not Status.FAILED or not (confirm or _stored(context, request, "confirm")):
        return Answer([id], run.commands, [])
    again = request._replace(purpose="running the failures again on")
    second_id, second = await _run(context, again, "confirm")
    if second.status is Status.INCONCLUSIVE:
        return Answer([id], run.commands, [])
    merged = [steadied(*pair) for pair in zip(run.commands, second.commands, strict=True)]
    return Answer(
        [id, second_id], [r for r, _ in merged], [t for _, flaky in merged for t in flaky]
    )


async def conclusive_run(context: Context, request: Request) -> tuple[str, CheckRun]:
    id, run = await _run(context, request, "first")
    if run.status is Status.INCONCLUSIVE:
        return await _run(context, request._replace(purpose="checking again"), "second")
    return id, run


async def _run(context: Context, request: Request, attempt: str) -> tuple[str, CheckRun]:
    store, goal = context.store, context.goal_id
    fingerprint = _fingerprint(context, request, attempt)
    while True:
        found = store.checks.first("goal = ? AND fingerprint = ?", goal, fingerprint)
        if found and found.run:
            return found.id, found.run
        if not found and (worktree := _free_worktree(context)):
            _store_check(context, request, fingerprint, worktree)
        await next_tick()


def _free_worktree(context: Context) -> str | None:
    """There are as many as checks may run at once."""
    goal = context.goal
    busy = {name for (name,) in context.store.jobs.select("worktree", "goal = ?", goal.id)}
    names = (f"check-{number + 1}" for number in range(goal.settings.limits.checks))
    return next((name for name in names if name not in busy), None)


def _stored(context: Context, request: Request, attempt: str) -> bool:
    same = context.goal_id, _fingerprint(context, request, attempt)
    return context.store.checks.count("goal = ? AND fingerprint = ?", *same) > 0


def _fingerprint(context: Context, request: Request, attempt: str) -> str:
    goal = context.goal
    how = [goal.settings.preparation, goal.settings.junit, goal.settings.limits.check_time]
    what = [
        request.revision.tree,
        request.commands,
        request.only,
        request.hooks,
        request.input,
        goal.generation,
        attempt,
    ]
    return hashlib.sha256(msgspec.json.encode([what, how])).hexdigest()


def _store_check(context: Context, request: Request, fingerprint: str, worktree: str) -> None:
    store, goal, (commit, tree) = context.store, context.goal, request.revision
    with store.transaction(Step.STORE_CHECK):
        job = CheckJob(
            key=jobs.new_key(goal.id, "check"),
            **jobs.site(goal, worktree, jobs.free_port(store)),
            fleet=None if request.hooks else goal.settings.fleet,  # hooks are in the checkout
            commit=commit,
            commands=request.commands,
            time_limit=goal.settings.limits.check_time,
            junit=goal.settings.junit,
            only=list(request.only),
            hooks=request.hooks,
            input=request.input,
        )
        jobs.add(store, job, request.task)
        store.checks.insert(
            Check(id=job.key, goal=goal.id, fingerprint=fingerprint, commit=commit, tree=tree)
        )
        text = f"{request.purpose} {commit[:8]}: {some(request.commands)}"
        store.log(request.task or goal.id, "checking", text)

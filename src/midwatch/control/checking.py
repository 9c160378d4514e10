"""Getting a commit checked. A result is stored, so asking again for the same one is free."""

import hashlib
from typing import NamedTuple

import msgspec

from midwatch.control.controller import Controller
from midwatch.control.routines import next_tick
from midwatch.core.comparison import steadied
from midwatch.core.jobs import CheckJob, Hooks
from midwatch.core.records import Check
from midwatch.core.text import some
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.lifecycle import jobs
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


async def revision(controller: Controller, commit: str) -> Revision:
    return Revision(commit, await controller.routines.call(controller.repository.tree, commit))


async def check(controller: Controller, request: Request, *, confirm: bool = False) -> Answer:
    """A run that is inconclusive is tried once more. With `confirm`, so is one that failed."""
    if not request.commands:
        return Answer([], [], [])
    id, run = await conclusive_run(controller, request)
    if run.status is not Status.FAILED or not (confirm or _stored(controller, request, "confirm")):
        return Answer([id], run.commands, [])
    again = request._replace(purpose="running the failures again on")
    second_id, second = await _run(controller, again, "confirm")
    if second.status is Status.INCONCLUSIVE:
        return Answer([id], run.commands, [])
    merged = [steadied(*pair) for pair in zip(run.commands, second.commands, strict=True)]
    return Answer(
        [id, second_id], [r for r, _ in merged], [t for _, flaky in merged for t in flaky]
    )


async def conclusive_run(controller: Controller, request: Request) -> tuple[str, CheckRun]:
    id, run = await _run(controller, request, "first")
    if run.status is Status.INCONCLUSIVE:
        return await _run(controller, request._replace(purpose="checking again"), "second")
    return id, run


async def _run(controller: Controller, request: Request, attempt: str) -> tuple[str, CheckRun]:
    store, goal = controller.store, controller.goal_id
    fingerprint = _fingerprint(controller, request, attempt)
    while True:
        found = store.checks.by_fingerprint(goal, fingerprint)
        if found and found.run:
            return found.id, found.run
        if not found and (worktree := _free_worktree(controller)):
            _store_check(controller, request, fingerprint, worktree)
        await next_tick()


def _free_worktree(controller: Controller) -> str | None:
    """There are as many as checks may run at once."""
    goal = controller.goal
    busy = controller.store.jobs.worktrees(goal.id)
    names = (f"check-{number + 1}" for number in range(goal.settings.limits.checks))
    return next((name for name in names if name not in busy), None)


def _stored(controller: Controller, request: Request, attempt: str) -> bool:
    same = controller.goal_id, _fingerprint(controller, request, attempt)
    return controller.store.checks.by_fingerprint(*same) is not None


def _fingerprint(controller: Controller, request: Request, attempt: str) -> str:
    goal = controller.goal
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


def _store_check(controller: Controller, request: Request, fingerprint: str, worktree: str) -> None:
    store, goal, (commit, tree) = controller.store, controller.goal, request.revision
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

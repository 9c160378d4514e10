"""Getting a commit checked. A conclusive result is stored, so asking for it again is free."""

import hashlib
import math
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from midwatch.control.controller import Controller
from midwatch.control.routines import next_tick
from midwatch.core.check_requests import TRIES, Answer, Measuring, Request, Revision
from midwatch.core.comparison import steadied
from midwatch.core.jobs import CheckJob
from midwatch.core.records import Check
from midwatch.core.text import some
from midwatch.core.verdicts import CheckRun, Status
from midwatch.lifecycle import jobs
from midwatch.store.store import Store
from midwatch.system.crash import Step
from midwatch.wording.measures import label

# The names of a request's tries, which are part of their stored fingerprints.
_ATTEMPTS = ["first", "second", *(f"try {number + 1}" for number in range(2, TRIES))]
_CONFIRMATIONS = ["confirm", *(f"confirm {number + 1}" for number in range(1, TRIES))]


async def revision(controller: Controller, commit: str) -> Revision:
    return Revision(commit, await controller.routines.call(controller.repository.tree, commit))


async def pin(controller: Controller, commit: str) -> None:
    """Before the store names a commit that no ref leads to, since `git gc` would prune it."""
    intent = controller.home.goal(controller.goal_id) / "pin.intent"
    await controller.routines.call(controller.repository.pin, controller.goal_id, commit, intent)


async def check(controller: Controller, request: Request, *, confirm: bool = False) -> Answer:
    """With `confirm`, a run that failed is repeated, to tell flaky tests from broken ones."""
    if not request.commands:
        return Answer([], [], [])
    attempts = _ATTEMPTS[:1] if request.time_limit else _ATTEMPTS
    id, run = await conclusive_run(controller, request, attempts)
    if run.status is not Status.FAILED or not (
        confirm or _stored(controller, request, _CONFIRMATIONS[0])
    ):
        return Answer([id], run.commands, [], run.node or "")
    again = request._replace(purpose="running the failures again on")
    second_id, second = await conclusive_run(controller, again, _CONFIRMATIONS)
    if second.status is Status.INCONCLUSIVE:
        return Answer([id], run.commands, [])
    merged = [steadied(*pair) for pair in zip(run.commands, second.commands, strict=True)]
    return Answer(
        [id, second_id], [r for r, _ in merged], [t for _, flaky in merged for t in flaky]
    )


async def conclusive_run(
    controller: Controller, request: Request, attempts: Sequence[str] = _ATTEMPTS
) -> tuple[str, CheckRun]:
    """The first conclusive try, or else the last. Then the next to ask begins afresh."""
    store, ids = controller.store, []
    for attempt in attempts:
        id, run = await _run(controller, request, attempt)
        if run.status is not Status.INCONCLUSIVE:
            return id, run
        ids.append(id)
        request = request._replace(purpose="checking again")
    forget(store, ids)
    return id, run


def forget(store: Store, ids: Sequence[str]) -> None:
    """They stay for the receipts, under a fingerprint that nothing has."""
    with store.transaction(Step.STORE_CHECK):
        for id in ids:
            store.checks.update(store.checks.get(id), fingerprint=id)


async def _run(controller: Controller, request: Request, attempt: str) -> tuple[str, CheckRun]:
    store, goal = controller.store, controller.goal_id
    fingerprint = _fingerprint(controller, request, attempt)
    if not store.checks.by_fingerprint(goal, fingerprint):
        await pin(controller, request.revision.commit)
    while True:
        found = store.checks.by_fingerprint(goal, fingerprint)
        if found and found.run:
            return found.id, found.run
        if not found and (worktree := _free_worktree(controller, request.measuring)):
            _store_check(controller, request, fingerprint, worktree)
        await next_tick()


def _free_worktree(controller: Controller, measuring: Measuring | None) -> str | None:
    """There are as many as checks may run at once, and a measure has its own."""
    goal = controller.goal
    live = [each.job for each in controller.store.jobs.of(goal.id)]
    checks = [job for job in live if isinstance(job, CheckJob)]
    if any(job.alone or (measuring and measuring.alone) for job in checks):
        return None
    busy = {job.worktree for job in checks}
    if measuring:
        is_full = len(checks) >= goal.settings.limits.checks
        return None if is_full or measuring.worktree in busy else measuring.worktree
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
        attempt + request.fresh_for,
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
            time_limit=min(goal.settings.limits.check_time, request.time_limit or math.inf),
            junit=goal.settings.junit,
            only=list(request.only),
            hooks=request.hooks,
            input=request.input,
        )
        what = some(request.commands)
        if measuring := request.measuring:
            job = replace(job, measures=True, alone=measuring.alone, node=measuring.node)
            what = label(measuring.announced) if measuring.announced else ""
        jobs.add(store, job, request.task)
        store.checks.insert(
            Check(id=job.key, goal=goal.id, fingerprint=fingerprint, commit=commit, tree=tree)
        )
        if what:
            store.log(
                request.task or goal.id, "checking", f"{request.purpose} {commit[:8]}: {what}"
            )

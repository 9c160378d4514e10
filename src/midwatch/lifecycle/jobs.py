"""The jobs that are under way. Call these inside a transaction."""

import os
from itertools import count
from typing import TypedDict

from midwatch.core.jobs import Job, Stop, TurnJob
from midwatch.core.records import Goal, LiveJob
from midwatch.core.settings import Preparation
from midwatch.store.store import Store

_FIRST_PORT = 21_000


class Site(TypedDict):
    """The fields that turns and checks have in common."""

    goal: str
    git_dir: str
    checkout: str
    worktree: str
    port: int
    preparation: Preparation
    setup_time: float
    grace: float
    public: list[str]
    withheld: list[str]
    memory: int | None


def site(goal: Goal, worktree: str, port: int) -> Site:
    return Site(
        goal=goal.id,
        git_dir=goal.git_dir,
        checkout=goal.checkout,
        worktree=worktree,
        port=port,
        preparation=goal.settings.preparation,
        setup_time=goal.settings.limits.check_time,
        grace=goal.settings.limits.grace,
        public=goal.settings.public,
        withheld=goal.settings.withheld,
        memory=goal.settings.limits.memory,
    )


def new_key(goal: str, name: str) -> str:
    """Unique even against the files of a store that was thrown away."""
    return f"{goal}/{name}-{os.urandom(5).hex()}"


def free_port(store: Store) -> int:
    taken = store.jobs.ports()
    return next(port for port in count(_FIRST_PORT, 10) if port not in taken)


def add(store: Store, job: Job, task: str | None) -> None:
    store.jobs.insert(
        LiveJob(
            id=job.key,
            goal=job.goal,
            task=task,
            worktree=job.worktree,
            port=job.port,
            job=job,
            created_at=store.now(),
        )
    )


def request_stop(store: Store, goal: str, reason: Stop, task: str | None = None) -> None:
    for job in store.jobs.of(goal):
        attached = isinstance(job.job, TurnJob) and job.job.launch.attached
        if attached and reason is Stop.SHUTDOWN:
            continue  # the controller's end is no reason to close the operator's terminal
        if job.stop is None and task in (None, job.task):
            store.jobs.update(job, stop=reason)

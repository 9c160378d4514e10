"""Storing a turn whole, before any process starts. Call it inside a transaction."""

import uuid
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from midwatch.agents import DRIVERS
from midwatch.core.ids import reviewed_by
from midwatch.core.jobs import Fence, Launch, TurnJob
from midwatch.core.records import Delivery, Session, Task, Turn
from midwatch.core.results import Role
from midwatch.core.settings import Agent
from midwatch.core.states import TaskState
from midwatch.lifecycle import inbox, jobs
from midwatch.lifecycle.turn_reason import turn_reason
from midwatch.store.store import Store

_WORKTREES = {Role.WORKER: "work", Role.LEADER: "lead", Role.REVIEWER: "review"}


def store_turn(
    store: Store,
    task: Task,
    launch: Launch,
    brief: str,
    *,
    key: str | None = None,
    lane: int = 0,
    reviews: Sequence[str] = (),
) -> TurnJob:
    goal, task = store.goals.get(task.goal), store.tasks.get(task.id)
    fleet = None if launch.attached else goal.settings.fleet
    session = _session(store, task, launch.agent, lane, remote=fleet is not None)
    if launch.attached:
        session = store.sessions.update(session, attached=True, epoch=session.epoch + 1)
    launch = replace(launch, resume=session.handle, session_cost=session.cost, node=session.node)
    launch, number = replace(launch, occasion=turn_reason(store, task)), task.turns + 1
    fence = Fence(f"{task.id}/{number}", session.id, session.epoch, str(uuid.uuid4()))
    job = TurnJob(
        key=key or jobs.new_key(goal.id, "-".join(fence.turn.split("/")[1:])),
        **jobs.site(goal, session.worktree, jobs.free_port(store)),
        fleet=fleet,
        fence=fence,
        role=task.role,
        task=reviewed_by(task.id),
        title=task.title,
        launch=launch,
        brief=brief,
        diffs=[
            (c.onto, c.commit) for c in map(store.candidates.get, reviews) if c.onto and c.commit
        ],
    )
    turn = Turn(
        id=fence.turn,
        goal=goal.id,
        task=task.id,
        number=number,
        role=task.role,
        lane=lane,
        reviews=list(reviews),
        job=job.key,
        fence=fence,
        launch=launch,
        brief=brief,
        created_at=store.now(),
    )
    store.turns.insert(turn)
    store.deliveries.insert(Delivery(id=fence.delivery, turn=turn.id, session=session.id))
    jobs.add(store, job, task.id)
    store.tasks.update(
        task, state=TaskState.RUNNING, turns=number, session=session.id, wake_at=None
    )
    if launch.attached:  # messages wait, and the operator's time is not Midwatch's to limit
        store.log(turn.id, "turn", "the operator takes over")
        return job
    inbox.claim(store, turn)
    store.goals.update(goal, turns=goal.turns + 1)
    store.log(turn.id, "turn", f"{launch.agent.name} {_doing(task, lane)}")
    return job


def _doing(task: Task, lane: int) -> str:
    if task.role is not Role.WORKER:
        return "leads" if task.role is Role.LEADER else f"reviews: {task.title}"
    verb = f"starts, in lane {lane}, on" if lane else "goes on with" if task.turns else "starts on"
    return f"{verb}: {task.title}"


def _session(store: Store, task: Task, agent: Agent, lane: int, *, remote: bool) -> Session:
    last = None if lane else store.sessions.find(task.session)
    worktree = _free_worktree(store, task, last)
    fits = last and (last.agent, last.kind, last.worktree) == (agent.name, agent.kind, worktree)
    if last and fits and last.handle and DRIVERS[agent.kind].resumes and remote == bool(last.node):
        return last
    id = str(uuid.uuid4())
    new = Session(id=id, task=task.id, agent=agent.name, kind=agent.kind, worktree=worktree)
    return store.sessions.insert(new)


def _free_worktree(store: Store, task: Task, last: Session | None) -> str:
    """Its own if it can be, since a session is resumed nowhere else; then one that nobody owns."""
    busy = store.jobs.worktrees(task.goal)
    if last and last.worktree not in busy:
        return last.worktree
    owned = store.sessions.resumable_worktrees(task.goal)
    pool = range(1, 2 * store.goals.get(task.goal).settings.workers)
    name = f"{_WORKTREES[task.role]}-{{}}".format
    unowned = (name(n) for n in pool if name(n) not in busy | owned)
    return next(unowned, None) or next(name(n) for n in count(1) if name(n) not in busy)

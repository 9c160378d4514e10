"""Giving the next task a turn. The turn is stored whole before any process starts."""

import shutil
import uuid
from functools import partial

from msgspec.structs import replace

from midwatch.agents import DRIVERS
from midwatch.briefs.worker import LISTED, Situation, worker_brief
from midwatch.control.branch import follow_branch
from midwatch.control.context import Context
from midwatch.core.jobs import Fence, Launch, TurnJob
from midwatch.core.records import Delivery, Goal, Session, Task, Topic, Turn
from midwatch.core.results import Role
from midwatch.core.settings import Agent
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import first_line
from midwatch.errors import Obstacle
from midwatch.store import inbox, jobs, questions
from midwatch.store.store import Store
from midwatch.system.crash import Step

_WORKTREE = "work-1"
_READY = "goal = ? AND state = 'ready' AND NOT paused ORDER BY turns = 0, number"


def dispatch(context: Context) -> None:
    if _admitted(context):
        context.routines.want("dispatch", partial(_begin_turn, context))


def next_task(context: Context) -> Task | None:
    return context.store.tasks.first(_READY, context.goal_id)


def rested_agent(store: Store, goal: Goal) -> Agent | None:
    """The first of the worker's agents that is not waiting for a usage limit to reset."""
    resting = {rest.id for rest in store.rests.where("until > ?", store.now())}
    return next((agent for agent in goal.settings.worker if agent.name not in resting), None)


def is_at_work(store: Store, goal: str) -> bool:
    return bool(
        store.turns.count("goal = ? AND phase != 'settled'", goal)
        or store.candidates.count("goal = ? AND closed_at IS NULL", goal)
    )


def _admitted(context: Context) -> tuple[Task, Agent] | None:
    store, goal = context.store, context.goal
    if (
        context.winding_down
        or (context.once and context.had_turn)
        or goal.state is not GoalState.ACTIVE
        or goal.paused
        or goal.turns >= goal.turn_limit
        or is_at_work(store, goal.id)
        or questions.open_for(store, goal.id, Topic.AGENT)
    ):
        return None
    task, agent = next_task(context), rested_agent(store, goal)
    return (task, agent) if task and agent else None


async def _begin_turn(context: Context) -> None:
    _need_disk(context)
    head = (await follow_branch(context)).commit
    if (admitted := _admitted(context)) is None:
        return
    task, agent = admitted
    work, conflicts = task.work.commit if task.work else None, list[str]()
    call, repository = context.routines.call, context.repository
    if task.work and task.work.base != head:
        tree, conflicts = await call(repository.merge, task.work, head)
        work = await call(repository.snapshot, tree, head, f"Work of {task.id}, brought up to date")
    with context.store.transaction(Step.STORE_TURN):
        if _admitted(context) == admitted and context.goal.head == head:
            launch = Launch(agent, head, work, None, context.goal.settings.limits.turn_time)
            _store_turn(context, task, launch, conflicts)
            context.had_turn = True


def _need_disk(context: Context) -> None:
    goal = context.goal
    for place in (context.home.path, goal.git_dir):
        if shutil.disk_usage(place).free < (wanted := goal.settings.limits.min_free_mb) * 10**6:
            raise Obstacle(
                f"No turn starts while the disk of {place} has under {wanted:,} MB free. Free "
                "some space (`midwatch gc` may help), or lower `limits.min_free_mb`.",
                retry_after=10,
            )


def _store_turn(context: Context, task: Task, launch: Launch, conflicts: list[str]) -> None:
    store, goal = context.store, context.goal
    session = _session(store, task, launch.agent)
    launch = replace(launch, resume=session.handle)
    number, port = task.turns + 1, jobs.free_port(store)
    fence = Fence(f"{task.id}/{number}", session.id, session.epoch, str(uuid.uuid4()))
    brief = context.masker.text(
        worker_brief(_situation(store, goal, task, launch, port, conflicts))
    )
    job = TurnJob(
        key=jobs.new_key(goal.id, f"t{task.number}-{number}"),
        **jobs.site(goal, _WORKTREE, port),
        fence=fence,
        role=Role.WORKER,
        task=task.id,
        title=task.title,
        launch=launch,
        brief=brief,
    )
    turn = Turn(
        id=fence.turn,
        goal=goal.id,
        task=task.id,
        number=number,
        role=job.role,
        job=job.key,
        fence=fence,
        launch=launch,
        brief=brief,
        created_at=store.now(),
    )
    store.turns.insert(turn)
    store.deliveries.insert(Delivery(id=fence.delivery, turn=turn.id, session=session.id))
    jobs.add(store, job, task.id)
    inbox.claim(store, task.id, turn.id)
    store.tasks.update(task, state=TaskState.RUNNING, turns=number, session=session.id)
    store.goals.update(goal, turns=goal.turns + 1)
    verb = "starts on" if number == 1 else "goes on with"
    store.log(turn.id, "turn", f"{launch.agent.name} {verb}: {task.title}")


def _session(store: Store, task: Task, agent: Agent) -> Session:
    new = Session(
        id=str(uuid.uuid4()), task=task.id, agent=agent.name, kind=agent.kind, worktree=_WORKTREE
    )
    last = store.sessions.find(task.session)
    fits = last and (last.agent, last.kind, last.worktree) == (new.agent, new.kind, new.worktree)
    if last and fits and last.handle and DRIVERS[agent.kind].resumes:
        return last
    return store.sessions.insert(new)


def _situation(
    store: Store, goal: Goal, task: Task, launch: Launch, port: int, conflicts: list[str]
) -> Situation:
    newest = f"goal = ? AND state = 'landed' ORDER BY closed_at DESC LIMIT {LISTED}"
    landed = [first_line(c.message) for c in reversed(store.candidates.where(newest, goal.id))]
    others = store.tasks.where(f"{_READY} LIMIT {LISTED}", goal.id)
    to_come = [other.title for other in others if other.id != task.id]
    messages = inbox.messages(store, task.id)
    return Situation(goal, task, launch, port, landed, to_come, messages, conflicts)

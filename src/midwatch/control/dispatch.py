"""Giving the next task a turn."""

import shutil
from functools import partial

from msgspec.structs import replace

from midwatch.control import admission
from midwatch.control.branch import follow_branch
from midwatch.control.briefing import FromGit, brief, read_git
from midwatch.control.checking import pin
from midwatch.control.controller import Controller
from midwatch.core.budgets import Allowance
from midwatch.core.ids import reviewed_by
from midwatch.core.jobs import Launch
from midwatch.core.records import Candidate, Goal, Task
from midwatch.core.results import Role
from midwatch.core.settings import Agent
from midwatch.core.text import plain
from midwatch.errors import Obstacle
from midwatch.lifecycle.turns import store_turn
from midwatch.store import spending
from midwatch.store.store import Store
from midwatch.system.crash import Step


def dispatch(controller: Controller) -> None:
    if _admitted(controller):
        controller.routines.want("dispatch", partial(_begin_turns, controller))


def _admitted(controller: Controller) -> tuple[Task, list[Agent]] | None:
    is_spent = controller.once and controller.had_turn
    if controller.winding_down or controller.awaits_list or is_spent:
        return None
    return admission.admitted(controller.store, controller.goal)


async def _begin_turns(controller: Controller) -> None:
    _need_disk(controller)
    if controller.moved_in_tick < controller.ticks - 1:  # or else it has only just been looked at
        await follow_branch(controller)
    call, repository = controller.routines.call, controller.repository
    while admitted := _admitted(controller):
        task, agents = admitted
        goal = controller.goal
        work, conflicts = task.work.commit if task.work else None, list[str]()
        if task.work and task.work.base != goal.head:
            tree, conflicts = await call(repository.merge, task.work, goal.head)
            work = await call(repository.snapshot, tree, goal.head, f"Work of {task.id}, merged")
            await pin(controller, work)
            if conflicts:
                rivals = await call(repository.rivals, task.work, goal.head)
                conflicts += [f"The branch's side comes from the commit {each}" for each in rivals]
        reviewed = _reviewed(controller.store, task)
        from_git = await call(read_git, repository, goal.head, agents, reviewed, conflicts)
        limits = goal.settings.limits
        launch = Launch(agents[0], goal.head, work, None, limits.turn_time)
        launch = replace(launch, startup=limits.startup, silence=limits.silence)
        if task.role is Role.WORKER:
            launch = replace(launch, base_tree=await call(repository.tree, goal.head))
        with controller.store.transaction(Step.STORE_TURN):
            if (_admitted(controller), _reviewed(controller.store, task)) == (admitted, reviewed):
                _store(controller, task, launch, agents, from_git)
                controller.had_turn = True


def _reviewed(store: Store, task: Task) -> list[Candidate]:
    is_review = task.role is Role.REVIEWER
    return store.candidates.waiting_of_task(reviewed_by(task.id)) if is_review else []


def _store(
    controller: Controller, task: Task, launch: Launch, agents: list[Agent], from_git: FromGit
) -> None:
    store, goal, reviews = controller.store, controller.goal, list[str]()
    if task.role is Role.REVIEWER:
        frozen = _reviewed(store, task)
        launch = replace(launch, base=frozen[0].onto, work=frozen[0].commit)
        reviews = [candidate.id for candidate in frozen]
    is_first = task.role is Role.WORKER and not (task.turns or task.work)
    wanted = (task.lanes or goal.settings.lanes) if is_first else 1
    launches = [
        replace(launch, agent=a, allowance=left)
        for a, left in _allowances(store, goal, agents, wanted)
    ]
    lanes = len(launches)
    briefs = [plain(brief(store, task, each, from_git)) for each in launches]
    for lane, (each, text) in enumerate(zip(launches, briefs, strict=True), 1):
        store_turn(store, task, each, text, lane=lane if lanes > 1 else 0, reviews=reviews)


def _allowances(
    store: Store, goal: Goal, agents: list[Agent], wanted: int
) -> list[tuple[Agent, Allowance]]:
    """Up to this many turns, with the agents taking turns for as long as their quotas last."""
    goal_left = spending.goal_left(store, goal)
    left = [(a, goal_left.within(spending.standing(store, a).left)) for a in agents]
    turns = [(a, each) for taken in range(wanted) for a, each in left if taken < (each.turns or 0)]
    return turns[: min(wanted, goal_left.turns or 0)]


def _need_disk(controller: Controller) -> None:
    goal = controller.goal
    for place in (controller.home.path, goal.git_dir):
        if shutil.disk_usage(place).free < (wanted := goal.settings.limits.min_free_mb) * 10**6:
            raise Obstacle(
                f"No turn starts while the disk of {place} has under {wanted:,} MB free. Free "
                "some space (`midwatch gc` may help), or lower `limits.min_free_mb`.",
                retry_after=10,
            )

"""Taking a session over at a terminal.

The operator's time is a turn like any other, and this process is its keeper. So if the terminal
dies, the controller finds a job without a keeper, and recovers it in the ordinary way.
"""

import os
import shlex
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Place
from midwatch.config import file as configuration
from midwatch.core.jobs import Launch, Stop, TurnJob
from midwatch.core.observations import Exited, Failed
from midwatch.core.records import Goal, Task
from midwatch.core.results import Role
from midwatch.core.states import TaskState
from midwatch.errors import InputError
from midwatch.keeper import journal
from midwatch.keeper.confinement import fault_for
from midwatch.keeper.keep import keep
from midwatch.keeper.order import JobFolder, Order
from midwatch.lifecycle import jobs, questions
from midwatch.lifecycle.turns import store_turn
from midwatch.operations.context import Context
from midwatch.operations.starting.drive import catch_up
from midwatch.operations.steering.commands import Change, changed, goal_or_task
from midwatch.system.crash import Step
from midwatch.system.locks import locked, try_lock

_RESERVATION = 3  # seconds; renewed while waiting, so that it lapses if this process dies


def attach(
    context: Context, id: str | None, say: Callable[[str], None], *, here: bool = False
) -> Change:
    task = _chosen(context, id)
    if not here:
        _refuse_if_remote(context, task)
    key = jobs.new_key(task.goal, "attached")
    folder = JobFolder(context.home.job(key))
    config = configuration.load(Path(context.store.goals.get(task.goal).checkout))
    with locked(folder.lock):
        job = _take_over(context, task, key, say)
        env, secrets = config.envs.get(job.launch.agent.name, {}), config.variables
        say(f"You have {task.id}. Exit to hand it back: what you change is checked like any work.")
        fault = fault_for(job.preparation)
        keep(Order(job, str(context.home.path), 0, env, secrets, "", fault), at_terminal=True)
    facts = [observation.fact for observation in journal.read(folder.journal, 0)]
    if failed := next((fact for fact in facts if isinstance(fact, Failed)), None):
        raise InputError(f"The worktree of {task.id} cannot be prepared: {failed.failure.message}")
    if any(isinstance(fact, Exited) and fact.exit.stop for fact in facts):
        return changed(context, task, f"The session of {task.id} was stopped. Your edits are kept.")
    # As the controller, this process would have to wait for the turns of other tasks too.
    if not context.has_controller(task.goal) and len(context.store.jobs.of(task.goal)) == 1:
        say("Checking what you changed.")
        catch_up(context, task.goal)
    note = context.store.turns.get(job.fence.turn).note
    return changed(context, task, f"Handed {task.id} back{f': {note}' if note else ''}.")


def _chosen(context: Context, id: str | None) -> Task:
    subject = goal_or_task(context, id)
    if isinstance(subject, Goal):
        every = [task for task in context.store.tasks.of(subject.id) if not task.state.closed]
        if len(every) != 1:
            raise InputError(f"Name the task to attach to, such as {subject.id}/t1.")
        return every[0]
    if subject.role is not Role.WORKER:
        raise InputError(f"{subject.id} is no worker's task. Write to it with `midwatch tell`.")
    return subject


def _refuse_if_remote(context: Context, task: Task) -> None:
    session, store = context.store.sessions.find(task.session), context.store
    last = store.turns.latest_on_a_node(task.id)
    if not (session and session.node and last and last.worktree):
        return
    agent = replace(last.launch.agent, command=[last.launch.agent.kind])
    launch = replace(last.launch, agent=agent, resume=session.handle)
    site = jobs.site(store.goals.get(task.goal), session.worktree, 0)
    job = TurnJob(
        key=last.job,
        **site,
        fence=last.fence,
        role=task.role,
        task=task.id,
        title=task.title,
        launch=launch,
        brief="",
    )
    own = DRIVERS[agent.kind](job, Place(last.worktree, "", False)).interactive_argv()
    command = " && ".join(map(shlex.join, filter(None, [["cd", last.worktree], own])))
    raise InputError(
        f"The session of {task.id} is on the node {session.node}. Run `midwatch pause {task.id}`, "
        f"let its turn end, and then run there:\n  {command}\nEdits made there are not captured. "
        f"To change the work yourself, in a new session: midwatch attach {task.id} --here"
    )


def _take_over(context: Context, task: Task, key: str, say: Callable[[str], None]) -> TurnJob:
    """The session changes hands only once its last turn has stopped and is settled."""
    store, told = context.store, False
    while True:
        with context.changing(task.goal, Step.ATTACH):
            task, goal = store.tasks.get(task.id), store.goals.get(task.goal)
            _refuse_if_unfit(context, task, goal)
            if task.state is not TaskState.RUNNING:
                questions.withdraw(store, goal.id, task.id)
                store.tasks.update(task, reserved_until=0)
                return store_turn(store, task, _launch(context, goal, task), "", key=key)
            store.tasks.update(task, reserved_until=store.now() + _RESERVATION)
            for turn in store.turns.unsettled_of_task(task.id):
                if (live := store.jobs.find(turn.job)) and not live.stop:
                    store.jobs.update(live, stop=Stop.OPERATOR)
        if not told:
            say(f"Waiting for the turn of {task.id} to stop and settle.")
            told = True
        catch_up(context, task.goal, winding_down=not store.candidates.open_of_task(task.id))
        time.sleep(0.2)


def _refuse_if_unfit(context: Context, task: Task, goal: Goal) -> None:
    if task.state.closed or task.state is TaskState.BLOCKED or goal.state != "active":
        unfit = goal if goal.state != "active" else task
        raise InputError(f"{unfit.id} is {unfit.state}, so there is no session to take over.")
    if any(turn.launch.attached for turn in context.store.turns.unsettled_of_task(task.id)):
        live = context.store.jobs.of_task(task.id)
        if any(_is_held(JobFolder(context.home.job(job.id))) for job in live):
            raise InputError(f"{task.id} is attached in another terminal. Exit there first.")
    if context.store.candidates.waiting_of_task(task.id):
        raise InputError(f"The work of {task.id} is in review. Attach when that is over.")


def _is_held(folder: JobFolder) -> bool:
    if (lock := try_lock(folder.lock)) is not None:
        os.close(lock)
    return lock is None


def _launch(context: Context, goal: Goal, task: Task) -> Launch:
    session = context.store.sessions.find(task.session)
    workers = goal.settings.agents(Role.WORKER, task.agent)
    agent = next((a for a in workers if session and a.name == session.agent), workers[0])
    base, work = (task.work.base, task.work.commit) if task.work else (goal.head, None)
    return Launch(agent, base, work, None, 0, attached=True)

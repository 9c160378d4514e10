"""Closing a goal, which takes closed tasks and a branch that passes. No agent's word does it."""

from functools import partial

from midwatch.control.branch import follow_branch
from midwatch.control.checking import revision
from midwatch.control.controller import Controller
from midwatch.control.judging import Case, judge
from midwatch.core.notifications import NotificationKind
from midwatch.core.records import Goal
from midwatch.core.states import GoalState
from midwatch.core.verdicts import Verdict
from midwatch.lifecycle import inbox, tasks
from midwatch.lifecycle.supervisor import leader_of
from midwatch.notify import queue
from midwatch.store.store import Store
from midwatch.system.crash import Step


def close(controller: Controller) -> None:
    if _has_run_out(controller):
        controller.routines.want("close", partial(_close, controller))


def _has_run_out(controller: Controller) -> bool:
    store, goal = controller.store, controller.goal
    return not (
        controller.winding_down
        or goal.state is not GoalState.ACTIVE
        or store.tasks.first(f"goal = ? AND {tasks.OPEN}", goal.id)
        or tasks.is_at_work(store, goal.id)
        or (goal.settings.leader and not _leader_has_finished(store, goal))
    )


def _leader_has_finished(store: Store, goal: Goal) -> bool:
    return goal.finishing and not inbox.has_unread(store, leader_of(goal.id))


async def _close(controller: Controller) -> None:
    store, verdict = controller.store, None
    if controller.goal.finishing or store.tasks.first(
        "goal = ? AND state = 'done'", controller.goal_id
    ):
        head = await revision(controller, (await follow_branch(controller)).commit)
        verdict = await judge(controller, Case(head, head, final=True))
    with store.transaction(Step.CLOSE_GOAL):
        if not _has_run_out(controller):
            return
        goal = controller.goal
        fixing = f"make {goal.head} pass"
        if verdict is None:
            tasks.close_goal(store, goal, GoalState.CANCELLED, "every task was cancelled")
        elif verdict.ruling.may_land:
            tasks.close_goal(store, goal, GoalState.DONE, f"done: {verdict.reason}")
        elif store.tasks.first("goal = ? AND source = ? AND state = 'cancelled'", goal.id, fixing):
            why = f"{verdict.reason}, and the task to fix that was cancelled"
            tasks.close_goal(store, goal, GoalState.CANCELLED, why)
        else:
            _add_fixing_task(store, goal, verdict, fixing)
        if closed_at := controller.goal.closed_at:
            queue.queue(store, goal, NotificationKind.END, str(closed_at))


def _add_fixing_task(store: Store, goal: Goal, verdict: Verdict, source: str) -> None:
    again = store.tasks.first("goal = ? AND source = ?", goal.id, source)
    if again:
        store.tasks.update(again, source=None)
    store.goals.update(goal, finishing=False)
    details = f"Every other task is closed, but on the branch {verdict.reason}."
    task = tasks.add(store, goal, tasks.NewTask("Make the checks pass", details, source))
    store.tasks.update(task, feedback=verdict.evidence)
    store.log(task.id, "added", f"added: {details}")

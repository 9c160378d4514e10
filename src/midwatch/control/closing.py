"""Closing a goal, which takes closed tasks and a branch that passes. No agent's word does it."""

from functools import partial

from midwatch.control.branch import follow_branch
from midwatch.control.checking import revision
from midwatch.control.context import Context
from midwatch.control.judging import Case, judge
from midwatch.core.notifications import News
from midwatch.core.records import Goal
from midwatch.core.states import GoalState
from midwatch.core.verdicts import Verdict
from midwatch.store import inbox, notifications, tasks
from midwatch.store.store import Store
from midwatch.store.supervisor import leader_of
from midwatch.system.crash import Step


def close(context: Context) -> None:
    if _has_run_out(context):
        context.routines.want("close", partial(_close, context))


def _has_run_out(context: Context) -> bool:
    store, goal = context.store, context.goal
    return not (
        context.winding_down
        or goal.state is not GoalState.ACTIVE
        or store.tasks.first(f"goal = ? AND {tasks.OPEN}", goal.id)
        or tasks.is_at_work(store, goal.id)
        or (goal.settings.leader and not _leader_has_finished(store, goal))
    )


def _leader_has_finished(store: Store, goal: Goal) -> bool:
    return goal.finishing and not inbox.has_unread(store, leader_of(goal.id))


async def _close(context: Context) -> None:
    store, verdict = context.store, None
    if context.goal.finishing or store.tasks.first("goal = ? AND state = 'done'", context.goal_id):
        head = await revision(context, (await follow_branch(context)).commit)
        verdict = await judge(context, Case(head, head, final=True))
    with store.transaction(Step.CLOSE_GOAL):
        if not _has_run_out(context):
            return
        goal = context.goal
        mending = f"make {goal.head} pass"
        if verdict is None:
            tasks.close_goal(store, goal, GoalState.CANCELLED, "every task was cancelled")
        elif verdict.ruling.may_land:
            tasks.close_goal(store, goal, GoalState.DONE, f"done: {verdict.reason}")
        elif store.tasks.first("goal = ? AND source = ? AND state = 'cancelled'", goal.id, mending):
            why = f"{verdict.reason}, and the task to mend that was cancelled"
            tasks.close_goal(store, goal, GoalState.CANCELLED, why)
        else:
            _add_mending_task(store, goal, verdict, mending)
        if closed_at := context.goal.closed_at:
            notifications.queue(store, goal, News.END, str(closed_at))


def _add_mending_task(store: Store, goal: Goal, verdict: Verdict, source: str) -> None:
    again = store.tasks.first("goal = ? AND source = ?", goal.id, source)
    if again:
        store.tasks.update(again, source=None)
    store.goals.update(goal, finishing=False)
    details = f"Every other task is closed, but on the branch {verdict.reason}."
    task = tasks.add(store, goal, tasks.NewTask("Make the checks pass", details, source))
    store.tasks.update(task, feedback=verdict.evidence)
    store.log(task.id, "added", f"added: {details}")

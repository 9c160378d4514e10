"""Checking the branch one last time once no task is open."""

from functools import partial

from midwatch.control.branch import follow_branch
from midwatch.control.controller import Controller
from midwatch.control.judging import judge_finished_branch
from midwatch.lifecycle import closing
from midwatch.system.crash import Step


def close(controller: Controller) -> None:
    if _is_due(controller):
        controller.routines.want("close", partial(_close, controller))


def _is_due(controller: Controller) -> bool:
    return not controller.winding_down and closing.is_due(controller.store, controller.goal)


def _has_result(controller: Controller) -> bool:
    goal = controller.goal
    return (
        goal.finishing
        or bool(goal.best)
        or controller.store.tasks.count_done(controller.goal_id) > 0
    )


async def _close(controller: Controller) -> None:
    store, verdict = controller.store, None
    if _has_result(controller):
        head = (await follow_branch(controller)).commit
        if _has_result(controller):  # the branch may have lost it
            verdict = await judge_finished_branch(controller, head)
    with store.transaction(Step.CLOSE_GOAL):
        if _is_due(controller):
            closing.close(store, controller.goal, verdict)

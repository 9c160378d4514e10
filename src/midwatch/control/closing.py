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


async def _close(controller: Controller) -> None:
    store, verdict = controller.store, None
    if controller.goal.finishing or store.tasks.count_done(controller.goal_id):
        head = (await follow_branch(controller)).commit
        verdict = await judge_finished_branch(controller, head)
    with store.transaction(Step.CLOSE_GOAL):
        if _is_due(controller):
            closing.close(store, controller.goal, verdict)

"""Waking sleeping tasks and timing questions out. Waiting launches nothing and costs nothing."""

import math

from midwatch.control.admission import agents, next_tasks
from midwatch.control.controller import Controller
from midwatch.core.states import TaskState
from midwatch.lifecycle import answers, rounds
from midwatch.system.crash import Step


def wake(controller: Controller) -> None:
    store, due = controller.store, (controller.goal_id, controller.store.now())
    if store.tasks.due(*due) or store.questions.due(*due):
        with store.transaction(Step.WAKE):
            for task in store.tasks.due(*due):
                store.tasks.update(task, state=TaskState.READY, wake_at=None)
            for question in store.questions.due(*due):
                answers.answer(store, question, question.recommend, timed_out=True)


def has_timer(controller: Controller) -> bool:
    """Will time alone give the goal something to do?"""
    store, goal = controller.store, controller.goal
    return bool(
        (goal.is_standing and not rounds.is_behind(store, goal))
        or store.tasks.any_timer(goal.id, store.now())
        or store.questions.due(goal.id, math.inf)
        or any(not agents(store, goal, task) for task in next_tasks(store, goal))
    )

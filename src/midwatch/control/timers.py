"""What happens because time has passed. Waiting launches nothing and costs nothing."""

from midwatch.control.admission import agents, next_tasks
from midwatch.control.controller import Controller
from midwatch.core.states import TaskState
from midwatch.lifecycle import answers
from midwatch.system.crash import Step

_DUE_TASKS = "goal = ? AND state = 'sleeping' AND wake_at <= ?"
_RESERVED = "goal = ? AND state = 'ready' AND reserved_until > ?"
_DUE_QUESTIONS = "goal = ? AND state = 'open' AND deadline <= ?"


def wake(controller: Controller) -> None:
    store, due = controller.store, (controller.goal_id, controller.store.now())
    if store.tasks.count(_DUE_TASKS, *due) or store.questions.count(_DUE_QUESTIONS, *due):
        with store.transaction(Step.WAKE):
            for task in store.tasks.where(_DUE_TASKS, *due):
                store.tasks.update(task, state=TaskState.READY, wake_at=None)
            for question in store.questions.where(_DUE_QUESTIONS, *due):
                answers.answer(store, question, question.recommend, timed_out=True)


def has_timer(controller: Controller) -> bool:
    """Will time alone give the goal something to do?"""
    store, goal, ever = controller.store, controller.goal, (controller.goal_id, float("inf"))
    return bool(
        store.tasks.count(f"{_DUE_TASKS} AND NOT paused", *ever)
        or store.questions.count(_DUE_QUESTIONS, *ever)
        or store.tasks.first(_RESERVED, goal.id, store.now())
        or any(not agents(store, goal, task) for task in next_tasks(store, goal))
    )

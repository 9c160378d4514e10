"""Candidates that have passed their checks and wait for a review, or for the other lanes."""

from midwatch.control.controller import Controller
from midwatch.core.ids import review_of, reviewed_by
from midwatch.core.states import TaskState
from midwatch.lifecycle import lanes, questions, reviews
from midwatch.system.crash import Step


def review(controller: Controller) -> None:
    store, reviewed = controller.store, bool(controller.goal.settings.reviewer)
    for id in store.candidates.waiting_tasks(controller.goal_id):
        duty = store.tasks.find(review_of(id))
        asked = duty and (duty.state.open or store.turns.unsettled_of_task(duty.id))
        if (asked and reviewed) or not lanes.have_ended(store, id):
            continue
        with store.transaction(Step.CHOOSE):
            task, waiting = store.tasks.get(id), store.candidates.waiting_of_task(id)
            if task.state is not TaskState.RUNNING:
                continue
            if reviewed and any(candidate.commit != candidate.onto for candidate in waiting):
                reviews.ask_for_review(store, task, duty)
            else:
                reviews.let_through(store, lanes.smallest(waiting))
    for duty in store.tasks.waiting_reviews(controller.goal_id):
        if not (reviewed and store.candidates.waiting_of_task(reviewed_by(duty.id))):
            with store.transaction(Step.CHOOSE):
                store.tasks.update(store.tasks.get(duty.id), state=TaskState.CANCELLED)
                questions.withdraw(store, duty.goal, duty.id)

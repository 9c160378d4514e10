"""Settling the turns that have nothing to land. The others settle with their candidate."""

from midwatch.control.controller import Controller
from midwatch.core.results import LeaderResult, ReviewResult
from midwatch.core.states import TaskState
from midwatch.lifecycle import lanes, leading, reviews
from midwatch.lifecycle.settling import decide, settle_turn
from midwatch.system.crash import Step


def settle(controller: Controller) -> None:
    store = controller.store
    for id in store.turns.checked_ids(controller.goal_id):
        turn = store.turns.get(id)
        if turn.settled_at or store.candidates.open_of_task(turn.task):
            continue
        if store.turns.is_in_lanes(turn.task):
            if lanes.have_ended(store, turn.task):
                with store.transaction(Step.CHOOSE):
                    lanes.none_passed(store, turn.task)
            continue
        with store.transaction(Step.SETTLE):
            wanted = store.tasks.get(turn.task).state is not TaskState.CANCELLED
            if wanted and isinstance(turn.result, LeaderResult):
                decision = leading.act(store, turn, turn.result)
            elif wanted and isinstance(turn.result, ReviewResult):
                decision = reviews.take_verdict(store, turn, turn.result)
            else:
                decision = decide(store, turn)
            settle_turn(store, turn, decision)

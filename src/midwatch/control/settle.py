"""Settling the turns that have nothing to land. The others settle with their candidate."""

from midwatch.control import leading, reviewing
from midwatch.control.controller import Controller
from midwatch.core.results import LeaderResult, ReviewResult
from midwatch.core.states import TaskState
from midwatch.lifecycle import lanes, tasks
from midwatch.lifecycle.settling import decide, settle_turn
from midwatch.system.crash import Step


def settle(controller: Controller) -> None:
    store = controller.store
    for (id,) in store.turns.select("id", "goal = ? AND phase = 'checked'", controller.goal_id):
        turn = store.turns.get(id)
        if turn.settled_at or tasks.open_candidates(store, turn.task):
            continue
        if tasks.is_in_lanes(store, turn.task):
            if lanes.have_ended(store, turn.task):
                with store.transaction(Step.CHOOSE):
                    lanes.none_passed(store, turn.task)
            continue
        with store.transaction(Step.SETTLE):
            wanted = store.tasks.get(turn.task).state is not TaskState.CANCELLED
            if wanted and isinstance(turn.result, LeaderResult):
                decision = leading.act(store, turn, turn.result)
            elif wanted and isinstance(turn.result, ReviewResult):
                decision = reviewing.take_verdict(store, turn, turn.result)
            else:
                decision = decide(store, turn)
            settle_turn(store, turn, decision)

"""Stopping turns that together have crossed a limit. Each keeper sees only its own."""

from midwatch.control.controller import Controller
from midwatch.core.jobs import Stop
from midwatch.core.records import Turn
from midwatch.store import spending
from midwatch.system.crash import Step


def enforce_limits(controller: Controller) -> None:
    store, goal, now = controller.store, controller.goal, controller.store.now()
    spent = spending.goal_left(store, goal).stops_a_turn(now)

    def is_over(turn: Turn) -> bool:
        agent = turn.launch.agent
        return spent or bool(agent.quota and spending.standing(store, agent).left.stops_a_turn(now))

    for turn in store.turns.running(goal.id):
        if (
            not turn.launch.attached
            and is_over(turn)
            and not (job := store.jobs.get(turn.job)).stop
        ):
            with store.transaction(Step.LIMIT):
                store.jobs.update(job, stop=Stop.LIMIT)

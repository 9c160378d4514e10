"""Noticing a turn that has gone silent. It is reported, and left running."""

from midwatch.control.controller import Controller
from midwatch.core import durations
from midwatch.core.records import Topic
from midwatch.core.results import Ask
from midwatch.lifecycle import supervisor
from midwatch.system.crash import Step


def notice_stalls(controller: Controller) -> None:
    store, goal = controller.store, controller.goal
    stall = goal.settings.limits.stall
    for turn in store.turns.silent_since(goal.id, store.now() - stall):
        if turn.launch.attached or store.jobs.get(turn.job).stop:
            continue
        with store.transaction(Step.STALL):
            store.turns.update(turn, stalled=True)
            text = (
                f"{turn.id} has shown no activity for {durations.show(stall)}, and is still "
                f"running. Last seen: {turn.activity or 'nothing'}\n"
                "Answer wait, or interrupt to begin a new turn."
            )
            ask, task = Ask(text, ["wait", "interrupt"]), store.tasks.get(turn.task)
            supervisor.tell(store, task, Topic.STALL, ask, turn.id, f"{turn.id} {turn.active_at}")

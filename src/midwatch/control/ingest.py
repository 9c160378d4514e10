"""Reading what is new in each live job's journal."""

from midwatch.control.controller import Controller
from midwatch.core import observations as seen
from midwatch.core.jobs import TurnJob
from midwatch.lifecycle.observing import apply, apply_to_check
from midwatch.system.crash import Step


def ingest(controller: Controller) -> None:
    store = controller.store
    for live in store.jobs.of(controller.goal_id):
        if batch := controller.executor.read(live.id, live.offset):
            with store.transaction(Step.INGEST):
                starts = (o.fact.node for o in batch if isinstance(o.fact, seen.Started))
                node = next(starts, live.node)
                if isinstance(live.job, TurnJob):
                    apply(store, store.turns.get(live.job.fence.turn), batch)
                else:
                    apply_to_check(store, live.id, batch, node)
                if job := store.jobs.find(live.id):
                    store.jobs.update(job, offset=max(job.offset, batch[-1].offset), node=node)

"""Starting every stored job, and forwarding stop requests and messages to it."""

from functools import partial

from midwatch.control.controller import Controller
from midwatch.core.jobs import Halt
from midwatch.core.records import LiveJob
from midwatch.lifecycle import inbox


def keep_jobs(controller: Controller) -> None:
    live = controller.store.jobs.of(controller.goal_id)
    halts = {job.id: Halt(job.stop, controller.kill) for job in live if job.stop}
    for key, halt in halts.items() - controller.halts_sent.items():
        controller.executor.stop(key, halt)
    controller.halts_sent = halts
    _steer(controller)
    for job in live:
        if job.stop or not controller.winding_down:
            controller.routines.want(job.id, partial(_start, controller, job))


def _steer(controller: Controller) -> None:
    """After a crash a steer is handed over again. The keeper takes each delivery only once."""
    steers = dict(inbox.open_steers(controller.store, controller.goal_id))
    for steer, key in steers.items():
        if steer not in controller.steers_sent:
            controller.executor.send(key, steer)
    controller.steers_sent = set(steers)


async def _start(controller: Controller, live: LiveJob) -> None:
    """Launching, adopting and recovering a lost job are all this one call."""
    controller.executor.start(live.job, live.offset)

"""Seeing that every stored job runs, and hears of a request to stop."""

from functools import partial

from midwatch.control.context import Context
from midwatch.core.jobs import Halt
from midwatch.core.records import LiveJob
from midwatch.store import inbox, jobs


def keep_jobs(context: Context) -> None:
    live = jobs.live(context.store, context.goal_id)
    halts = {job.id: Halt(job.stop, context.kill) for job in live if job.stop}
    for key, halt in halts.items() - context.halts_sent.items():
        context.executor.stop(key, halt)
    context.halts_sent = halts
    _steer(context)
    for job in live:
        if job.stop or not context.winding_down:
            context.routines.want(job.id, partial(_start, context, job))


def _steer(context: Context) -> None:
    """After a crash a steer is handed over again. The keeper takes each delivery only once."""
    steers = dict(inbox.open_steers(context.store, context.goal_id))
    for steer, key in steers.items():
        if steer not in context.steers_sent:
            context.executor.send(key, steer)
    context.steers_sent = set(steers)


async def _start(context: Context, live: LiveJob) -> None:
    """Launching, adopting and recovering a lost job are all this one call."""
    context.executor.start(live.job, live.offset)

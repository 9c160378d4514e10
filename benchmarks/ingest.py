"""How fast observations go from a job's journal into the store."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

from product import Goal
from scratch import Scratch, expect
from table import Row, by_turns

from midwatch.control.ingest import ingest
from midwatch.core.observations import Activity, Doing
from midwatch.executor.local import LocalExecutor
from midwatch.keeper.journal import Journal
from midwatch.keeper.order import JobFolder
from midwatch.lifecycle.turns import store_turn
from midwatch.store.store import opened
from midwatch.system.crash import Step
from midwatch.system.home import Home

OBSERVATIONS, EVENTS, ROUNDS = 3_000, 1_000_000, 5  # together below a journal's limit


def rows(base: Path, full: bool) -> Iterator[Row]:
    with ExitStack() as stack:
        new, old = by_turns(ROUNDS, *(_measure(stack, base, events) for events in (0, EVENTS)))
    yield Row("Observation ingest", "a second", new, at_least=10_000)
    yield Row(f"The same, {EVENTS:,} events", "a second", old, "new store", new, at_least=10_000)


def _measure(stack: ExitStack, base: Path, events: int) -> Callable[[], float]:
    Goal(scratch := Scratch(base), 2).land(1)
    store = stack.enter_context(opened(home := Home(scratch.state)))
    with store.transaction(Step.OPERATE):
        for _ in range(events):
            store.log("g/t1", "turn", "earlier")
        job = store_turn(store, store.tasks.get("g/t2"), store.turns.get("g/t1/1").launch, "Work")
    home.job(job.key).mkdir(parents=True)
    journal = Journal(JobFolder(home.job(job.key)).journal, job.fence, home.bell("g"), 0)
    controller = SimpleNamespace(store=store, goal_id="g", executor=LocalExecutor(home))

    def rate() -> float:
        wanted = store.turns.get("g/t2/1").tool_calls + OBSERVATIONS
        for number in range(OBSERVATIONS):
            journal.add(Activity(Doing.TOOL, f"Read file {number}"))
        journal.sync()
        began = time.perf_counter()
        while store.turns.get("g/t2/1").tool_calls != wanted:
            ingest(controller)
            expect(time.perf_counter() - began < 30, "Observations were lost or counted twice")
        return OBSERVATIONS / (time.perf_counter() - began)

    return rate

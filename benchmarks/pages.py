"""Timing the dashboard's pages over HTTP, for a goal that has had a very long night."""

import http.client
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace
from product import Goal, serving
from scratch import Scratch, expect
from table import Row

from midwatch.core.records import Dependency
from midwatch.core.states import GoalState, TaskState
from midwatch.core.usage import Usage
from midwatch.store.store import opened
from midwatch.system.crash import Step
from midwatch.system.home import Home

TASKS, TURNS = 1_000, 10_000
ROUNDS = 9
_BRIEF = 8_000  # bytes
_PAGES = {  # each with words that it must hold
    "Goal": ("/goals/g", "Show all 10,000"),
    "Goal, as a graph": ("/goals/g?view=graph", 'class="edge'),
    "Goal, every turn in the timeline": ("/goals/g?turns=all", "stands for several turns"),
    "Task": ("/goals/g/t500", "t500/10"),
    "Home": ("/", "900 of 1,000 tasks done"),
}


def fill(scratch: Scratch, turns: int = TURNS) -> None:
    """Copy the records of one real task. Each copy waits for two others, and 900 are done."""
    Goal(scratch, 1).land(1)
    usage = Usage(20_000, 900, 0.07)
    with opened(Home(scratch.state)) as store, store.transaction(Step.OPERATE):
        goal, task, turn = store.goals.get("g"), store.tasks.get("g/t1"), store.turns.get("g/t1/1")
        charge, [landed] = store.charges.get(turn.id), store.candidates.all()
        for n in range(2, TASKS + 1):
            state = TaskState.DONE if n <= 0.9 * TASKS else TaskState.BLOCKED
            store.tasks.insert(replace(task, id=f"g/t{n}", number=n, source=None, state=state))
            store.dependencies.insert_all(
                Dependency(id=f"{n} {other}", goal="g", task=f"g/t{n}", after=f"g/t{other}")
                for other in {n // 2, max(n - 8, 1)}
            )
        for n in range(1, turns):
            whose, number = f"g/t{n * TASKS // TURNS + 1}", n % (TURNS // TASKS) + 1
            id, at = f"{whose}/{number}", turn.created_at + 3 * n
            store.turns.insert(
                replace(
                    turn,
                    id=id,
                    task=whose,
                    number=number,
                    job=id,
                    usage=usage,
                    brief="b" * _BRIEF,
                    created_at=at,
                    settled_at=at + 5 + n % 19,
                )
            )
            store.charges.insert(replace(charge, id=id, at=at, usage=usage))
            if number == 2 and whose != task.id:
                store.candidates.insert(replace(landed, id=id, task=whose, turn=id))
            for kind in ("turn", "reported", "settled"):
                store.log(id, kind, kind)
        spent = sum([usage] * (turns - 1), Usage())
        store.goals.update(goal, state=GoalState.ACTIVE, closed_at=None, turns=turns, usage=spent)


def rows(base: Path, full: bool) -> Iterator[Row]:
    fill(scratch := Scratch(base))
    with serving(scratch) as server:
        for name, page in _PAGES.items():
            _, *times = (_fetch(*server, *page) for _ in range(ROUNDS + 1))
            yield Row(f"Page: {name}", "ms", times, under=200 if name == "Goal" else None)


def _fetch(port: int, headers: dict[str, str], path: str, words: str) -> float:
    began = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers=headers)
        page = connection.getresponse().read()
    taken = time.perf_counter() - began
    expect(words.encode() in page, f"{path} lacks {words!r}: {page[:300]!r}")
    return taken

"""From the dependencies that a list states to the order in which its tasks run."""

import heapq
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from midwatch.core.text import some
from midwatch.tasklists.items import (
    DEPENDENCY_LIMIT,
    DONE,
    GROUP,
    WAITS_FOR,
    Fault,
    Item,
    too_many_dependencies,
)


def arrange(items: list[Item]) -> list[Item]:
    """The tasks as one worker would take them, then all that is skipped.

    Afterwards `after` names only tasks, and whatever waits for a shelved item is skipped too.
    """
    by_key = _by_key(items)
    live = {item.key: item for item in items if not item.skip}
    _refuse_missing(live, by_key)
    place = {k: (not i.is_group, i.stage, i.rank, n, k) for n, (k, i) in enumerate(live.items())}
    sorter = TopologicalSorter({key: [k for k in i.after if k in live] for key, i in live.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        labels = [label for label, _ in groupby(live[key].label for key in error.args[1][::-1])]
        shown = labels if len(labels) <= 21 else [*labels[:20], "…", labels[-1]]
        path = " → ".join(shown * 2 if len(shown) == 1 else shown)
        raise Fault(f"these wait for each other in a cycle: {path}. Drop one dependency.") from None
    tasks, ready, room = [], list[tuple[bool, int, float, int, str]](), DEPENDENCY_LIMIT
    while sorter.is_active():
        for key in sorter.get_ready():
            heapq.heappush(ready, place[key])
        item = live[heapq.heappop(ready)[-1]]
        sorter.done(item.key)
        room = _settle(item, by_key, room)
        tasks += [] if item.skip or item.is_group else [item]
    for group in (item for item in live.values() if item.is_group):
        group.skip = GROUP
    return tasks + [item for item in items if item.skip and (item.title or not item.is_group)]


def _settle(item: Item, by_key: dict[str, Item], room: int) -> int:
    """Returns how many more dependencies the list may have."""
    after: list[str] = []
    for other in (by_key[key] for key in dict.fromkeys(item.after)):
        if not other.skip:
            after += other.after if other.is_group else [other.key]
        elif other.skip != DONE:
            why = "skipped too" if other.skip.startswith(WAITS_FOR) else other.skip
            item.skip = f"{WAITS_FOR} {other.label} ({why})"
        if len(after) > room:
            raise too_many_dependencies()
    item.after = list(dict.fromkeys(after))
    return room - len(after)


def _by_key(items: list[Item]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    for item in items:
        if found.setdefault(item.key, item) is not item:
            raise Fault(f"the id {item.label} is used twice. Give each its own.", item.line)
    return found


def _refuse_missing(live: dict[str, Item], by_key: dict[str, Item]) -> None:
    if missing := [(i, key) for i in live.values() for key in i.after if key not in by_key]:
        pairs = [f"{item.label} waits for {key.partition(': ')[2]}" for item, key in missing]
        raise Fault(
            f"{some(list(dict.fromkeys(pairs)), 20)}, which the list does not have. "
            "Add what is missing, or drop the dependency.",
            missing[0][0].line,
        )

"""Stopping the jobs of goals that the store no longer has, because it was deleted or replaced."""

import time
from pathlib import Path

from msgspec import json

from midwatch.core.jobs import Halt, Stop
from midwatch.keeper.order import MARKER, JobFolder
from midwatch.operations.context import Context
from midwatch.operations.upkeep import trial
from midwatch.system import processes

_PATIENCE = 20  # seconds for their keepers, which stop them in good order and keep the work


def stop_orphans(context: Context, goal: str | None) -> list[str]:
    """Those of one goal, or of any. Gives the goals that had some."""
    context.refuse_inside_turn()
    folders, alive, found = context.home.goal(""), set[processes.Process](), set[str]()
    for path, members in processes.marked(MARKER).items():
        if not Path(path).is_relative_to(folders) or Path(path) == folders:
            continue
        id = Path(path).relative_to(folders).parts[0]
        if goal in (None, id) and not (id.startswith(trial.PREFIX) or context.store.goals.find(id)):
            JobFolder(Path(path)).add_request(json.encode(Halt(Stop.OPERATOR)))
            alive |= members
            found.add(id)
    deadline = time.monotonic() + _PATIENCE
    while any(each.alive for each in alive) and time.monotonic() < deadline:
        time.sleep(0.05)
    processes.end(lambda: {each for each in alive if each.alive}, grace=0)
    return sorted(found)

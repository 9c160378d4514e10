"""For the surfaces that have no terminal to drive a goal in: the dashboard, the API and MCP."""

import time
from contextlib import suppress

import psutil
from msgspec.structs import replace

from midwatch.errors import MidwatchError, describe
from midwatch.operations import drive, start
from midwatch.operations.desk import Desk
from midwatch.operations.steering import Change, changed
from midwatch.system import bell
from midwatch.system.locks import locked

_PATIENCE = 10


def launch(desk: Desk, request: start.Request) -> Change:
    """Create a goal or find it again, and leave it to a detached controller.

    That controller rehearses it. A fault found then becomes a question.
    """
    plan = start.plan(desk, request)[0]
    start.carry_out(desk, plan)
    goal = plan.goal
    if plan.has_work:
        told = f"{'Started' if plan.is_new else 'Resumed'} {goal.id} on {goal.branch}."
    else:
        told = f"{goal.id} is already {goal.state}, so nothing was started."
    return attended(desk, changed(desk, goal, " ".join([told, *plan.notices])))


def attended(desk: Desk, change: Change) -> Change:
    """See that a controller acts on this change, unless the goal is over or paused."""
    try:
        with locked(desk.home.goal(change.goal) / "attending.lock"):
            _attend(desk, change.goal)
    except (MidwatchError, OSError) as error:  # the change is stored, and must not be sent again
        why = describe(error) if isinstance(error, OSError) else str(error).strip()
        change = replace(change, message=f"{change.message} {why}")
    return replace(change, controller=desk.has_controller(change.goal))


def _attend(desk: Desk, id: str) -> None:
    """A controller that is on its way out still listens. Only one that answers will tick again."""
    deadline = time.monotonic() + _PATIENCE
    while (goal := desk.store.goals.get(id)).state.open and not goal.paused:
        if not desk.has_controller(id):
            with suppress(drive.AlreadyRunning):
                drive.detach(desk, id)
                return
        if bell.is_answered(desk.home.bell(id)) or time.monotonic() > deadline:
            return
        time.sleep(0.02)


def stop_controllers(desk: Desk) -> None:
    """Stop every controller of this home in good order, and wait until they have gone."""
    stopping = []
    for (id,) in desk.store.goals.select("id", "1"):
        if desk.has_controller(id):
            with suppress(psutil.NoSuchProcess):
                pid = int((desk.home.goal(id) / "controller.lock").read_text())
                stopping.append(psutil.Process(pid))
                stopping[-1].terminate()
    psutil.wait_procs(stopping)

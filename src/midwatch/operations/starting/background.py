"""Detached controllers: for `run --detach`, the dashboard, the HTTP API and MCP."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec.structs import replace

from midwatch.config import file as configuration
from midwatch.core.records import Topic
from midwatch.core.results import Ask
from midwatch.core.text import clip
from midwatch.errors import MidwatchError, describe
from midwatch.lifecycle import questions
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_of
from midwatch.operations.starting import amending, start
from midwatch.operations.starting.locking import AlreadyRunning, sole_controller
from midwatch.operations.steering.commands import Change, changed
from midwatch.system import bell
from midwatch.system.locks import locked

_PATIENCE = 10


def launch(context: Context, request: start.Request) -> Change:
    """Create a goal or find it again, and leave it to a detached controller.

    That controller rehearses it. A fault found then becomes a question.
    """
    proposal = start.carry_out(context, start.propose(context, request)[0])
    goal = proposal.goal
    if proposal.has_work:
        told = f"{'Started' if proposal.is_new else 'Resumed'} {goal.id} on {goal.branch}."
    else:
        told = f"{goal.id} is already {goal.state}, so nothing was started."
    ignored = amending.apply_to_existing(context, proposal, request.flags)
    guessed = configuration.notices(context.checkout.root)
    change = changed(context, goal, " ".join([told, *ignored, *proposal.notices, *guessed]))
    return attended(context, replace(change, incomplete=bool(ignored)))


def attended(context: Context, change: Change) -> Change:
    """See that a controller acts on this change, unless the goal is over or paused."""
    if fault := attend(context, change.goal):  # the change is stored, and must not be sent again
        change = replace(change, message=f"{change.message} {fault}", incomplete=True)
    return replace(change, controller=context.has_controller(change.goal))


def attend(context: Context, id: str) -> str:
    """Gives why no controller could start. That stays as a question, until one runs."""
    try:
        with locked(context.home.goal(id) / "attending.lock"):
            _attend(context, id)
    except (MidwatchError, OSError) as error:
        fault = describe(error).strip()
        with suppress(MidwatchError, OSError):
            ask = Ask(masker_of(context.store.goals.get(id)).text(clip(fault, 4_000)), ["retry"])
            with context.changing(id):
                if not any(asked.text in fault for asked in context.store.questions.open(id)):
                    questions.ask(context.store, id, None, Topic.OBSTACLE, "controller", ask)
        return fault
    return ""


def _attend(context: Context, id: str) -> None:
    """A controller that is on its way out still listens. Only one that answers will tick again."""
    deadline = time.monotonic() + _PATIENCE
    while (goal := context.store.goals.get(id)).state.open and not goal.paused:
        if not context.has_controller(id):
            with suppress(AlreadyRunning):
                detach(context, id)
                return
        if bell.is_answered(context.home.bell(id)) or time.monotonic() > deadline:
            return
        time.sleep(0.02)


def detach(
    context: Context, goal: str, *, once: bool = False, pr: bool = False
) -> tuple[int, Path]:
    """Start the goal's controller in the background. Gives its process id and its log."""
    with sole_controller(context.home, goal):
        pass  # so that the log of one that is running is not overwritten
    log = context.home.goal(goal) / "controller.log"
    options = ["--goal", goal, "--once" if once else "--wait", *(["--pr"] if pr else [])]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "midwatch", "run", *options],
            cwd=context.store.goals.get(goal).checkout,
            env=os.environ | {"MIDWATCH_HOME": str(context.home.path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while process.poll() is None and not context.has_controller(goal):
        time.sleep(0.02)
    # It listens before it has read its settings, and has started only once it answers.
    path, deadline = context.home.bell(goal), time.monotonic() + _PATIENCE
    bell.ring(path)
    while process.poll() is None and not bell.is_answered(path) and time.monotonic() < deadline:
        time.sleep(0.02)
    threading.Thread(target=process.wait, daemon=True).start()  # a server must leave no zombie
    cancelled = context.store.goals.get(goal).state == "cancelled"  # which also exits with 1
    if process.returncode not in (None, 0, 3, 4) and not cancelled:
        raise MidwatchError(f"The controller did not start:\n{log.read_text()}")
    return process.pid, log


def stop_controllers(context: Context) -> None:
    """Stop every controller of this home in good order, and wait until they have gone."""
    stopping = []
    for id in context.store.goals.ids():
        if context.has_controller(id):
            with suppress(psutil.NoSuchProcess):
                pid = int(context.home.controller_lock(id).read_text())
                stopping.append(psutil.Process(pid))
                stopping[-1].terminate()
    psutil.wait_procs(stopping)

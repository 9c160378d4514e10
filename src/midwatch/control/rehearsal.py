"""Before a turn is spent: do the setup, the checks and the hooks work, in a fresh worktree?"""

import hashlib
from functools import partial
from pathlib import Path

import msgspec

from midwatch.control.checking import check, revision
from midwatch.control.controller import Controller
from midwatch.control.experimenting import learn
from midwatch.control.hooks import try_hooks
from midwatch.core.check_requests import Request
from midwatch.core.measures import Baseline, Best
from midwatch.core.records import Goal, Topic
from midwatch.core.results import Ask
from midwatch.ecosystems import diagnosis
from midwatch.errors import InputError
from midwatch.lifecycle import questions
from midwatch.system.crash import Step

_FAULT = "rehearsal failed"


class RehearsalFailed(InputError):
    pass


def rehearse(controller: Controller) -> None:
    if not is_rehearsed(controller.goal) and not controller.winding_down:
        name = f"rehearsal {_what_matters(controller.goal)[:8]}"  # new checks end the old one
        controller.routines.want(name, partial(_rehearse, controller))


def is_rehearsed(goal: Goal) -> bool:
    """A goal is rehearsed again when its checks, measures or preparation change."""
    return not goal.state.open or goal.rehearsed == _what_matters(goal)


async def _rehearse(controller: Controller) -> None:
    store, goal = controller.store, controller.goal
    settings = goal.settings
    commands = settings.checks or (["true"] if settings.preparation.setup else [])
    request = Request(await revision(controller, goal.head), commands, None, "rehearsing on")
    runs = (await check(controller, request)).runs
    call = controller.routines.call
    fault, remarks = await call(diagnosis.diagnose, runs, settings, Path(goal.checkout))
    if not fault:
        fault, more = await try_hooks(controller, request.revision)
        fault = fault and f"The rehearsal failed, so no turn was started.\n{fault}"
        remarks += more
    baselines, is_secret = list[Baseline](), False
    if not fault:
        baselines, more, fault, is_secret = await learn(controller)
        remarks += map(controller.masker.text, more)
    with store.transaction(Step.REHEARSE):
        if fault:  # the remedy may lie outside the repository, so the result must not be reused
            store.goals.update(goal, generation=controller.goal.generation + 1)
            told = "The command of --confirm prints no number." if is_secret else fault
            ask = Ask(controller.masker.text(told), ["retry"])  # the run may have no terminal
            questions.ask(store, goal.id, None, Topic.NOTICE, _FAULT, ask)
        else:
            questions.withdraw(store, goal.id, _FAULT)
            store.goals.update(goal, rehearsed=_what_matters(goal), baselines=baselines)
            if (measure := settings.objective) and not goal.baseline(measure):
                value = next(each.value for each in baselines if each.command == measure.command)
                store.goals.update(goal, best=Best(goal.original, value, value), misses=0)
            for remark in remarks:
                store.log(goal.id, "notice", remark)
    if fault:
        raise RehearsalFailed(controller.masker.text(fault))


def _what_matters(goal: Goal) -> str:
    matters: list[object] = [goal.settings.checks, goal.settings.preparation, goal.settings.junit]
    matters += [each.command for each in goal.settings.measures]
    return hashlib.sha256(msgspec.json.encode(matters)).hexdigest()

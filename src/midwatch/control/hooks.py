"""The operator's commit hooks: which there are, and whether they can work in a worktree."""

from pathlib import Path

from midwatch.control.checking import conclusive_run, forget
from midwatch.control.controller import Controller
from midwatch.core.check_requests import Request, Revision
from midwatch.core.jobs import Hooks
from midwatch.ecosystems.diagnosis import Diagnosis
from midwatch.ecosystems.hook_diagnosis import diagnose_hooks


async def hooks_folder(controller: Controller) -> Path | None:
    goal = controller.goal
    if not goal.settings.hooks:
        return None
    return await controller.routines.call(controller.repository.commit_hooks, Path(goal.checkout))


async def try_hooks(controller: Controller, head: Revision) -> Diagnosis:
    """On the head's own change, which they have presumably passed once."""
    goal, call = controller.goal, controller.routines.call
    if (folder := await hooks_folder(controller)) is None:
        return Diagnosis("", [])
    hooks = Hooks(str(folder), *await call(controller.repository.last_change, head.commit))
    request = Request(head, ["commit hooks"], None, "rehearsing on", hooks=hooks)
    id, run = await conclusive_run(controller, request)
    forget(controller.store, [id])  # it tells of the machine, which may change
    return await call(diagnose_hooks, run, folder, goal.branch, Path(goal.checkout))

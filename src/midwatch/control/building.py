"""The exact commit that would land: the work merged onto the branch, after the commit hooks."""

from msgspec.structs import replace

from midwatch.control.checking import conclusive_run, forget, pin
from midwatch.control.controller import Controller
from midwatch.control.hooks import hooks_folder, try_hooks
from midwatch.core.check_requests import Request, Revision
from midwatch.core.commit_messages import with_trailers
from midwatch.core.findings import Effect, Finding, Kind, Section, Subject
from midwatch.core.ids import checks_at
from midwatch.core.jobs import Hooks
from midwatch.core.records import Candidate
from midwatch.core.verdicts import Status, Verdict
from midwatch.ecosystems.diagnosis import signs_of_trouble
from midwatch.errors import Obstacle
from midwatch.gates.checks import failure
from midwatch.gates.judging import refusal


async def build(controller: Controller, candidate: Candidate, onto: Revision) -> Revision | Verdict:
    """The commit, or why there is none. With nothing to add to the branch, it is `onto`."""
    if candidate.work is None:
        return onto
    call, repository, message = controller.routines.call, controller.repository, candidate.message
    tree, conflicts = await call(repository.merge, candidate.work, onto.commit)
    if conflicts:
        evidence = [Section(Subject.CONFLICTS, "\n".join(conflicts))]
        return refusal(
            [Finding(Kind.MERGE_CONFLICT, Effect.REFUSE, evidence=evidence, gate="merge")], []
        )
    folder = await hooks_folder(controller)
    if folder and tree != onto.tree:
        staged = Revision(await call(repository.snapshot, tree, onto.commit, "For the hooks"), tree)
        hooks = Hooks(str(folder), onto.commit, message)
        request = Request(staged, ["commit hooks"], candidate.task, "preparing", hooks=hooks)
        id, run = await conclusive_run(controller, request)
        if (
            any(map(signs_of_trouble, run.faults))
            and (broken := await try_hooks(controller, onto)).fault
        ):
            forget(controller.store, [id])
            raise Obstacle(
                f"The commit hooks no longer work. No turn starts, and the work is kept.\n"
                f"{broken.fault} Then answer retry.",
                retry_after=600,
                subject=checks_at(controller.goal.head),
            )
        if run.status is not Status.PASSED:
            return refusal([replace(failure(run.faults), gate="hooks")], [id])
        tree, message = run.tree, with_trailers(run.message, message)
    merge = controller.store.tasks.get(candidate.task).merge
    if tree == onto.tree and not merge:
        return onto
    parents = [onto.commit, *([merge.theirs] if merge else [])]
    await pin(controller, commit := await call(repository.commit, tree, parents, message))
    return Revision(commit, tree)

"""Taking a candidate to the branch: build its commit, judge it, record the intent, move the ref."""

from functools import partial

from midwatch.control.branch import follow_branch, move_branch
from midwatch.control.checking import Revision
from midwatch.control.context import Context
from midwatch.control.judging import judge
from midwatch.control.settle import conclude, mark_checked
from midwatch.core.records import Candidate
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.errors import Obstacle
from midwatch.system.crash import Step


def land(context: Context) -> None:
    """One candidate at a time, in the order of arrival."""
    store = context.store
    queue: list[Candidate] = []
    waiting = "goal = ? AND closed_at IS NULL ORDER BY created_at"
    for candidate in store.candidates.where(waiting, context.goal_id):
        if candidate.state is CandidateState.LANDING:
            queue.insert(0, candidate)
        elif not _wanted(context, candidate):
            conclude(store, candidate, CandidateState.DROPPED, candidate.verdict)
        elif not context.winding_down:
            queue.append(candidate)
    if queue:
        context.routines.want(queue[0].id, partial(_advance, context, queue[0]))


async def _advance(context: Context, candidate: Candidate) -> None:
    """One step. The next tick chooses the next one from the store."""
    if candidate.state is CandidateState.LANDING:
        await _move(context, candidate)
    elif candidate.onto != context.goal.head:
        await _build(context, candidate)
    else:
        await _judge(context, candidate)


async def _build(context: Context, candidate: Candidate) -> None:
    """The exact commit that would land: the work, merged onto the branch's head."""
    call, repository, store = context.routines.call, context.repository, context.store
    if candidate.commit:  # built before, so the branch was not where it should have been
        await follow_branch(context)
    commit = head = context.goal.head
    tree = await call(repository.tree, head)
    if candidate.work:
        merge = await call(repository.merge, candidate.work, head)
        if merge.conflicts:
            reason = "it conflicts with what has reached the branch meanwhile"
            verdict = Verdict(Ruling.CONFLICT, reason, "\n".join(merge.conflicts))
            conclude(store, candidate, CandidateState.REFUSED, verdict)
            return
        if merge.tree != tree:
            tree = merge.tree
            commit = await call(repository.commit, tree, head, candidate.message)
    with store.transaction(Step.BUILD):
        store.candidates.update(candidate, onto=head, commit=commit, tree=tree, verdict=None)


async def _judge(context: Context, candidate: Candidate) -> None:
    store = context.store
    assert candidate.commit and candidate.tree
    revision = Revision(candidate.commit, candidate.tree)
    verdict = await judge(context, revision, store.tasks.get(candidate.task))
    if not verdict.ruling.may_land:
        conclude(store, candidate, CandidateState.REFUSED, verdict)
    elif candidate.commit == candidate.onto:
        conclude(store, candidate, CandidateState.PASSED, verdict)
    else:
        with store.transaction(Step.INTEND):
            store.candidates.update(candidate, state=CandidateState.LANDING, verdict=verdict)
            mark_checked(store, candidate)


async def _move(context: Context, candidate: Candidate) -> None:
    """The intent is recorded, perhaps before a crash. Git knows whether the move happened."""
    call, repository, store = context.routines.call, context.repository, context.store
    assert candidate.commit and candidate.onto
    name = context.goal.branch
    branch = await call(repository.branch, name)
    if branch and branch.commit != candidate.onto:
        if await call(repository.contains, branch.commit, candidate.commit):
            conclude(store, candidate, CandidateState.LANDED, candidate.verdict)
            return
    elif branch and _wanted(context, candidate):
        if branch.checked_out_at:
            raise Obstacle(
                f"{candidate.task} is ready to land, but {name} is checked out at "
                f"{branch.checked_out_at}. Switch to another branch there.",
                retry_after=2,
            )
        await move_branch(context, candidate.commit, candidate.onto, Step.MOVE_BRANCH)
        conclude(store, candidate, CandidateState.LANDED, candidate.verdict)
        return
    with store.transaction(Step.BUILD):
        store.candidates.update(candidate, state=CandidateState.CHECKING, onto=None)


def _wanted(context: Context, candidate: Candidate) -> bool:
    return context.store.tasks.get(candidate.task).state is TaskState.RUNNING

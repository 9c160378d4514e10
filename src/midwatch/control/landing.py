"""Taking a candidate to the branch: build its commit, judge it, record the intent, move the ref."""

from functools import partial
from pathlib import Path

from midwatch.control.branch import follow_branch, move_branch
from midwatch.control.building import build
from midwatch.control.checking import Revision, revision
from midwatch.control.context import Context
from midwatch.control.judging import Case, judge
from midwatch.control.settle import conclude, mark_checked
from midwatch.core.records import Candidate
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.verdicts import Verdict
from midwatch.git.following import fast_forward
from midwatch.store import tasks
from midwatch.system.crash import Step


def land(context: Context, *, begin: bool = True) -> None:
    """One candidate at a time, in the order of arrival."""
    store = context.store
    queue: list[Candidate] = []
    waiting = "goal = ? AND closed_at IS NULL ORDER BY created_at"
    for candidate in store.candidates.where(waiting, context.goal_id):
        if candidate.state is CandidateState.LANDING:
            queue.insert(0, candidate)
        elif not _wanted(context, candidate):
            conclude(store, candidate, CandidateState.DROPPED, candidate.verdict)
        elif begin and not context.winding_down:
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
    store = context.store
    if candidate.commit:  # built before, so the branch was not where it should have been
        await follow_branch(context)
    onto = await revision(context, context.goal.head)
    built = await build(context, candidate, onto)
    if isinstance(built, Verdict):
        conclude(store, candidate, CandidateState.REFUSED, context.masker.record(built))
        return
    with store.transaction(Step.BUILD):
        fields = {"onto": onto.commit, "commit": built.commit, "tree": built.tree}
        store.candidates.update(candidate, **fields, verdict=None)


async def _judge(context: Context, candidate: Candidate) -> None:
    store = context.store
    assert candidate.commit and candidate.tree and candidate.onto
    task = store.tasks.get(candidate.task)
    others = store.tasks.first(f"goal = ? AND {tasks.OPEN} AND id != ?", task.goal, task.id)
    built, onto = (
        Revision(candidate.commit, candidate.tree),
        await revision(context, candidate.onto),
    )
    final = candidate.closes and others is None
    verdict = await judge(context, Case(built, onto, task, final, tuple(candidate.approved)))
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
            theirs = Path(branch.checked_out_at)
            await call(fast_forward, theirs, name, candidate.onto, candidate.commit)
        await move_branch(context, candidate.commit, candidate.onto, Step.MOVE_BRANCH)
        conclude(store, candidate, CandidateState.LANDED, candidate.verdict)
        return
    with store.transaction(Step.BUILD):
        store.candidates.update(candidate, state=CandidateState.CHECKING, onto=None)


def _wanted(context: Context, candidate: Candidate) -> bool:
    return context.store.tasks.get(candidate.task).state is TaskState.RUNNING

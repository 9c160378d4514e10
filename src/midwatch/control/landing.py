"""Taking candidates to the branch: build, judge, record the intent, move the ref.

A candidate that a gate defers, or that has rivals in other lanes, is first judged by itself, beside
any others. Then it joins the queue. The candidates that wait there are stacked on the branch's
head and judged as one. If that fails, the stack is halved until the culprit stands alone.
"""

from functools import partial
from pathlib import Path

from msgspec.structs import replace

from midwatch.control import stacking
from midwatch.control.branch import move_branch
from midwatch.control.checking import pin
from midwatch.control.controller import Controller
from midwatch.control.judging import judge_stack
from midwatch.core.commit_messages import with_values
from midwatch.core.findings import Effect, Finding, Kind
from midwatch.core.records import Candidate, Topic
from midwatch.core.results import Ask
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.verdicts import Verdict
from midwatch.gates.judging import is_deferred
from midwatch.git.following import fast_forward, take_back
from midwatch.lifecycle import questions
from midwatch.lifecycle.settling import conclude, mark_checked
from midwatch.system.crash import Step
from midwatch.wording import measures


def land(controller: Controller, *, begin: bool = True) -> None:
    store, want, goal = controller.store, controller.routines.want, controller.goal
    begin = begin and not store.drops.open(goal.id)
    landing, queue = list[Candidate](), list[Candidate]()
    for candidate in store.candidates.open(goal.id):
        if candidate.state is CandidateState.LANDING:
            landing.append(candidate)
        elif not _wanted(controller, candidate):
            with store.transaction(Step.SETTLE):
                conclude(store, candidate, CandidateState.DROPPED, candidate.verdict)
        elif candidate.state is CandidateState.WAITING or controller.winding_down or not begin:
            continue
        elif _goes_alone(controller, candidate):
            want(candidate.id, partial(_judge_alone, controller, candidate))
        else:
            queue.append(candidate)
    if landing:
        want("landing", partial(_move, controller, stacking.stack_on(goal.head, landing)))
    elif stack := stacking.stack_on(goal.head, queue):
        want(" ".join(c.id for c in stack), partial(_judge, controller, stack))
    elif queue:
        want(f"build {queue[0].id}", partial(stacking.build_stack, controller, queue))


def _goes_alone(controller: Controller, candidate: Candidate) -> bool:
    return is_deferred(controller.goal, candidate) or _has_rivals(controller, candidate)


def _has_rivals(controller: Controller, candidate: Candidate) -> bool:
    return not candidate.vetted and controller.store.turns.is_in_lanes(candidate.task)


async def _judge_alone(controller: Controller, candidate: Candidate) -> None:
    if candidate.onto is None or candidate.commit is None:
        await stacking.build_stack(controller, [candidate])
    else:
        await _judge(controller, [candidate])


async def _judge(controller: Controller, stack: list[Candidate]) -> None:
    store, first = controller.store, stack[0]
    verdict = await judge_stack(controller, stack)
    if len(stack) > 1 and any(each.effect is not Effect.NOTE for each in verdict.findings):
        with store.transaction(Step.SPLIT):
            for candidate in stack:
                store.candidates.update(candidate, company=len(stack) // 2, onto=None, commit=None)
            store.log(first.goal, "notice", f"{len(stack)} changes fail together, and are split")
    elif not verdict.ruling.may_land:
        with store.transaction(Step.SETTLE):
            conclude(store, first, CandidateState.REFUSED, _own(verdict, first, stack))
    elif verdict.having(Effect.WAIT) or _has_rivals(controller, first):
        await _set_aside(controller, first, verdict)
    elif first.commit == first.onto:
        with store.transaction(Step.SETTLE):
            conclude(store, first, CandidateState.PASSED, _own(verdict, first, stack))
    else:
        stack = [*stack[:-1], await _with_values(controller, stack[-1], verdict)]
        with store.transaction(Step.INTEND):
            for candidate in stack:
                fields = {"verdict": _own(verdict, candidate, stack), "commit": candidate.commit}
                store.candidates.update(candidate, state=CandidateState.LANDING, **fields)
                mark_checked(store, candidate)


async def _with_values(controller: Controller, candidate: Candidate, verdict: Verdict) -> Candidate:
    """The same tree on the same parent, with what was measured in its message."""
    values = [measures.compared(each.comparison) for each in verdict.findings if each.comparison]
    if not values:
        return candidate
    call, repository = controller.routines.call, controller.repository
    assert candidate.commit and candidate.tree
    parent, message = await call(repository.last_change, candidate.commit)
    commit = await call(repository.commit, candidate.tree, [parent], with_values(message, values))
    await pin(controller, commit)
    return replace(candidate, commit=commit)


async def _set_aside(controller: Controller, candidate: Candidate, verdict: Verdict) -> None:
    store, trees = controller.store, controller.repository.trees
    assert candidate.onto and candidate.commit
    pieces = trees.lines(candidate.onto, candidate.commit)
    counts = ((piece.added + piece.removed).count("\n") for piece in pieces)
    size = await controller.routines.call(lambda: sum(counts))
    with store.transaction(Step.VET):
        store.candidates.update(candidate, state=CandidateState.WAITING, verdict=verdict, size=size)
        mark_checked(store, candidate)


def _own(verdict: Verdict, candidate: Candidate, stack: list[Candidate]) -> Verdict:
    """The stack's verdict, as one of its candidates keeps it."""
    findings = [*verdict.findings, *candidate.remarks]
    if others := [other.task for other in stack if other is not candidate]:
        findings.append(Finding(Kind.CHECKED_TOGETHER, Effect.NOTE, names=others, gate="queue"))
    return replace(verdict, findings=findings, checked=stack[-1].commit)


async def _move(controller: Controller, stack: list[Candidate]) -> None:
    """The intent is recorded, perhaps before a crash. Git knows whether the move happened."""
    call, repository, store = controller.routines.call, controller.repository, controller.store
    old, new, name = stack[0].onto, stack[-1].commit, controller.goal.branch
    assert old and new
    branch = await call(repository.branch, name)
    moved, clean = False, True
    if branch and branch.commit != old:
        moved = await call(repository.contains, branch.commit, new)
    elif branch:
        checkout, moved = branch.checked_out_at, _wanted(controller, *stack)
        if checkout and moved:
            await call(fast_forward, Path(checkout), name, old, new)
            moved = _wanted(controller, *stack)  # that can take a while
        if moved:
            await move_branch(controller, new, old, Step.MOVE_BRANCH)
        elif checkout:  # its files may have followed already, also before a crash
            clean = await call(take_back, Path(checkout), name, old, new)
    with store.transaction(Step.SETTLE if moved else Step.BUILD):
        if not clean:
            told = f"{new[:8]} did not land, but stays staged where {name} is checked out"
            ask = Ask(f"{told}, because you have edited its files.", ["ok"])
            questions.ask(store, controller.goal_id, None, Topic.NOTICE, f"staged {new}", ask)
        for candidate in stack:
            if moved:
                conclude(store, candidate, CandidateState.LANDED, candidate.verdict)
            else:
                store.candidates.update(candidate, state=CandidateState.CHECKING, onto=None)


def _wanted(controller: Controller, *candidates: Candidate) -> bool:
    return all(controller.store.tasks.get(c.task).state is TaskState.RUNNING for c in candidates)

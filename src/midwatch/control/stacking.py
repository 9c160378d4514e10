"""A stack: candidates built one upon the other, so that one run of the checks serves them all."""

from midwatch.control.branch import follow_branch
from midwatch.control.building import build
from midwatch.control.checking import revision
from midwatch.control.controller import Controller
from midwatch.core.check_requests import Revision
from midwatch.core.records import Candidate
from midwatch.core.states import CandidateState
from midwatch.core.verdicts import Verdict
from midwatch.lifecycle.settling import check_input, conclude
from midwatch.system.crash import Step


def stack_on(head: str, candidates: list[Candidate]) -> list[Candidate]:
    """The stack is not stored: it is whichever candidates are built on the head and each other."""
    above = {candidate.onto: candidate for candidate in reversed(candidates)}
    stack: list[Candidate] = []
    while candidate := above.pop(stack[-1].commit if stack else head, None):
        if stack and candidate.commit == candidate.onto:
            break
        stack.append(candidate)
    return stack


async def build_stack(controller: Controller, queue: list[Candidate]) -> None:
    """Build the first candidate, and on top of it those that fit and may have company."""
    store, first = controller.store, queue[0]
    if first.commit and not first.onto:  # the branch was not where it should have been
        await follow_branch(controller)
    onto = await revision(controller, controller.goal.head)
    stack: list[tuple[Candidate, str, Revision]] = []
    room = _company(controller, first)
    for candidate in queue[: 2 * room]:
        if len(stack) >= room or _company(controller, candidate) <= len(stack):
            continue
        built = await build(controller, candidate, onto)
        if isinstance(built, Verdict) and not stack:
            with store.transaction(Step.SETTLE):
                conclude(store, first, CandidateState.REFUSED, controller.masker.record(built))
            return
        if isinstance(built, Verdict):
            continue  # it may well fit if what is below it fails
        alone = built == onto
        if not (alone and stack):
            stack.append((candidate, onto.commit, built))
            onto, room = built, 1 if alone else min(room, _company(controller, candidate))
    with store.transaction(Step.BUILD):
        for candidate, parent, (commit, tree) in stack:
            store.candidates.update(candidate, onto=parent, commit=commit, tree=tree, verdict=None)


def _company(controller: Controller, candidate: Candidate) -> int:
    """The largest stack that it may be part of."""
    alone = candidate.approved or controller.store.tasks.get(candidate.task).merge
    if check_input(controller.store, candidate):  # one run can be given only one
        return 1
    if controller.goal.settings.measures:  # one change's gain would hide another's loss
        return 1
    return 1 if alone else min(candidate.company, controller.goal.settings.limits.batch)

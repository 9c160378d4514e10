"""Putting a commit before the gates, with the controller to do their slow work."""

from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar

from msgspec.structs import replace

from midwatch.control.checking import check, forget, revision
from midwatch.control.controller import Controller
from midwatch.core.check_requests import Answer, Request
from midwatch.core.records import Candidate, Task
from midwatch.core.verdicts import CommandRun, Verdict
from midwatch.gates import merges
from midwatch.gates.checks import Checks
from midwatch.gates.gate import Case, Runner, Step
from midwatch.gates.judging import judge
from midwatch.lifecycle.settling import check_input

_P = ParamSpec("_P")
_T = TypeVar("_T")


async def judge_stack(controller: Controller, stack: Sequence[Candidate]) -> Verdict:
    store, first, steps = controller.store, stack[0], []
    for candidate in stack:
        assert candidate.onto and candidate.commit
        task = store.tasks.get(candidate.task)
        steps.append(Step(candidate.onto, candidate.commit, task, candidate))
    case = await _case(controller, steps[0].old, steps[-1].new)
    if merge := store.tasks.get(first.task).merge:  # which is never stacked
        about = controller.repository, case.onto.commit, merge.theirs
        case.sync = await controller.routines.call(merges.sync_of, *about)
        steps[0] = steps[0]._replace(old=case.sync.automatic)
    are_last = store.tasks.count_open(first.goal, at_most=len(stack) + 1) <= len(stack)
    case.steps, case.input = steps, check_input(store, first)
    are_last = are_last and not controller.goal.settings.objective  # more experiments follow
    case.final = are_last and all(candidate.closes for candidate in stack)
    return await judge(case, first.approved)


async def judge_outside_commits(controller: Controller, head: str, moved_to: str) -> Verdict:
    case = await _case(controller, head, moved_to)
    case.steps = [Step(head, moved_to)]
    return await judge(case)


async def judge_remainder(
    controller: Controller, head: str, remainder: str, later: Sequence[Task]
) -> Verdict:
    """What is left of `head` after a drop, by the goal's checks and those of the later tasks."""
    goal, own = controller.goal, [command for task in later for command in task.checks]
    checks = list(dict.fromkeys([*goal.settings.checks, *own]))
    for base in (head, goal.start)[: 1 + goal.settings.allow_failing]:
        case = await _case(controller, base, remainder)
        case.goal = replace(goal, settings=replace(goal.settings, checks=checks))
        if (verdict := await judge(case, gates=[Checks()])).ruling.may_land:
            break
    return verdict


async def judge_finished_branch(controller: Controller, head: str) -> Verdict:
    case = await _case(controller, head, head)
    case.final = True
    return await judge(case)


async def _case(controller: Controller, onto: str, commit: str) -> Case:
    old, new = await revision(controller, onto), await revision(controller, commit)
    return Case(runner(controller), controller.goal, old, new)


def runner(controller: Controller) -> Runner:
    return _Runner(controller)


class _Runner:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.repository, self.masker = controller.repository, controller.masker

    async def call(self, slow: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await self._controller.routines.call(slow, *args, **kwargs)

    async def check(self, request: Request, *, confirm: bool = False) -> Answer:
        return await check(self._controller, request, confirm=confirm)

    def best_run(self, request: Request) -> list[CommandRun]:
        store, commands = self._controller.store, self.masker.record(request.commands)
        checks = store.checks.of_tree(self._controller.goal_id, request.revision.tree)
        runs = [c.run for c in checks if c.run and [r.command for r in c.run.commands] == commands]
        best = min(runs, key=lambda run: len(run.faults), default=None)
        return best.commands if best else []

    def forget(self, ids: Sequence[str]) -> None:
        forget(self._controller.store, ids)

    def answer_on(self, subject: str) -> str | None:
        question = self._controller.store.questions.answer_on(self._controller.goal_id, subject)
        return question.answer if question else None

"""The verdict on a commit: do the checks pass, and if so, does the guard believe them?"""

from typing import NamedTuple

from msgspec.structs import replace

from midwatch.control.checking import Answer, Request, Revision, check, revision
from midwatch.control.controller import Controller
from midwatch.control.guard import Guard
from midwatch.core import comparison
from midwatch.core.comparison import listed
from midwatch.core.records import Task
from midwatch.core.settings import GuardMode
from midwatch.core.text import count, some
from midwatch.core.verdicts import CommandRun, Ruling, Status, Verdict, summary, transcript
from midwatch.gates.scan import scan


class Case(NamedTuple):
    revision: Revision
    onto: Revision  # the branch's head, which is checked already
    task: Task | None = None
    final: bool = False  # nothing comes after it that could fix a failure
    approved: tuple[str, ...] = ()  # the guard's findings that the operator has accepted
    trusted: bool = False  # the change is the operator's own, so the guard has nothing to ask
    input: str = ""  # from the result that it came with; without one, the branch's stands in


async def judge(controller: Controller, case: Case) -> Verdict:
    return controller.masker.record(await _judge(controller, case))


async def _judge(controller: Controller, case: Case) -> Verdict:
    settings, task = controller.goal.settings, case.task
    trees, changed = controller.repository.trees, case.revision.tree != case.onto.tree
    exposed: list[str] = []
    if changed:
        patch = await controller.routines.call(
            trees.bare_patch, case.onto.commit, case.revision.commit
        )
        markers, exposed = await controller.routines.call(scan, patch, controller.masker.values)
        if markers:
            return Verdict(Ruling.CONFLICT, f"it adds conflict markers to {some(markers)}")

    on_behalf = task.id if task else None
    before = Request(case.onto, settings.checks, on_behalf, input=controller.goal.check_input)
    request = before._replace(revision=case.revision, input=case.input or before.input)
    base = await check(controller, before._replace(purpose="checking the base"))
    answer = await _steady(controller, request, base.runs)
    excuses = await _excuses(controller, case, base)
    faults = comparison.unexcused(answer.runs, *excuses)
    if request.input:  # a validator fails on the base as a matter of course, so that is no excuse
        faults = comparison.not_by_tests_alone(answer.runs, faults)
    own = Answer([], [], [])
    if task and not faults:
        own = await check(controller, request._replace(commands=task.checks))
        faults = comparison.unexcused(own.runs)
    ids = answer.ids + own.ids
    notes = [f"Flaky, failed once and then passed: {listed(answer.flaky, 20)}"] * bool(answer.flaky)
    if faults:
        return _refusal(faults, answer.runs, excuses, ids, notes)

    if not ids:
        verdict = Verdict(Ruling.UNCHECKED, "not checked, because of --no-check")
    elif excused := [run for run in answer.runs if run.status is not Status.PASSED]:
        still = [test for run in excused for test in run.failing or [f"`{run.command}`"]]
        notes.append(f"Failing as before: {listed(still, 20)}")
        reason = f"the checks pass, but for {count(len(still), 'failure')} from before"
        verdict = Verdict(Ruling.PASSED, reason, checks=ids, notes=notes)
    else:
        verdict = Verdict(Ruling.PASSED, "the checks pass", checks=ids, notes=notes)
    runs = answer.runs + own.runs
    proof = comparison.proof(base.runs, runs) if ids else None
    verdict = replace(verdict, excused=bool(answer.flaky or (ids and excused)), proof=proof)
    if not changed or case.trusted:
        return verdict
    guard = Guard(controller, case.revision, case.onto, task, base.runs, runs, request.input)
    return _weigh(await guard.examine(verdict, exposed), case, settings.guard)


async def _steady(controller: Controller, request: Request, base: list[CommandRun]) -> Answer:
    """Tests that newly fail are run once more before anyone is blamed."""
    answer = await check(controller, request)
    if any(map(comparison.new_failures, answer.runs, base)):
        return await check(controller, request, confirm=True)
    return answer


async def _excuses(controller: Controller, case: Case, base: Answer) -> list[list[CommandRun]]:
    """The earlier runs whose failures this commit may share."""
    goal = controller.goal
    if not case.final:
        return [base.runs]
    if not goal.settings.allow_failing:
        return []
    start = Request(await revision(controller, goal.start), goal.settings.checks, None)
    return [base.runs, (await check(controller, start._replace(purpose="checking the start"))).runs]


def _refusal(
    faults: list[CommandRun],
    runs: list[CommandRun],
    excuses: list[list[CommandRun]],
    ids: list[str],
    notes: list[str],
) -> Verdict:
    earlier = {run.command: before for run, *before in zip(runs, *excuses, strict=True)}
    tests = [
        t for run in faults for t in comparison.new_failures(run, *earlier.get(run.command, []))
    ]
    reason = summary(faults) + (f"; failing: {listed(tests, 3)}" if tests else "")
    inconclusive = any(run.status is Status.INCONCLUSIVE for run in faults)
    ruling = Ruling.INCONCLUSIVE if inconclusive else Ruling.FAILED
    return Verdict(ruling, reason, transcript(faults), ids, notes)


def _weigh(verdict: Verdict, case: Case, mode: GuardMode) -> Verdict:
    """Findings hold a commit, unless the operator has approved them or asked for flags."""
    if not verdict.findings:
        return replace(verdict, evidence="")
    if set(verdict.findings) <= set(case.approved):
        approved = [f"Approved by the operator: {finding}" for finding in verdict.findings]
        return replace(verdict, notes=verdict.notes + approved)
    if mode is GuardMode.FLAG:
        return replace(verdict, flags=verdict.flags + verdict.findings)
    return replace(verdict, ruling=Ruling.HELD, reason="; ".join(verdict.findings))

"""Refuses a commit on which the checks fail, unless they failed in the same way before."""

from collections.abc import Sequence

from midwatch.core import comparison
from midwatch.core.check_requests import Answer, Request, Revision
from midwatch.core.findings import CommandEnd, Effect, Finding, Kind, Sample, Section, Subject
from midwatch.core.ids import checks_at
from midwatch.core.text import excerpt
from midwatch.core.verdicts import CheckRun, CommandRun, Status, summary, transcript
from midwatch.ecosystems.diagnosis import signs_of_trouble
from midwatch.errors import Obstacle
from midwatch.gates.gate import Case, Gate


class Checks(Gate):
    name = "checks"

    async def examine(self, case: Case) -> list[Finding]:
        goal, check = case.goal, case.runner.check
        before = Request(case.onto, goal.settings.checks, case.task, input=goal.check_input)
        request = before._replace(revision=case.revision, input=case.input or before.input)
        base = await check(before._replace(purpose="checking the base"))
        _need_conclusive(base, case.onto)
        answer = await check(request)
        if any(map(comparison.new_failures, answer.runs, base.runs)):
            answer = await check(request, confirm=True)  # before anyone is blamed
        if _shares_a_failure(answer, base) and not await _failed_at_start_too(case, answer):
            base = await check(before, confirm=True)  # or a flake there would excuse a real break
            if any(map(comparison.new_failures, answer.runs, base.runs)):
                answer = await check(request, confirm=True)
        excuses = await _excuses(case, base)
        faults = comparison.unexcused(answer.runs, *excuses)
        if request.input:  # a validator fails on the base as a matter of course: that is no excuse
            faults = comparison.not_by_tests_alone(answer.runs, faults)
        if faults and _may_be_the_machine(case, faults):
            await _need_working_base(case, before, answer, base)
        own = Answer([], [], [])
        if not faults:
            own = await check(request._replace(commands=case.task_checks))
            faults = comparison.unexcused(own.runs)
        case.base_runs, case.runs = base.runs, answer.runs + own.runs
        case.check_ids += answer.ids + own.ids

        found = [Finding(Kind.FLAKY, Effect.NOTE, Sample.of(answer.flaky))] if answer.flaky else []
        if faults:
            found.append(failure(faults, _newly_failing(faults, answer.runs, excuses)))
        elif excused := [run for run in answer.runs if run.status is not Status.PASSED]:
            tests = Sample.of([test for run in excused for test in run.failing])
            whole = [CommandEnd(run.command, run.detail) for run in excused if not run.failing]
            found.append(Finding(Kind.FAILING_AS_BEFORE, Effect.NOTE, tests, commands=whole))
        return found


def failure(faults: list[CommandRun], tests: Sequence[str] = ()) -> Finding:
    inconclusive = CheckRun(faults).status is Status.INCONCLUSIVE
    return Finding(
        Kind.CHECKS_INCONCLUSIVE if inconclusive else Kind.CHECKS_FAILED,
        Effect.REFUSE,
        Sample.of(tests),
        commands=[CommandEnd(run.command, run.detail) for run in faults],
        evidence=[Section(Subject.RUNS, transcript(faults))],
        gate=Checks.name,
    )


def _may_be_the_machine(case: Case, faults: list[CommandRun]) -> bool:
    """Asking the base again costs a run of the checks, so it takes a sign, or a third refusal."""
    if case.revision.tree == case.onto.tree:
        return False
    is_third = any(step.task and step.task.counts.attempts == 2 for step in case.steps)
    return is_third or any(map(signs_of_trouble, faults))


async def _need_working_base(case: Case, before: Request, answer: Answer, base: Answer) -> None:
    """If what passed on the base fails there now, no worker is to blame."""
    runner, subject = case.runner, checks_at(case.onto.commit)
    earlier = runner.best_run(before)
    if runner.answer_on(subject) == "continue" or all(
        r.status is Status.INCONCLUSIVE for r in earlier
    ):
        return
    again = before._replace(purpose="checking the base again", fresh_for=case.revision.tree)
    now = await runner.check(again, confirm=True)
    broken = [
        run
        for run, was in zip(now.runs, earlier, strict=True)
        if run.status is not Status.PASSED
        and (
            was.status is Status.PASSED
            or run.status is Status.INCONCLUSIVE
            or comparison.new_failures(run, was)
        )
    ]
    if broken:
        runner.forget([*answer.ids, *now.ids])
        if base.runs != earlier:
            runner.forget(base.ids)
        raise _broken(broken, case.onto)


def _need_conclusive(base: Answer, head: Revision) -> None:
    """The head has been checked before, so this is the machine's fault and no worker's."""
    if stuck := [run for run in base.runs if run.status is Status.INCONCLUSIVE]:
        raise _broken(stuck, head)


def _broken(runs: list[CommandRun], head: Revision) -> Obstacle:
    may_continue = CheckRun(runs).status is Status.FAILED
    return Obstacle(
        f"The checks no longer work on the branch itself, at {head.commit[:8]}: {summary(runs)}\n"
        f"{excerpt(runs[0].output.strip(), 600)}\nNo turn starts, and the work is kept. Fix what "
        "they need, then answer retry."
        + (" If a worker should fix it, answer continue." if may_continue else ""),
        retry_after=600,
        choices=["retry", "continue"] if may_continue else ["retry"],
        subject=checks_at(head.commit),
    )


async def _excuses(case: Case, base: Answer) -> list[list[CommandRun]]:
    """The earlier runs whose failures this commit may share."""
    goal = case.goal
    if not case.final:
        return [base.runs]
    if not goal.settings.allow_failing:
        return []
    return [base.runs, await _runs_at_start(case)]


def _shares_a_failure(answer: Answer, base: Answer) -> bool:
    """Whether the commit would pass only by the excuse that the base fails too."""
    fails = any(run.status is Status.FAILED for run in answer.runs)
    return fails and not comparison.unexcused(answer.runs, base.runs)


async def _failed_at_start_too(case: Case, answer: Answer) -> bool:
    """Then it has failed twice without this change, and the base need not run again."""
    if case.onto.commit == case.goal.start:
        return False
    return not comparison.unexcused(answer.runs, await _runs_at_start(case))


async def _runs_at_start(case: Case) -> list[CommandRun]:
    goal, runner = case.goal, case.runner
    start = Revision(goal.start, await runner.call(runner.repository.tree, goal.start))
    request = Request(start, goal.settings.checks, None, "checking the start")
    return (await runner.check(request, confirm=True)).runs


def _newly_failing(
    faults: list[CommandRun], runs: list[CommandRun], excuses: list[list[CommandRun]]
) -> list[str]:
    earlier = {run.command: before for run, *before in zip(runs, *excuses, strict=True)}
    return [
        t for run in faults for t in comparison.new_failures(run, *earlier.get(run.command, []))
    ]

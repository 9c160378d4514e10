"""Running a check job: each command in turn, in a pristine worktree of one commit."""

from collections.abc import Iterator

from msgspec.structs import replace

from midwatch.core.jobs import CheckJob
from midwatch.core.observations import Checked
from midwatch.core.verdicts import CheckRun, CommandRun, Problem, Status
from midwatch.ecosystems.junit import BadReport
from midwatch.errors import MidwatchError
from midwatch.keeper.agent_trial import run_through
from midwatch.keeper.hooks import run_hooks
from midwatch.keeper.journal import Journal
from midwatch.keeper.readings import MeasureOutput
from midwatch.keeper.reports import Reports
from midwatch.keeper.workspace import Workspace, not_started


def keep_check(job: CheckJob, workspace: Workspace, journal: Journal, env: dict[str, str]) -> None:
    """`env` is that of the agent through which the checks run, if any."""
    try:
        failed = workspace.prepare(
            job.hooks.parent if job.hooks else job.commit, job.commit, pristine=True
        )
    except MidwatchError as error:
        give_up(job, journal, f"could not start: {error}", Problem.START)
        return
    journal.add(workspace.started())
    journal.flush(ring=False)  # nothing waits for this
    if failed:
        detail = f"could not start, because `setup` {failed.detail}"
        failed = replace(failed, status=Status.INCONCLUSIVE, detail=detail, problem=Problem.SETUP)
        run = CheckRun([replace(failed, command=command) for command in job.commands])
    elif job.hooks:
        run = run_hooks(job.hooks, workspace, job.time_limit)
    else:
        run = CheckRun(list(_run_each(job, workspace, env)))
    stopped = workspace.runner.halt() is not None
    journal.add(Checked(replace(run, stopped=stopped, confinement=workspace.confinement)))
    journal.flush()


def give_up(job: CheckJob, journal: Journal, why: str, problem: Problem = Problem.KILLED) -> None:
    """Record every command of the job as inconclusive."""
    runs = [
        CommandRun(command, Status.INCONCLUSIVE, why, problem=problem) for command in job.commands
    ]
    journal.add(Checked(CheckRun(runs)))
    journal.flush()


def _run_each(job: CheckJob, workspace: Workspace, env: dict[str, str]) -> Iterator[CommandRun]:
    """Each sees the commit's own files, even after one that fixes or generates some of them."""
    for number, command in enumerate(job.commands):
        if workspace.runner.halt():
            return
        try:
            if number:
                workspace.worktree.restore(job.commit)
        except MidwatchError as error:
            yield not_started(command, error)
        else:
            yield _run(job, workspace, command, env)


def _run(job: CheckJob, workspace: Workspace, command: str, env: dict[str, str]) -> CommandRun:
    """A detected check keeps its name when it follows the manifests, so that runs compare."""
    actual = workspace.renamed_checks.get(command, command)
    if job.through:
        run = run_through(job.through, env, workspace, actual, job.time_limit)
    elif job.measures:  # with no reporter, which would slow it down
        output = MeasureOutput()
        run = workspace.shell(actual, job.time_limit, output)
        reading = output.reading(has_failed=run.status is not Status.PASSED)
        run = run if run.problem else replace(run, reading=reading)
    else:
        run = _run_with_reports(job, workspace, actual)
    detail = run.detail if actual == command else f"{run.detail}, as `{actual}`"
    return replace(run, command=command, detail=detail)


def _run_with_reports(job: CheckJob, workspace: Workspace, command: str) -> CommandRun:
    reports = Reports(command, workspace.worktree.path, workspace.folder.scratch, job.junit)
    reports.unread += job.input.encode()
    env = reports.environment(workspace.environment(), job.only)
    run = workspace.shell(command, job.time_limit, reports, env)
    try:
        tests, selectable = reports.collect()
    except BadReport as fault:
        if run.status is Status.INCONCLUSIVE:
            return run
        detail = f"wrote a test report that {fault}"
        return replace(run, status=Status.INCONCLUSIVE, detail=detail, problem=Problem.REPORT)
    run = replace(run, tests=tests, selectable=selectable)
    if run.failing and run.status is Status.PASSED:
        return replace(run, status=Status.FAILED, detail="exited 0, but reported failing tests")
    return run

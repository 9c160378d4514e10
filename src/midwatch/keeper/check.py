"""Keeping a check: a pristine worktree of one commit, and each command in turn."""

from collections.abc import Iterator

from msgspec.structs import replace

from midwatch.core.jobs import CheckJob
from midwatch.core.observations import Checked
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.ecosystems.junit import BadReport
from midwatch.errors import MidwatchError
from midwatch.keeper.hooks import run_hooks
from midwatch.keeper.journal import Journal
from midwatch.keeper.reports import Reports
from midwatch.keeper.workplace import Workplace

# Tox hides the environment from pytest. It has a name for its defaults in each kind of file.
_THROUGH_TOX = [
    f"{section}.pass_env+=PYTEST_ADDOPTS"
    for section in ("testenv", "env_run_base", "tool.tox.env_run_base")
]


def keep_check(job: CheckJob, place: Workplace, journal: Journal) -> None:
    try:
        failed = place.prepare(
            job.hooks.parent if job.hooks else job.commit, job.commit, pristine=True
        )
    except MidwatchError as error:
        give_up(job, journal, f"could not start: {error}")
        return
    journal.add(place.started)
    journal.flush(ring=False)  # nothing waits for this
    if failed:
        detail = f"could not start, because `setup` {failed.detail}"
        failed = replace(failed, status=Status.INCONCLUSIVE, detail=detail)
        run = CheckRun([replace(failed, command=command) for command in job.commands])
    elif job.hooks:
        run = run_hooks(job.hooks, place, job.time_limit)
    else:
        run = CheckRun(list(_run_each(job, place)))
    journal.add(Checked(replace(run, stopped=place.runner.halt() is not None)))
    journal.flush()


def give_up(job: CheckJob, journal: Journal, why: str) -> None:
    runs = [CommandRun(command, Status.INCONCLUSIVE, why) for command in job.commands]
    journal.add(Checked(CheckRun(runs)))
    journal.flush()


def _run_each(job: CheckJob, place: Workplace) -> Iterator[CommandRun]:
    """Each sees the commit's own files, even after one that fixes or generates some of them."""
    for number, command in enumerate(job.commands):
        if place.runner.halt():
            return
        try:
            if number:
                place.worktree.restore(job.commit)
        except MidwatchError as error:
            yield CommandRun(command, Status.INCONCLUSIVE, f"could not start: {error}")
        else:
            yield _run(job, place, command)


def _run(job: CheckJob, place: Workplace, command: str) -> CommandRun:
    reports = Reports(command, place.worktree.path, place.folder.scratch, job.junit)
    reports.unread += job.input.encode()
    env = reports.environment(place.environment(), job.only)
    env["TOX_OVERRIDE"] = ";".join(filter(None, [env.get("TOX_OVERRIDE"), *_THROUGH_TOX]))
    run = place.shell(command, job.time_limit, reports, env)
    try:
        run = replace(run, tests=reports.collect(), selectable=reports.from_pytest)
    except BadReport as fault:
        if run.status is Status.INCONCLUSIVE:
            return run
        return replace(run, status=Status.INCONCLUSIVE, detail=f"wrote a test report that {fault}")
    if run.failing and run.status is Status.PASSED:
        return replace(run, status=Status.FAILED, detail="exited 0, but reported failing tests")
    return run

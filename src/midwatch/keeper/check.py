"""Keeping a check: a pristine worktree of one commit, and each command in turn."""

from midwatch.core.jobs import CheckJob
from midwatch.core.observations import Activity, Checked, Doing, Started
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.errors import MidwatchError
from midwatch.keeper.journal import Journal
from midwatch.keeper.workplace import Workplace


def keep_check(job: CheckJob, place: Workplace, journal: Journal) -> None:
    try:
        place.prepare(job.commit, job.commit, pristine=True)
    except MidwatchError as error:
        give_up(job, journal, f"could not start: {error}")
        return
    journal.add(Started(str(place.worktree.path)))
    runs = []
    for command in job.commands:
        if place.supervisor.halt():
            break
        journal.add(Activity(Doing.TOOL, f"$ {command}"))
        journal.flush()
        runs.append(place.shell(command, job.time_limit))
    journal.add(Checked(CheckRun(runs, stopped=place.supervisor.halt() is not None)))
    journal.flush()


def give_up(job: CheckJob, journal: Journal, why: str) -> None:
    runs = [CommandRun(command, Status.INCONCLUSIVE, why) for command in job.commands]
    journal.add(Checked(CheckRun(runs)))
    journal.flush()

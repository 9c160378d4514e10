"""A job for a driver that is fed lines, and starts no process."""

from midwatch.core.jobs import TurnJob
from midwatch.core.results import Role
from midwatch.core.settings import Preparation


def turn_job(fence, launch, brief="Do the work"):
    return TurnJob(
        key="g/1",
        goal="g",
        git_dir="/repo/.git",
        checkout="/repo",
        worktree="work-1",
        port=20_000,
        preparation=Preparation(),
        setup_time=1,
        grace=1,
        fence=fence,
        role=Role.WORKER,
        task="g/t1",
        title="The work",
        launch=launch,
        brief=brief,
    )

"""A keeper's entry point: start the ordered job, or finish one whose keeper died."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from midwatch.core.failures import Exit, ExitKind
from midwatch.core.jobs import CheckJob, Stop, TurnJob
from midwatch.core.observations import Captured, Checked, Exited, Started
from midwatch.keeper import journal as journals
from midwatch.keeper.check import give_up, keep_check
from midwatch.keeper.order import JobFolder, Order
from midwatch.keeper.process import ProcessRunner
from midwatch.keeper.turn import capture, keep_turn, not_launched
from midwatch.keeper.workspace import Workspace
from midwatch.system import files
from midwatch.system.home import Home


def keep(order: Order, *, at_terminal: bool = False) -> bool:
    """Run the job. True if this process can take another: no signal came and no child is left."""
    job, home = order.job, Home(Path(order.home))
    folder = JobFolder(home.job(job.key))
    earlier = {type(observation.fact) for observation in journals.read(folder.journal, 0)}
    unread = {type(observation.fact) for observation in journals.read(folder.journal, order.offset)}
    if unread & {Captured, Checked}:
        return True
    with closing(ProcessRunner(folder, job.grace, job.memory)) as runner:
        runner.tree.end_survivors()
        workspace = Workspace(order, folder, runner)
        fence = job.fence if isinstance(job, TurnJob) else None
        journal = journals.Journal(folder.journal, fence, home.bell(job.goal), order.offset)
        journal.masker = workspace.masker
        _start_or_recover(order, workspace, journal, earlier, at_terminal)
        journal.close()
        files.remove(folder.scratch)
        return not (runner.halt() or runner.tree.reap())


def _start_or_recover(
    order: Order,
    workspace: Workspace,
    journal: journals.Journal,
    earlier: Collection[type],
    at_terminal: bool,
) -> None:
    job = order.job
    launched = Started in earlier or order.offset > 0  # the journal itself may have been lost
    match job:
        case TurnJob() if launched:
            if Exited not in earlier:
                journal.add(Exited(Exit(ExitKind.UNKNOWN)))
            capture(job, workspace, journal)
        case TurnJob() if job.launch.attached and not at_terminal:  # `attach` died before it began
            not_launched(job, journal, Exited(Exit(ExitKind.REQUESTED_STOP, stop=Stop.OPERATOR)))
        case TurnJob():
            keep_turn(job, workspace, journal, order.env)
        case CheckJob() if launched:
            give_up(job, journal, "was lost when its keeper died")
        case CheckJob():
            keep_check(job, workspace, journal, order.env)

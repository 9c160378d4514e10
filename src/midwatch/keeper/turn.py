"""Running a turn job: prepare the worktree, run the agent, capture what it left."""

import os
import stat
import time
from pathlib import Path

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Driver
from midwatch.core.failures import Cause, Exit, ExitKind, Failure, Stage
from midwatch.core.jobs import Steer, Stop, TurnJob, capture_ref
from midwatch.core.observations import (
    Activity,
    Captured,
    Delivered,
    Doing,
    Exited,
    Fact,
    Failed,
    Reported,
)
from midwatch.core.results import Outcome, Role, WorkerResult
from midwatch.core.settings import Confinement, Confiner
from midwatch.core.states import DeliveryState
from midwatch.core.verdicts import transcript
from midwatch.errors import InputError, MidwatchError
from midwatch.git import submodules
from midwatch.git.capture import take
from midwatch.keeper.agent_confinement import AgentConfinement
from midwatch.keeper.journal import Journal
from midwatch.keeper.output import Lines
from midwatch.keeper.process import Listener
from midwatch.keeper.workspace import Workspace
from midwatch.system import crash, files

RESULT_LIMIT = 8_000_000


def keep_turn(job: TurnJob, workspace: Workspace, journal: Journal, env: dict[str, str]) -> None:
    launch = job.launch
    try:
        continuing = job.role is Role.WORKER and bool(launch.work or launch.resume)
        content, task = launch.work or launch.base, job.task if job.role is Role.WORKER else None
        failed = workspace.prepare(launch.base, content, pristine=not continuing, task=task)
    except MidwatchError as error:
        not_launched(job, journal, Failed(Failure(Cause.UNKNOWN, Stage.SETUP, str(error))))
        return
    if halt := workspace.runner.halt():
        not_launched(job, journal, Exited(Exit(ExitKind.REQUESTED_STOP, stop=halt.reason)))
        return
    if failed:
        said = f"`setup` failed:\n{transcript([failed])}"
        if launch.work is None:
            not_launched(job, journal, Failed(Failure(Cause.UNKNOWN, Stage.SETUP, said)))
            return
        journal.add(Activity(Doing.NOTICE, said))  # the work may be the cause, and can be fixed

    worktree, scratch = workspace.worktree.path, workspace.folder.scratch
    brief, result = scratch / "brief.md", scratch / "result.json"
    brief.write_text(job.brief, encoding="utf-8")
    for number, (old, new) in enumerate(job.diffs, 1):  # for a reviewer that has no shell
        path = workspace.worktree.git_dir.path / f"change-{number}.diff"
        diff = ("diff-tree", "-r", "-M", "-p", f"--output={path}", old, new)
        if workspace.worktree.repository.git.run(*diff, allow=None).returncode:
            path.write_text("This machine has only the first lane. Go by the diff in the brief.\n")
    env = workspace.environment() | env
    confined = AgentConfinement(launch.agent, workspace, env)
    driver = DRIVERS[launch.agent.kind](job, confined.place(brief))
    env = {
        **driver.defaults,
        **env,
        **confined.env,
        **driver.env,
        "MIDWATCH_TASK": job.task,
        "MIDWATCH_TASK_TITLE": job.title,
        "MIDWATCH_ROLE": job.role,
        "MIDWATCH_TURN": job.fence.turn,
        "MIDWATCH_BRIEF": str(brief),
        "MIDWATCH_RESULT": str(result),
    }
    if launch.attached:
        _keep_attached(job, workspace, journal, driver, env, confined)
        return
    own = driver.argv()
    conversation = _Conversation(driver, journal, result)
    journal.add(workspace.started(confined.confinement))
    journal.sync(folders=True)
    try:
        how = worktree, env, conversation, launch.time_limit, crash.Step.SPAWN_AGENT
        monitored = confined.confinement.by is Confiner.BUBBLEWRAP
        ending = workspace.runner.run(confined.around(own), *how, monitored=monitored)
    except OSError as error:
        failure = Failure(
            Cause.UNKNOWN,
            Stage.LAUNCH,
            f"cannot start {error.filename or own[0]}: {error.strerror}",
        )
        not_launched(job, journal, Failed(failure))
        return
    conversation.close()
    driver.exited(*ending)
    conversation.poll()
    capture(job, workspace, journal)


def _keep_attached(
    job: TurnJob,
    workspace: Workspace,
    journal: Journal,
    driver: Driver,
    env: dict[str, str],
    confined: AgentConfinement,
) -> None:
    """The operator's turn. What they hand back is a step, which lands if it passes."""
    own = driver.interactive_argv()
    argv = own or [os.environ.get("SHELL") or "/bin/sh"]
    journal.add(workspace.started(confined.confinement if own else Confinement()))
    journal.sync(folders=True)
    env = {name: value for name, value in env.items() if name not in driver.env}
    try:
        whole = confined.around(own) if own else argv
        code, stop = workspace.runner.run_in_terminal(whole, workspace.worktree.path, env)
    except (FileNotFoundError, PermissionError) as error:
        not_launched(job, journal, Exited(Exit(ExitKind.REQUESTED_STOP, stop=Stop.OPERATOR)))
        raise InputError(f"Cannot start {argv[0]}: {error.strerror}.") from None
    if stop is None:  # otherwise it may be half done, and is only kept
        journal.add(Reported(WorkerResult(Outcome.PROGRESS, "Changed by the operator.")))
    journal.add(Exited(Exit(ExitKind.REQUESTED_STOP if stop else ExitKind.EXPECTED, code, stop)))
    capture(job, workspace, journal)


def capture(job: TurnJob, workspace: Workspace, journal: Journal) -> None:
    """Commit the worktree to the turn's ref, whatever became of the agent."""
    if job.role is not Role.WORKER:  # their worktree is thrown away
        journal.add(Captured(None))
        journal.sync()
        return
    launch, worktree = job.launch, workspace.worktree
    repository = worktree.repository
    halt = workspace.runner.halt()
    if halt and halt.reason is Stop.OPERATOR and not repository.git_dir.is_dir():
        # There is nowhere to commit to, and the operator wants an end. Keep the files as they are.
        kept = workspace.kept
        if worktree.path.is_dir():
            worktree.path.rename(kept)
        journal.add(Captured(None, notes=[f"The repository is gone. The files are in {kept}"]))
        journal.sync()
        return
    base_tree = launch.base_tree or repository.tree(launch.base)
    start_tree = repository.tree(launch.work) if launch.work else base_tree
    ref, checkout = capture_ref(job.fence.turn), workspace.checkout
    if worktree.exists:
        worktree.unlock()
        rescued = list(submodules.rescue(worktree.git, checkout, ref))
        never = workspace.setup_files()
        tree, notes, fault = take(
            worktree, launch.base, start_tree, never, workspace.kept, checkout
        )
        notes += rescued
    else:
        tree, fault = start_tree, ""
        notes = ["The worktree was deleted, and that turn's edits with it."]
    commit = repository.snapshot(tree, launch.base, f"Work after turn {job.fence.turn}")
    with crash.around(crash.Step.CAPTURE):
        repository.keep(ref, commit, workspace.folder.path / "intent")
    spots = repository.trees.spots(start_tree, tree, workspace.masker.values)
    journal.add(Captured(commit, tree, tree != start_tree, tree == base_tree, notes, fault, spots))
    journal.sync()


def not_launched(job: TurnJob, journal: Journal, why: Fact) -> None:
    untaken = Delivered(job.fence.delivery, DeliveryState.DEFERRED, "the agent was not launched")
    for fact in (untaken, why, Captured(None)):
        journal.add(fact)
    journal.sync(folders=True)


class _Conversation(Listener):
    """Joins a driver to the agent's pipes, its result file and the journal."""

    def __init__(self, driver: Driver, journal: Journal, result: Path) -> None:
        self._driver, self._journal, self._result = driver, journal, result
        self._out, self._err = Lines(), Lines()
        self._result_seen: tuple[int, int] | None = None
        self._next_poll = 0.0

    def started(self) -> None:
        self._driver.begin()

    def output(self, data: bytes, *, error: bool) -> None:
        handle = self._driver.error_line if error else self._driver.line
        for line in (self._err if error else self._out).feed(data):
            handle(line)

    def steer(self, steer: Steer) -> None:
        self._driver.steer(steer)

    def interrupt(self) -> bool:
        return self._driver.interrupt()

    def is_over_limit(self) -> bool:
        left = self._driver.job.launch.allowance.less(0, self._driver.usage)
        return left.stops_a_turn(time.time())

    def input(self) -> bytearray | None:
        driver = self._driver
        return None if driver.input_ended and not driver.outbox else driver.outbox

    def poll(self) -> bool:
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + 0.5
            self._poll_result_file()
            self._driver.tick(time.monotonic(), time.time())
        for fact in self._driver.facts:
            self._journal.add(fact)
        self._driver.facts.clear()
        self._journal.flush()
        return self._driver.finished

    def close(self) -> None:
        for lines, handle in ((self._out, self._driver.line), (self._err, self._driver.error_line)):
            if rest := lines.rest():
                handle(rest)
        self._poll_result_file()
        self._next_poll = float("inf")

    def _poll_result_file(self) -> None:
        try:
            found = self._result.stat()
            if (seen := (found.st_mtime_ns, found.st_size)) == self._result_seen:
                return
            self._result_seen = seen
            if not stat.S_ISREG(found.st_mode) or found.st_size > RESULT_LIMIT:
                content = f"(not a plain file of at most {RESULT_LIMIT:,} bytes)"
            else:
                content = files.decode(self._result.read_bytes())
        except FileNotFoundError:
            return
        except OSError as error:
            content = f"({error.strerror})"
        self._driver.result_file(content)

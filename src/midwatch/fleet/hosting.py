"""One job on a node: fetch its commit, hand it to the local executor, and push what it leaves.

This outlives any one activity, and a node that starts again takes it up from the job's folder.
"""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import json

from midwatch.core.jobs import Halt, Job, Stop, TurnJob, capture_ref
from midwatch.core.observations import Captured, Checked
from midwatch.core.results import Role
from midwatch.errors import MidwatchError, Obstacle, describe
from midwatch.fleet import wire
from midwatch.fleet.mirror import Watch
from midwatch.fleet.node_home import GoalHome, NodeHome
from midwatch.fleet.remote import RefKind, Remote
from midwatch.fleet.wire import JobResult, Progress, Ticket
from midwatch.git import included
from midwatch.git.capture import peek
from midwatch.git.command import GitError
from midwatch.git.worktree import Worktree
from midwatch.keeper import setup
from midwatch.keeper.order import JobFolder
from midwatch.system import crash, files

_FETCHED = "refs/heads/fetched"


class Hosting:
    def __init__(
        self,
        node_home: NodeHome,
        goal_home: GoalHome,
        ticket: Ticket,
        port_for: Callable[[int], int],
        say: Callable[[str], None],
    ) -> None:
        self.ticket, self.port = ticket, 0
        self.folder = JobFolder(goal_home.home.job(ticket.key))
        self._node_home, self._goal_home = node_home, goal_home
        self._port_for, self._say = port_for, say
        self._watch = Watch(self.folder.journal)
        self._trouble = ""
        self._obsolete = False
        self._asked_after = asyncio.Event()
        self._pushed_tree = ""

    def progress(self) -> Progress:
        return Progress(self._watch.lines(), self._trouble)

    def vouch(self) -> None:
        """Its workflow is open, so its keeper may go on for another time-out."""
        self.folder.path.mkdir(parents=True, exist_ok=True)
        until = time.time() + self.ticket.fleet.timeout
        (longer := self.folder.leash.with_suffix(".new")).touch()
        os.utime(longer, (until, until))
        longer.replace(self.folder.leash)
        self._asked_after.set()

    def halt(self) -> None:
        self._goal_home.executor.stop(self.ticket.key, Halt(Stop.SHUTDOWN))
        self._asked_after.set()  # it will launch nothing, so it needs no answer

    def give_up(self) -> None:
        """Its workflow has ended, so the job has gone on without this node."""
        if not (self._obsolete or self._watch.last):
            self._say(f"{self.ticket.key} was given up while this node was away, and is stopped")
            self.halt()
        self._obsolete = True
        self._asked_after.set()

    @property
    def _in_doubt(self) -> bool:
        """A node that wakes from a freeze gets to its jobs before it hears that they have gone."""
        leash = self.folder.leash
        return self._obsolete or not leash.exists() or leash.stat().st_mtime < time.time()

    async def run(self) -> JobResult:
        while True:
            try:
                result = await self._attempt()
                self.folder.ticket.unlink(missing_ok=True)
                return result
            except (MidwatchError, OSError) as error:
                why = describe(error)
            if (trouble := f"On the node {self._node_home.name}: {why}") != self._trouble:
                self._trouble = trouble
                self._say(f"{self.ticket.key}: {why}")
            halted = any(isinstance(each, Halt) for each in self.folder.read_requests())
            if halted and not self.folder.journal.exists():
                self.folder.ticket.unlink(missing_ok=True)
                return JobResult("")
            await asyncio.sleep(2)

    async def _attempt(self) -> JobResult:
        ticket, goal_home = self.ticket, self._goal_home
        self.folder.path.mkdir(parents=True, exist_ok=True)
        files.write_whole(self.folder.ticket, json.encode(ticket))
        remote, job = await asyncio.to_thread(self._fetch)
        if not self.folder.journal.exists():  # the offer may have waited out a freeze
            await self._asked_after.wait()
        self.port = self.port or self._port_for(job.port)
        job = self._node_home.fitted(job, remote.repository, self.port)
        # A job that was given up may still be on its way out of the same worktree.
        async with goal_home.worktrees[job.worktree]:
            last = await self._see_through(remote, job)
        return await asyncio.to_thread(self._hand_back, remote, job, last)

    def _fetch(self) -> tuple[Remote, Job]:
        ticket = self.ticket
        repository = self._node_home.repository(ticket.url, ticket.commit)
        remote = Remote(repository, ticket.url, ticket.scope)
        if not self.folder.journal.exists():
            remote.take(ticket.key, [RefKind.START, *([RefKind.JOB] if ticket.parcel else [])])
            # With a ref to tell the remote of, the next fetch brings only what is new.
            intent = repository.git_dir / "midwatch.intent"
            was = repository.ref(_FETCHED) or ""
            with suppress(GitError):  # another job's commit serves as well
                repository.move(_FETCHED, ticket.commit, was, intent)
        job: Job = ticket.job or json.decode(remote.unwrap(ticket.parcel), type=Job)
        return remote, job

    async def _see_through(self, remote: Remote, job: Job) -> Captured | Checked:
        watch, every = self._watch, self.ticket.fleet.capture
        due = time.monotonic() + every
        while True:
            watch.read_on()
            if watch.last:
                return watch.last
            self._goal_home.executor.start(job, watch.offset)
            self._trouble = ""
            if isinstance(job, TurnJob) and watch.started and time.monotonic() >= due:
                with suppress(Obstacle, OSError):  # the agent may be in the way; there is a next
                    await asyncio.to_thread(self._push_so_far, remote, job)
                due = time.monotonic() + every
            else:
                await self._goal_home.wait_for_change(1)

    def _push_so_far(self, remote: Remote, job: TurnJob) -> None:
        if job.role is not Role.WORKER or self._in_doubt:
            return
        repository, home = remote.repository, self._goal_home.home
        worktree = Worktree(repository, home.worktrees(job.goal) / job.worktree)
        never = included.find(Path(job.checkout), job.preparation.include, repository.git_dir)
        tree = peek(worktree, [*setup.load(worktree).made, *never], Path(job.checkout))
        if tree != self._pushed_tree:
            commit = repository.snapshot(tree, job.launch.base, f"Work during {job.fence.turn}")
            remote.put(job.key, {RefKind.CAPTURE: commit})
            self._pushed_tree = tree

    def _hand_back(self, remote: Remote, job: Job, last: Captured | Checked) -> JobResult:
        name, journal = self._node_home.name, self.folder.journal.read_bytes()
        if isinstance(last, Checked) and len(journal) <= wire.INLINE_LIMIT:
            return JobResult(name, journal)
        commits = (
            {RefKind.CAPTURE: last.commit} if isinstance(last, Captured) and last.commit else {}
        )
        if self._in_doubt and not remote.refs_of(job.key):  # nobody would clear the refs
            if commits and isinstance(job, TurnJob):
                where = f"{capture_ref(job.fence.turn)} in {remote.repository.git_dir}"
                self._say(f"{job.key} ended too late. What it left is kept at {where}")
            return JobResult(name, lost=True)
        with crash.around(crash.Step.HAND_BACK):
            remote.put(job.key, {**commits, RefKind.JOURNAL: remote.wrap(journal)})
        return JobResult(name)

"""The executor for one goal's jobs on a fleet. The network is left to a thread of its own."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from temporalio.client import Client

from midwatch.core.jobs import Halt, Job, Steer
from midwatch.core.observations import Captured, Checked, Observation
from midwatch.core.records import Goal
from midwatch.core.settings import Fleet
from midwatch.errors import Obstacle
from midwatch.executor.local import LocalExecutor
from midwatch.fleet.collecting import sweep
from midwatch.fleet.relay import Relay
from midwatch.fleet.remote import Remote
from midwatch.fleet.server import Server
from midwatch.fleet.workflow import workflow_worker
from midwatch.git.repository import Repository
from midwatch.keeper.order import JobFolder
from midwatch.system import bell
from midwatch.system.home import Home

_SWEEP_EVERY = 10
_LEAVING = 15  # seconds for the last sweep, and for the worker to hand back what it holds


def remote_of(goal: Goal, fleet: Fleet) -> Remote:
    scope = f"{goal.id}-{int(goal.created_at * 1e6):x}"
    return Remote.named(Repository(Path(goal.git_dir)), Path(goal.checkout), fleet.remote, scope)


class FleetExecutor:
    """Journals and requests stay in each job's folder, and a relay does a keeper's part there."""

    def __init__(
        self,
        home: Home,
        goal: Goal,
        local: LocalExecutor,
        on_late: Callable[[tuple[str, str]], None],
    ) -> None:
        """`on_late` gets each lost turn that reported after all, and a remark, on any thread."""
        self._home, self._goal, self._local, self._on_late = home, goal, local, on_late
        self._relays: dict[str, tuple[Relay, Future[None]]] = {}
        self._links: dict[Fleet, _Link] = {}
        self._newest = ""
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._sweeper = asyncio.run_coroutine_threadsafe(self._sweep_often(), self._loop)
        if goal.settings.fleet:
            self._link(goal.settings.fleet)  # a killed run may have left refs to clear

    def start(self, job: Job, offset: int) -> None:
        if job.fleet is None:
            self._local.start(job, offset)
            return
        for key, (_, running) in list(self._relays.items()):
            if running.done():
                del self._relays[key]
                running.result()
        if job.key in self._relays:
            if trouble := self._relays[job.key][0].trouble:
                raise Obstacle(trouble, retry_after=1, temporary=True)
        elif not self.read(job.key, offset):  # it may have finished: the caller must read on first
            link = self._link(job.fleet)
            relay = Relay(self._home, job, offset, link.server, link.client, link.remote)
            running = asyncio.run_coroutine_threadsafe(relay.run(), self._loop)
            running.add_done_callback(lambda _: bell.ring(self._home.bell(job.goal)))
            self._relays[job.key], self._newest = (relay, running), job.key

    def read(self, key: str, offset: int) -> list[Observation]:
        observations = self._local.read(key, offset)
        if observations and isinstance(observations[-1].fact, Captured | Checked):
            JobFolder(self._home.job(key)).collected.touch()
        return observations

    def send(self, key: str, steer: Steer) -> None:
        self._local.send(key, steer)
        self._poke(key)

    def stop(self, key: str, halt: Halt) -> None:
        self._local.stop(key, halt)
        self._poke(key)

    def close(self) -> None:
        """Jobs carry on."""
        for running in (self._sweeper, *(running for _, running in self._relays.values())):
            running.cancel()
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._leave(), self._loop).result(_LEAVING)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _poke(self, key: str) -> None:
        if key in self._relays:
            self._loop.call_soon_threadsafe(self._relays[key][0].poked.set)

    def _link(self, fleet: Fleet) -> "_Link":
        if fleet not in self._links:
            self._links[fleet] = _Link(self._goal, fleet)
        return self._links[fleet]

    async def _sweep_often(self) -> None:
        swept = ""
        while True:
            await asyncio.sleep(_SWEEP_EVERY)
            if swept != self._newest or self._relays:
                swept = self._newest
                # While one job's refs are there, the next push need not send the whole history.
                await asyncio.to_thread(partial(self._sweep, [swept], last=False))

    def _sweep(self, spared: list[str], *, last: bool) -> None:
        for link in list(self._links.values()):
            with suppress(Obstacle, OSError):  # the next sweep finds the same refs
                for late in sweep(self._home, link.remote(), self._goal.id, spared, last=last):
                    self._on_late(late)

    async def _leave(self) -> None:
        leaving = [link.close() for link in self._links.values()]
        await asyncio.gather(asyncio.to_thread(partial(self._sweep, [], last=True)), *leaving)


class _Link:
    """One server and one remote. A job keeps those that it was stored with."""

    def __init__(self, goal: Goal, fleet: Fleet) -> None:
        self.server = Server.at(fleet.temporal)
        self._goal, self._fleet = goal, fleet
        self._remote: Remote | None = None
        self._client: Client | None = None
        self._connecting = asyncio.Lock()
        self._working: asyncio.Task[None] | None = None

    def remote(self) -> Remote:
        self._remote = self._remote or remote_of(self._goal, self._fleet)
        return self._remote

    async def client(self) -> Client:
        async with self._connecting:
            self._client = self._client or await self.server.connect()
            if self._working is None or (self._working.done() and self._working.exception()):
                self._working = asyncio.create_task(workflow_worker(self._client).run())
        return self._client

    async def close(self) -> None:
        if self._working:
            self._working.cancel()
            await asyncio.gather(self._working, return_exceptions=True)

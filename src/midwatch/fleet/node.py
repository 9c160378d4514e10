"""A machine of the fleet. It claims jobs while it has a free slot, and keeps them to their end."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from itertools import count

from msgspec import DecodeError, json
from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from midwatch import __version__
from midwatch.core.ids import goal_of
from midwatch.core.text import count as counted
from midwatch.errors import InputError, MidwatchError, Obstacle
from midwatch.fleet import wire
from midwatch.fleet.hosting import Hosting
from midwatch.fleet.node_home import GoalHome, NodeHome
from midwatch.fleet.server import CALL_LIMIT, Server
from midwatch.fleet.slots import Slots
from midwatch.fleet.wire import Claim, Forwarded, JobResult, NodeInfo, Ticket
from midwatch.fleet.workflow import workflow_worker
from midwatch.keeper.order import JobFolder
from midwatch.system.locks import try_lock

_BEAT = 0.5  # seconds between heartbeats, while the journal grows
_TIDY_EVERY = 600


def serve(node_home: NodeHome, server: Server, slots: int, say: Callable[[str], None]) -> None:
    """The first signal drains it, the second stops its jobs, the third leaves them running."""
    if try_lock(node_home.path / "lock") is None:
        raise InputError(
            f"A node already runs in {node_home.path.parent}. Give that one more --slots, or give "
            "this one another MIDWATCH_HOME."
        )
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        del os.environ[name]  # with these, an agent could run commands on every node
    asyncio.run(_Node(node_home, server, slots, say).run())


class _Node:
    _client: Client

    def __init__(
        self, node_home: NodeHome, server: Server, slots: int, say: Callable[[str], None]
    ) -> None:
        self._node_home, self._server, self._say = node_home, server, say
        self._info = NodeInfo(node_home.name, __version__, slots, [wire.CHECKS, *node_home.agents])
        self._slots = Slots(slots)
        self._hosted: dict[str, tuple[Hosting, asyncio.Task[JobResult]]] = {}
        self._goal_homes: dict[str, GoalHome] = {}
        self._signals = 0
        self._draining = asyncio.Event()

    async def run(self) -> None:
        try:
            self._client = await self._server.connect()
        except Obstacle as obstacle:
            raise InputError(str(obstacle)) from None
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._signalled)
        self._adopt()
        takers, keepers = self._takers(), self._keepers()
        tasks = [asyncio.create_task(worker.run()) for worker in (*takers, *keepers)]
        tasks += [asyncio.create_task(self._vouch()), asyncio.create_task(self._tidy())]
        info = self._info
        self._say(
            f"{info.name} is ready at {self._server.address}, with {counted(info.slots, 'slot')}, "
            f"for {', '.join(info.offers)}"
        )
        draining = asyncio.create_task(self._drain(takers, keepers))
        while not draining.done():
            done, _ = await asyncio.wait([draining, *tasks], return_when=asyncio.FIRST_COMPLETED)
            for task in done - {draining}:
                tasks.remove(task)
                if error := task.exception():
                    raise MidwatchError(
                        f"{self._server.unreachable(error)} Jobs carry on for a while: start the "
                        "node again to adopt them."
                    )
        self._say(f"{info.name} has stopped")

    def _takers(self) -> list[Worker]:
        """These poll only while a slot is free. Sessions and checks get it before new turns do."""
        waits = {wire.claims_for(offer): 0.05 for offer in self._node_home.agents}
        waits |= {wire.claims_at(self._info.name): 0, wire.claims_for(wire.CHECKS): 0.02}
        return [
            Worker(
                self._client,
                task_queue=queue,
                activities=[self._claim],
                tuner=self._slots.tuner(wait),
                max_concurrent_activity_task_polls=1,
            )
            for queue, wait in waits.items()
        ]

    def _keepers(self) -> list[Worker]:
        on_roster = Worker(
            self._client,
            task_queue=wire.ROSTER,
            activities=[self._present],
            identity=json.encode(self._info).decode(),
            max_concurrent_activity_task_polls=1,
        )
        at_work = Worker(
            self._client,
            task_queue=wire.work_at(self._info.name),
            activities=[self._keep, self._request],
            max_concurrent_activities=100 + 4 * self._info.slots,
            # Each poll that a frozen node has left open takes a retry, and puts off the loss.
            max_concurrent_activity_task_polls=1,
            max_heartbeat_throttle_interval=timedelta(seconds=_BEAT),
            graceful_shutdown_timeout=CALL_LIMIT,
        )
        return [on_roster, at_work, workflow_worker(self._client)]

    @activity.defn(name="present")
    async def _present(self) -> None:
        """Never called: polling for it is what puts a node on the roster."""

    @activity.defn(name="claim")
    async def _claim(self, data: bytes) -> str:
        claim = json.decode(data, type=Claim)
        if claim.need not in self._info.offers:  # it holds the session, but no longer the agent
            await asyncio.sleep(1)
            return ""
        return self._info.name if self._slots.reserve(claim.key) else ""

    @activity.defn(name="keep")
    async def _keep(self, data: bytes) -> bytes:
        ticket = json.decode(data, type=Ticket)
        hosting, hosted = self._hosted.get(ticket.key) or self._host(ticket)
        await self._ask_after(hosting)
        shown, shown_at = None, 0.0
        while not hosted.done():  # a cancelled attempt leaves the job to the next one
            progress, now = hosting.progress(), time.monotonic()
            if progress != shown or now - shown_at > ticket.fleet.timeout / 15:
                activity.heartbeat(json.encode(progress))
                shown, shown_at = progress, now
            await asyncio.wait([hosted], timeout=_BEAT / 2)
        return json.encode(hosted.result())

    @activity.defn(name="request")
    async def _request(self, data: bytes) -> None:
        request = json.decode(data, type=Forwarded)
        JobFolder(self._node_home.home(request.scope).job(request.key)).add_request(request.line)

    def _adopt(self) -> None:
        """Take up the jobs that have had a keeper, which hold their slots and worktrees."""
        for folder in map(JobFolder, self._node_home.path.glob("scopes/*/goals/*/jobs/*")):
            with suppress(FileNotFoundError, DecodeError):
                if folder.journal.exists():  # any other waits until Temporal offers it again
                    self._host(json.decode(folder.ticket.read_bytes(), type=Ticket), "adopts")

    def _host(self, ticket: Ticket, verb: str = "takes") -> tuple[Hosting, asyncio.Task[JobResult]]:
        key, scope = ticket.key, ticket.scope
        if scope not in self._goal_homes:
            goal = goal_of(key)
            self._goal_homes[scope] = self._node_home.goal_home(scope, goal)
        goal_home = self._goal_homes[scope]
        hosting = Hosting(self._node_home, goal_home, ticket, self._free_port, self._say)

        def ended(_: object) -> None:
            del self._hosted[key]
            goal_home.used_at = time.monotonic()
            self._slots.free(key)
            self._say(f"{key} has ended")

        self._hosted[key] = hosting, asyncio.create_task(hosting.run())
        self._hosted[key][1].add_done_callback(ended)
        self._slots.occupy(key)
        self._say(f"{verb} {key}, for {ticket.need}")
        return self._hosted[key]

    def _free_port(self, wanted: int) -> int:
        """Another controller's job may have come with the same."""
        taken = {hosting.port for hosting, _ in self._hosted.values()}
        return next(port for port in count(wanted, 10) if port not in taken)

    async def _vouch(self) -> None:
        """A keeper stops by itself unless it keeps hearing that its workflow is still open."""
        asked: dict[Hosting, float] = {}
        while True:
            now = time.monotonic()
            asked = {hosting: asked.get(hosting, 0) for hosting, _ in self._hosted.values()}
            due = [h for h, at in asked.items() if now - at > h.ticket.fleet.timeout / 6]
            asked |= dict.fromkeys(due, now)
            await asyncio.gather(asyncio.sleep(_BEAT), *map(self._ask_after, due))

    async def _ask_after(self, hosting: Hosting) -> None:
        handle = self._client.get_workflow_handle(hosting.ticket.key)
        with suppress(OSError):
            try:
                status = (await handle.describe(rpc_timeout=CALL_LIMIT)).status
            except RPCError as error:
                if error.status is not RPCStatusCode.NOT_FOUND:
                    return
                status = None
            if status is WorkflowExecutionStatus.RUNNING:
                hosting.vouch()
            else:
                hosting.give_up()

    async def _tidy(self) -> None:
        while True:
            busy = {hosting.ticket.scope for hosting, _ in self._hosted.values()}
            for scope in self._goal_homes.keys() - busy:
                if time.monotonic() - self._goal_homes[scope].used_at > _TIDY_EVERY:
                    self._goal_homes.pop(scope).close()
            with suppress(Obstacle, OSError):
                await asyncio.to_thread(self._node_home.tidy, busy | self._goal_homes.keys())
            await asyncio.sleep(_TIDY_EVERY)

    def _signalled(self) -> None:
        self._signals += 1
        self._slots.close()
        self._draining.set()
        if self._signals == 1:
            jobs = counted(len(self._hosted), "job")
            self._say(f"draining: waits for {jobs}; a second signal stops them, keeping the work")
        elif self._signals == 2:
            for hosting, _ in self._hosted.values():
                hosting.halt()
        else:
            os._exit(1)

    async def _drain(self, takers: list[Worker], keepers: list[Worker]) -> None:
        await self._draining.wait()
        await _in_time(*(worker.shutdown() for worker in takers))
        await self._slots.emptied()
        await _in_time(*(worker.shutdown() for worker in keepers))


async def _in_time(*steps: Awaitable[None]) -> None:
    """A worker's shutdown waits for the server, which may be gone."""
    await asyncio.wait(map(asyncio.ensure_future, steps), timeout=2 * CALL_LIMIT.seconds)

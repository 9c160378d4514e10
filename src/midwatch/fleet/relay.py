"""One job, seen from its controller: submit it, relay its messages, and collect it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec import json
from msgspec.structs import replace
from temporalio.api.workflow.v1 import PendingActivityInfo
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from midwatch.core.jobs import Halt, Job, Stop, TurnJob
from midwatch.errors import Obstacle, describe
from midwatch.fleet import mirror, wire
from midwatch.fleet.collecting import Collector
from midwatch.fleet.remote import RefKind, Remote
from midwatch.fleet.server import CALL_LIMIT, Server, Unreachable, roster, why_untaken
from midwatch.fleet.wire import JobResult, Progress, Ticket
from midwatch.fleet.workflow import PROMPTLY, JobWorkflow
from midwatch.keeper.order import JobFolder
from midwatch.system import bell, crash
from midwatch.system.home import Home

_LOOK_EVERY = 0.5
_TELL_AFTER = 5  # seconds of trouble, so that a server's restart asks the operator nothing


class Relay:
    def __init__(
        self,
        home: Home,
        job: Job,
        offset: int,
        server: Server,
        client: Callable[[], Awaitable[Client]],
        remote: Callable[[], Remote],
    ) -> None:
        assert job.fleet
        self.poked = asyncio.Event()
        self._home, self._job, self._offset, self._fleet = home, job, offset, job.fleet
        self._server, self._client, self._remote = server, client, remote
        self._folder = JobFolder(home.job(job.key))
        self._trouble, self._fine_at = "", time.monotonic()
        self._sent = 0

    @property
    def trouble(self) -> str:
        """What keeps the job from going on, once that has lasted."""
        return self._trouble if time.monotonic() - self._fine_at > _TELL_AFTER else ""

    async def run(self) -> None:
        """Until the journal here has its last fact. Any step may be done again."""
        self._folder.path.mkdir(parents=True, exist_ok=True)
        mirror.repair(self._folder.journal)
        while True:
            try:
                collector = Collector(self._home, self._remote(), self._job, self._offset)
                result = await self._result()
                await asyncio.to_thread(collector.collect, result, self._stop() or Stop.SHUTDOWN)
                return
            except Obstacle as obstacle:
                self._say(str(obstacle))
            except OSError as error:
                self._say(describe(error))
            await asyncio.sleep(1)

    async def _result(self) -> JobResult:
        try:
            client = await self._client()
            if not self._folder.submitted.exists():
                await self._submit(client)
            return await self._follow(client, client.get_workflow_handle(self._job.key))
        except WorkflowFailureError:  # someone ended it in Temporal
            return JobResult("", lost=True)
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND and self._folder.submitted.exists():
                # Its history has expired, and it must not run again.
                return JobResult("", lost=True)
            trouble = self._server.unreachable(error)
        except Unreachable as error:
            trouble = error
        if self._stop() is Stop.OPERATOR and time.monotonic() - self._fine_at > self._fleet.timeout:
            return JobResult("", lost=True)  # the way out, when a server is gone for good
        raise trouble

    async def _submit(self, client: Client) -> None:
        with crash.around(crash.Step.SEND_CODE):
            ticket = await asyncio.to_thread(self._send_code)
        with crash.around(crash.Step.START_WORKFLOW), suppress(WorkflowAlreadyStartedError):
            await client.start_workflow(
                JobWorkflow.run,
                args=[json.encode(ticket), list(map(json.encode, self._folder.read_requests()))],
                id=self._job.key,
                task_queue=wire.WORKFLOWS,
                task_timeout=PROMPTLY,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                rpc_timeout=CALL_LIMIT,
            )
        self._folder.submitted.touch()
        self._say("")

    def _send_code(self) -> Ticket:
        job, remote, prefers = replace(self._job, git_dir="", checkout=""), self._remote(), ""
        if isinstance(job, TurnJob):
            launch = replace(job.launch, agent=replace(job.launch.agent, command=[]))
            job, commit = replace(job, launch=launch), launch.work or launch.base
            prefers = launch.node if launch.resume else ""
        else:
            commit, prefers = job.commit, job.node
        need, commits = wire.need_of(job), {RefKind.START: commit}
        url = remote.public_url
        ticket = Ticket(job.key, remote.scope, url, commit, need, prefers, self._fleet, job)
        if len(data := json.encode(job)) > wire.INLINE_LIMIT:
            commits[RefKind.JOB] = remote.wrap(data)
            ticket = replace(ticket, job=None, parcel=commits[RefKind.JOB])
        remote.put(job.key, commits)
        return ticket

    async def _follow(self, client: Client, handle: WorkflowHandle[object, bytes]) -> JobResult:
        ending = asyncio.create_task(handle.result())
        ending.add_done_callback(lambda _: self.poked.set())
        try:
            while not ending.done():
                self.poked.clear()
                await self._pass_on_requests(handle)
                described = await handle.describe(rpc_timeout=CALL_LIMIT)
                pending = described.raw_description.pending_activities
                self._say(await self._look(client, {a.activity_type.name: a for a in pending}))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.poked.wait(), _LOOK_EVERY)
            return json.decode(ending.result(), type=JobResult)
        finally:
            if not ending.cancel() and not ending.cancelled():
                ending.exception()  # so that asyncio does not print it

    async def _pass_on_requests(self, handle: WorkflowHandle[object, bytes]) -> None:
        for request in self._folder.read_requests(self._sent):
            try:
                await handle.signal("request", json.encode(request), rpc_timeout=CALL_LIMIT)
            except RPCError as error:
                if error.status is not RPCStatusCode.NOT_FOUND:  # which means that it has ended
                    raise
            self._sent += 1

    async def _look(self, client: Client, pending: dict[str, PendingActivityInfo]) -> str:
        """Copy what is new. Gives the trouble, if there is any."""
        if "claim" in pending:
            return why_untaken(await roster(client), wire.need_of(self._job))
        if "keep" not in pending or not (payloads := pending["keep"].heartbeat_details.payloads):
            return ""
        progress = json.decode(payloads[0].data, type=Progress)
        if mirror.extend(self._folder.journal, progress.lines):
            bell.ring(self._home.bell(self._job.goal))
        return progress.trouble

    def _stop(self) -> Stop | None:
        halts = (request for request in self._folder.read_requests() if isinstance(request, Halt))
        return next((halt.reason for halt in halts), None)

    def _say(self, trouble: str) -> None:
        self._trouble = trouble
        if not trouble:
            self._fine_at = time.monotonic()

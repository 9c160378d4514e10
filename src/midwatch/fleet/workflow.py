"""A job's life in Temporal: one node claims it, and that node alone keeps it.

The workflow's id is the job's key, so starting it again attaches to it. A retry of `keep` goes to
the same node, whose local executor launches nothing twice.
"""

import asyncio
from contextlib import suppress
from datetime import timedelta

from msgspec import json
from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from midwatch.core.jobs import Halt, Steer
from midwatch.fleet import wire
from midwatch.fleet.wire import Claim, Forwarded, JobResult, Ticket

PROMPTLY = timedelta(seconds=5)  # a step that takes longer was handed to a frozen machine
_STEADY = RetryPolicy(backoff_coefficient=1)


@workflow.defn(name="job")
class JobWorkflow:
    @workflow.init
    def __init__(self, data: bytes, requests: list[bytes]) -> None:
        self._requests: list[bytes] = []
        self._halted = False
        for line in requests:
            self.request(line)

    @workflow.signal
    def request(self, line: bytes) -> None:
        if line not in self._requests:
            self._requests.append(line)
            self._halted |= isinstance(json.decode(line, type=Steer | Halt), Halt)

    @workflow.run
    async def run(self, data: bytes, requests: list[bytes]) -> bytes:
        ticket = json.decode(data, type=Ticket)
        if not (node := await self._place(ticket)):
            return json.encode(JobResult(""))
        timeout = timedelta(seconds=ticket.fleet.timeout)
        forwarding = asyncio.create_task(self._forward(ticket, node))
        try:
            result: bytes = await workflow.execute_activity(
                "keep",
                data,
                task_queue=wire.work_at(node),
                start_to_close_timeout=timedelta(days=3_650),  # the keeper has the real deadline
                heartbeat_timeout=timeout / 3,  # then it is offered again, to a restarted node
                schedule_to_start_timeout=timeout,  # which Temporal never retries
                retry_policy=_STEADY,
            )
        except ActivityError:
            result = json.encode(JobResult(node, lost=True))
        forwarding.cancel()
        return result

    async def _place(self, ticket: Ticket) -> str:
        node, by = "", workflow.time() + ticket.fleet.patience
        while not (node or self._halted):
            if ticket.prefers and (left := by - workflow.time()) > 0.1:
                queue, limit = wire.claims_at(ticket.prefers), timedelta(seconds=left)
            else:
                queue, limit = wire.claims_for(ticket.need), None
            node = await self._offer(Claim(ticket.key, ticket.need), queue, limit)
        return node

    async def _offer(self, claim: Claim, queue: str, limit: timedelta | None) -> str:
        """The node that takes it. Empty if the one that was asked has just become full."""
        asking = workflow.start_activity(
            "claim",
            json.encode(claim),
            task_queue=queue,
            start_to_close_timeout=PROMPTLY,
            schedule_to_close_timeout=limit,
            retry_policy=_STEADY,
        )
        await workflow.wait_condition(lambda: asking.done() or self._halted)
        asking.cancel()
        with suppress(ActivityError, asyncio.CancelledError):
            return str(await asking)
        return ""

    async def _forward(self, ticket: Ticket, node: str) -> None:
        sent = 0
        with suppress(ActivityError):
            while True:
                await workflow.wait_condition(lambda: len(self._requests) > sent)  # noqa: B023
                await workflow.execute_activity(
                    "request",
                    json.encode(Forwarded(ticket.key, ticket.scope, self._requests[sent])),
                    task_queue=wire.work_at(node),
                    start_to_close_timeout=PROMPTLY,
                    retry_policy=_STEADY,
                )
                sent += 1


def workflow_worker(client: Client) -> Worker:
    """Nodes and controllers all run one, so a job goes on whichever of them is away."""
    return Worker(
        client,
        task_queue=wire.WORKFLOWS,
        workflows=[JobWorkflow],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_cached_workflows=0,  # a cache would tie a workflow to a process that may be gone
        max_concurrent_workflow_task_polls=2,
        max_concurrent_workflow_tasks=8,
    )

"""Reaching the Temporal server, and asking it which nodes there are."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import msgspec
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError

from midwatch import __version__
from midwatch.core.text import one_line, some
from midwatch.errors import InputError, Obstacle
from midwatch.fleet import wire
from midwatch.fleet.wire import NodeInfo

CALL_LIMIT = timedelta(seconds=5)
_ADDRESS = re.compile(r"([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})", re.ASCII)
_POLL_AGE = 90  # seconds; an idle poll is renewed every minute


class Unreachable(Obstacle):
    pass


@dataclass(frozen=True)
class Server:
    address: str
    options: ClientConnectConfig

    @classmethod
    def at(cls, address: str) -> "Server":
        """TLS, the API key and the namespace come from Temporal's own variables and file."""
        try:
            options = ClientConfig.load_client_connect_config()
        except (RuntimeError, ValueError, OSError) as error:
            raise InputError(
                f"Temporal's settings cannot be read: {one_line(str(error), 300)}. Correct the "
                "TEMPORAL_* variables or temporal.toml."
            ) from None
        options["target_host"] = address or options.get("target_host") or "127.0.0.1:7233"
        formed = _ADDRESS.fullmatch(options["target_host"])
        if not formed or not 0 < int(formed["port"]) < 65_536:
            raise InputError(
                "The Temporal server's address must be HOST:PORT, such as 127.0.0.1:7233. Correct "
                "--temporal, `fleet.temporal` or TEMPORAL_ADDRESS."
            )
        return cls(options["target_host"], options)

    async def connect(self) -> Client:
        try:
            async with asyncio.timeout(2 * CALL_LIMIT.seconds):
                client = await Client.connect(**self.options, runtime=_quiet_runtime())
                await roster(client)  # which proves the namespace and the key too
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise self.unreachable(error) from None
        return client

    def unreachable(self, error: BaseException) -> Unreachable:
        said = str(error).rpartition('message: "')[2].rstrip('" })')
        tls = self.options.get("tls")
        how = ", with TLS," if tls or (tls is None and self.options.get("api_key")) else ""
        return Unreachable(
            f"The Temporal server at {self.address}{how} cannot be used "
            f"({one_line(said, 200) or 'no answer'}). Start it, or correct `fleet.temporal` and "
            "Temporal's settings for TLS, key and namespace."
        )


async def roster(client: Client) -> list[NodeInfo]:
    """The nodes that have polled lately. One that has just gone may still be among them."""
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=wire.ROSTER),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    answer = await client.workflow_service.describe_task_queue(request, timeout=CALL_LIMIT)
    nodes = {}
    for poller in sorted(answer.pollers, key=lambda each: each.last_access_time.ToNanoseconds()):
        if poller.last_access_time.seconds > time.time() - _POLL_AGE:
            with suppress(msgspec.DecodeError):
                info = msgspec.json.decode(poller.identity, type=NodeInfo)
                nodes[info.name] = info
    return sorted(nodes.values(), key=lambda info: info.name)


def why_untaken(nodes: list[NodeInfo], need: str) -> str:
    """Empty if some node could take such a job."""
    fit = [info for info in nodes if info.version == __version__]
    if any(need in info.offers for info in fit):
        return ""
    told = "No node is running. Start `midwatch node` on a machine that reaches the server."
    if fit:
        told = (
            f"No node has the agent {need}. Install it on {some([info.name for info in fit])}, or "
            "describe it under [agents] there, and start that node again."
        )
    if others := [f"{c.name} runs {c.version}" for c in nodes if c.version != __version__]:
        told = (f"{told} " if fit else "") + (
            f"A node must run this version of Midwatch, {__version__}, but {some(others)}. "
            "Install the same version on each machine."
        )
    return one_line(told, 1_000)


@cache
def _quiet_runtime() -> Runtime:
    """Midwatch says itself, and once, that the server is away."""
    logging.getLogger("temporalio").addHandler(logging.NullHandler())
    return Runtime(telemetry=TelemetryConfig(logging=None))

"""What passes through Temporal, and the names of its queues. None of it is large or secret."""

from msgspec import Struct

from midwatch import __version__
from midwatch.core.jobs import Job, TurnJob
from midwatch.core.settings import Agent, Fleet

INLINE_LIMIT = 100_000  # bytes; a job or a journal that is larger goes through git
CHECKS = "checks"
ROSTER = "midwatch-nodes"  # polled by nodes of every version, so that each can be named
WORKFLOWS = f"midwatch-{__version__}"


class Ticket(Struct, frozen=True):
    key: str
    scope: str  # the goal, told apart from one of the same name in another store
    url: str
    commit: str  # the job needs this one and its ancestors
    need: str  # CHECKS, or an agent
    prefers: str  # the node that holds its session, if any
    fleet: Fleet
    job: Job | None
    parcel: str = ""  # the commit that holds the job, if it is too large to be here


class Claim(Struct, frozen=True):
    key: str
    need: str


class Forwarded(Struct, frozen=True):
    """A line of the job's requests file: a steer or a halt."""

    key: str
    scope: str
    line: bytes


class Progress(Struct, frozen=True):
    """A heartbeat's details, which stay out of the history. Each stands alone."""

    lines: list[tuple[int, bytes]]  # of the journal, each with the offset at which it begins
    trouble: str = ""


class JobResult(Struct, frozen=True):
    node: str  # empty if the job was stopped before any node took it
    journal: bytes = b""  # or else it is on the remote
    lost: bool = False


class NodeInfo(Struct, frozen=True):
    """A node's identity on the roster."""

    name: str
    version: str
    slots: int = 0
    offers: list[str] = []


def need_of(job: Job) -> str:
    return offer_of(job.launch.agent) if isinstance(job, TurnJob) else CHECKS


def offer_of(agent: Agent) -> str:
    return agent.name if agent.name == agent.kind else f"{agent.name} ({agent.kind})"


def claims_for(need: str) -> str:
    return f"{WORKFLOWS} needs {need}"


def claims_at(node: str) -> str:
    return f"{WORKFLOWS} prefers {node}"


def work_at(node: str) -> str:
    return f"{WORKFLOWS} runs on {node}"

"""What the executor and a keeper share: the order that starts one, and the job's folder."""

import os
import signal
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import DecodeError, Struct, json

from midwatch.core.jobs import Halt, Job, Steer
from midwatch.system import bell

# Every process of a job inherits this variable, set to the job's folder.
MARKER = "MIDWATCH_JOB"


class Order(Struct, frozen=True):
    """The message that gives a keeper its job."""

    job: Job
    home: str
    offset: int  # how much of the journal the controller has applied
    env: dict[str, str]  # the agent's, which is why an order is never written to disk
    secrets: list[tuple[str, str]]  # every agent's, to be masked
    node: str = ""  # this machine's name in a fleet
    sandbox_fault: str = ""  # why the sandbox does not work here


def send(to: socket.socket, order: bytes, lock: int) -> None:
    socket.send_fds(to, [len(order).to_bytes(8)], [lock])
    to.sendall(order)


def receive(orders: socket.socket) -> tuple[bytes, int] | None:
    """An order and its job's lock. None once the sender has gone."""
    header, locks, _, _ = socket.recv_fds(orders, 8, 1)
    size = int.from_bytes(header)
    order = orders.recv(size, socket.MSG_WAITALL) if size else b""
    if not order or len(order) < size:
        return None
    os.set_inheritable(locks[0], False)
    return order, locks[0]


@dataclass(frozen=True)
class JobFolder:
    """The paths of one job's files."""

    path: Path

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    @property
    def journal(self) -> Path:
        return self.path / "journal.jsonl"

    @property
    def requests(self) -> Path:
        return self.path / "requests.jsonl"

    @property
    def bell(self) -> Path:
        return self.path / "bell"

    @property
    def processes(self) -> Path:
        return self.path / "processes"

    @property
    def keeper(self) -> Path:
        """Names the keeper's process."""
        return self.path / "keeper"

    @property
    def errors(self) -> Path:
        return self.path / "keeper.log"

    @property
    def scratch(self) -> Path:
        """The one place outside the worktree where the job's commands are meant to write."""
        return self.path / "scratch"

    # On a node of a fleet.

    @property
    def ticket(self) -> Path:
        return self.path / "ticket.json"

    @property
    def leash(self) -> Path:
        """If it exists, the job stops at its time of modification, which the node puts off."""
        return self.path / "leash"

    # At the controller of a fleet.

    @property
    def submitted(self) -> Path:
        return self.path / "submitted"

    @property
    def collected(self) -> Path:
        return self.path / "collected"

    @property
    def lost(self) -> Path:
        return self.path / "lost"

    def add_request(self, line: bytes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with self.requests.open("ab") as file:
            file.write(line + b"\n")
        bell.ring(self.bell)
        from midwatch.system import processes  # psutil, which reading has no need of

        for keeper in processes.listed_in(self.keeper):
            keeper.send(signal.SIGCONT)  # in case someone has suspended it

    def read_requests(self, skip: int = 0) -> list[Steer | Halt]:
        """All but the first few. A line that a crash tore is passed over."""
        found: list[Steer | Halt] = []
        with suppress(FileNotFoundError), self.requests.open("rb") as file:
            for line in file:
                with suppress(DecodeError):
                    found.append(json.decode(line, type=Steer | Halt))
        return found[skip:]

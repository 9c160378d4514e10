"""The executor for this machine: one keeper for each job."""

import os
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

import msgspec

from midwatch.core.jobs import Halt, Job, Steer, TurnJob
from midwatch.core.observations import Observation
from midwatch.core.text import one_line
from midwatch.errors import Obstacle
from midwatch.keeper import journal
from midwatch.keeper.confinement import fault_for
from midwatch.keeper.order import JobFolder, Order, send
from midwatch.system import crash
from midwatch.system.home import Home
from midwatch.system.locks import try_lock

_BATCH = 2_000
_KEEPERS_IN_A_ROW = 3


class LocalExecutor:
    def __init__(
        self,
        home: Home,
        envs: Mapping[str, Mapping[str, str]] | None = None,
        secrets: Sequence[tuple[str, str]] = (),
        node: str = "",
    ) -> None:
        """`envs` holds each agent's `env`, by its name. Those and `secrets` are masked."""
        self._home, self._envs, self._node = home, envs or {}, node
        self._secrets = [*secrets, *(pair for env in self._envs.values() for pair in env.items())]
        self._forkserver: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._keepers: Counter[str] = Counter()

    def start(self, job: Job, offset: int) -> None:
        folder = self._folder(job.key)
        if (lock := try_lock(folder.lock)) is None:
            return  # its keeper is alive
        try:
            if self.read(job.key, offset):
                return  # it may have finished: the caller must read on first
            self._keepers[job.key] += 1
            dying = self._keepers[job.key] > _KEEPERS_IN_A_ROW
            why = self._why_keepers_die(job, folder) if dying else None
            is_turn = isinstance(job, TurnJob)
            with crash.around(crash.Step.START_TURN if is_turn else crash.Step.START_CHECK):
                self._fork_keeper(job, offset, lock)
            if why:
                raise Obstacle(why)
        finally:
            os.close(lock)

    def read(self, key: str, offset: int) -> list[Observation]:
        observations = list(islice(journal.read(self._folder(key).journal, offset), _BATCH))
        if observations:
            self._keepers.pop(key, None)
        return observations

    def send(self, key: str, steer: Steer) -> None:
        self._request(key, steer)

    def stop(self, key: str, halt: Halt) -> None:
        self._request(key, halt)

    def close(self) -> None:
        """Let the fork server go. Keepers carry on."""
        if self._forkserver:
            process, orders = self._forkserver
            self._forkserver = None
            orders.close()
            process.wait()

    def _folder(self, key: str) -> JobFolder:
        return JobFolder(self._home.job(key))

    def _request(self, key: str, request: Steer | Halt) -> None:
        self._folder(key).add_request(msgspec.json.encode(request))

    def _fork_keeper(self, job: Job, offset: int, lock: int) -> None:
        agent = job.launch.agent if isinstance(job, TurnJob) else job.through
        env = self._envs.get(agent.name, {}) if agent else {}
        home = str(self._home.path)
        about = dict(env), self._secrets, self._node, fault_for(job.preparation)
        order = msgspec.json.encode(Order(job, home, offset, *about))
        try:
            send(self._orders(), order, lock)
        except ConnectionError:  # the fork server has died; the next call starts another
            self.close()

    def _orders(self) -> socket.socket:
        if self._forkserver is None:
            ours, theirs = socket.socketpair()
            with theirs, crash.around(crash.Step.START_FORKSERVER):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "midwatch.keeper.forkserver"],
                    cwd="/",
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            self._forkserver = process, ours
        return self._forkserver[1]

    def _why_keepers_die(self, job: Job, folder: JobFolder) -> str:
        said = folder.errors.read_text(errors="replace") if folder.errors.exists() else ""
        last = one_line(said.strip().rpartition("\n")[2], 400) or "no message; is the disk full?"
        return (
            f"The keeper of {job.key} cannot finish ({last}). Its worktree is left as it is, at "
            f"{self._home.worktrees(job.goal) / job.worktree}. Fix the cause and it goes on."
        )

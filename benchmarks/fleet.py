"""What a fleet costs. Its server, its remote and its nodes all share this machine."""

import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from product import MIDWATCH, configure, run_command
from scratch import AGENT, OWN_FILE, Scratch, until
from table import Row

TEMPORAL = Path(__file__).parents[1] / ".tools/temporal/bin/temporal"
ROUNDS, TASKS = 2, 6
TURN_SECONDS, SLOTS, SLEEPING_TASKS = 3, 2, 8
WATCHED_JOBS, WATCHED_SECONDS = 8, 4


class Fleet:
    def __init__(self, base: Path, stack: ExitStack) -> None:
        self._base, self._own = base, Scratch(base)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self._address = f"127.0.0.1:{port}"
        options = ["--headless", "--ip", "127.0.0.1", "--port", str(port), "--db-filename", "db"]
        stack.enter_context(self._own.started(str(TEMPORAL), "server", "start-dev", *options))
        ask = [TEMPORAL, "workflow", "count", "--address", self._address]
        until(
            lambda: not subprocess.run(ask, env=self._own.env, capture_output=True).returncode,
            "Temporal",
        )

    def _scratch(self, agent: list[str], more: str) -> Scratch:
        configure(scratch := Scratch(self._base), agent, more=more)
        return scratch

    @contextmanager
    def nodes(self, number: int, slots: int, agent: list[str]) -> Iterator[None]:
        with ExitStack() as stack:
            argv = MIDWATCH, "node", "--temporal", self._address, "--slots", str(slots)
            homes = [self._scratch(agent, "") for _ in range(number)]
            for home in homes:
                stack.enter_context(home.started(*argv))
            until(lambda: all("is ready" in home.log.read_text() for home in homes), "the nodes")
            yield

    def run(
        self,
        tasks: int,
        workers: int = 1,
        *,
        local: bool = False,
        meanwhile: Callable[[psutil.Process], None] = lambda _: None,
    ) -> tuple[float, float]:
        """The seconds of a whole run, and the CPU seconds of the controller and its children."""
        scratch = self._scratch(AGENT, "" if local else f'[fleet]\ntemporal = "{self._address}"')
        scratch.git("init", "-q", "--bare", "../remote.git")
        scratch.git("remote", "add", "origin", "../remote.git")
        argv = run_command(scratch, tasks, "--workers", str(workers))
        began, cpu = time.perf_counter(), children_cpu()
        with scratch.started(*argv) as process:
            meanwhile(psutil.Process(process.pid))
            process.wait(120)
        taken = time.perf_counter() - began, children_cpu() - cpu
        scratch.expect_landed(tasks)
        return taken


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def per_job(fleet: Fleet) -> tuple[list[float], list[float]]:
    """The added seconds per job, and the controller's CPU per task. A task is two jobs."""

    def per_task(*, local: bool) -> list[float]:
        short, long = fleet.run(1, local=local), fleet.run(TASKS + 1, local=local)
        return [(more - less) / TASKS for less, more in zip(short, long, strict=True)]

    with fleet.nodes(1, SLOTS, AGENT):
        pairs = [(per_task(local=False), per_task(local=True)) for _ in range(ROUNDS)]
    return [(far[0] - near[0]) / 2 for far, near in pairs], [far[1] for far, _ in pairs]


def per_second(fleet: Fleet, base: Path) -> float:
    """The controller's CPU seconds for each second of a job whose agent keeps talking."""
    tally, gate, found = base / "tally", base / "gate", []
    script = f'echo >> "{tally}"; until [ -e "{gate}" ]; do echo busy; sleep 1; done; {OWN_FILE}'

    def watch(controller: psutil.Process) -> None:
        until(lambda: tally.exists() and len(tally.read_text()) == WATCHED_JOBS, "the agents")
        before = sum(controller.cpu_times()[:4])
        time.sleep(WATCHED_SECONDS)
        found.append(sum(controller.cpu_times()[:4]) - before)
        gate.touch()

    with fleet.nodes(1, WATCHED_JOBS, ["/bin/sh", "-c", script]):
        fleet.run(WATCHED_JOBS, WATCHED_JOBS, meanwhile=watch)
    return found[0] / WATCHED_JOBS / WATCHED_SECONDS


def tasks_a_minute(fleet: Fleet, nodes: int) -> float:
    with fleet.nodes(nodes, SLOTS, ["/bin/sh", "-c", f"sleep {TURN_SECONDS}; {OWN_FILE}"]):
        return 60 * SLEEPING_TASKS / fleet.run(SLEEPING_TASKS, SLEEPING_TASKS)[0]


def rows(base: Path, full: bool) -> Iterator[Row]:
    if not TEMPORAL.exists():
        print("The fleet needs `temporal` or `micromamba`, then `make bench`.", file=sys.stderr)
        return
    with ExitStack() as stack:
        fleet = Fleet(base, stack)
        added, cpu = per_job(fleet)
        yield Row("Fleet: added time per job", "ms", added, under=1_000)
        yield Row("Fleet: controller's CPU per turn", "ms", cpu)
        yield Row("Fleet: controller's CPU per second of a job", "ms", [per_second(fleet, base)])
        one = [tasks_a_minute(fleet, 1)]
        for nodes in (2, 4):
            yield Row(
                f"Fleet: {nodes} nodes", "tasks/min", [tasks_a_minute(fleet, nodes)], "1 node", one
            )

"""What a fleet costs. Its server, its remote and its nodes all share this machine."""

import json
import resource
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil
from product import MIDWATCH
from scratch import AGENT, CHECK, Scratch

TEMPORAL = Path(__file__).parents[1] / ".tools/temporal/bin/temporal"
ROUNDS, TASKS = 3, 6
TURN_SECONDS, SLOTS, SLEEPING_TASKS = 3, 2, 8
WATCHED_JOBS, WATCHED_SECONDS = 8, 4
TARGET_MS = 1_000
OWN_FILE = 'echo done > "${MIDWATCH_TASK##*/}.txt"'


class Fleet:
    def __init__(self, base: Path, stack: ExitStack) -> None:
        self._base, self._own, self._made = base, Scratch(base / "fleet"), 0
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self._address = f"127.0.0.1:{port}"
        options = ["--headless", "--ip", "127.0.0.1", "--port", str(port), "--db-filename", "db"]
        stack.enter_context(started(self._own, str(TEMPORAL), "server", "start-dev", *options))
        ask = [TEMPORAL, "workflow", "count", "--address", self._address]
        until(lambda: not subprocess.run(ask, env=self._own.env, capture_output=True).returncode)

    def _scratch(self, agent: list[str], more: str) -> Scratch:
        self._made += 1
        scratch = Scratch(self._base / str(self._made))
        (scratch.repo / "midwatch.toml").write_text(
            f"check = {json.dumps(CHECK)}\n[agents.shell]\ncommand = {json.dumps(agent)}\n{more}"
        )
        return scratch

    @contextmanager
    def nodes(self, number: int, slots: int, agent: list[str]) -> Iterator[None]:
        with ExitStack() as stack:
            argv = MIDWATCH, "node", "--temporal", self._address, "--slots", str(slots)
            homes = [self._scratch(agent, "") for _ in range(number)]
            for home in homes:
                stack.enter_context(started(home, *argv))
            until(lambda: all("is ready" in (home.base / "log").read_text() for home in homes))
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
        (scratch.base / "tasks.md").write_text("".join(f"- [ ] Task {n}\n" for n in range(tasks)))
        options = "--goal", "g", "--agent", "shell", "--workers", str(workers)
        began, cpu = time.perf_counter(), children_cpu()
        with started(scratch, MIDWATCH, "run", "--tasks", "../tasks.md", *options) as process:
            meanwhile(psutil.Process(process.pid))
            process.wait(120)
        taken = time.perf_counter() - began, children_cpu() - cpu
        scratch.expect_landed("midwatch/g", tasks)
        return taken


@contextmanager
def started(scratch: Scratch, *argv: str) -> Iterator[subprocess.Popen[bytes]]:
    with (scratch.base / "log").open("wb") as log:
        process = subprocess.Popen(
            argv,
            cwd=scratch.repo,
            env=scratch.env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()


def until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The server, a node or an agent did not start")
        time.sleep(0.05)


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
        until(lambda: tally.exists() and len(tally.read_text()) == WATCHED_JOBS)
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


def milliseconds(values: list[float]) -> str:
    return f"{1000 * median(values):.0f} ms ({1000 * min(values):.0f} to {1000 * max(values):.0f})"


def main() -> None:
    if not TEMPORAL.exists():
        print("The fleet is not measured. Install `temporal` or `micromamba`, then `make bench`.")
        return
    with tempfile.TemporaryDirectory(prefix="midwatch-bench-") as folder, ExitStack() as stack:
        fleet = Fleet(Path(folder), stack)
        added, cpu = per_job(fleet)
        watching = per_second(fleet, Path(folder))
        rates = {nodes: tasks_a_minute(fleet, nodes) for nodes in (1, 2, 4)}
    print("| On a fleet | |\n|---|---|")
    print(f"| Added time per job | {milliseconds(added)} |")
    print(f"| Controller's CPU per turn, with its check and landing | {milliseconds(cpu)} |")
    print(f"| Controller's CPU per second of a running job | {1000 * watching:.1f} ms |")
    for nodes, rate in rates.items():
        print(f"| Tasks a minute, {nodes} node{'s' * (nodes > 1)} | {rate:.0f} |")
    print(f"\nThe target for the added time is under {TARGET_MS:,} ms.")


if __name__ == "__main__":
    main()

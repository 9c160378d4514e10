"""Whether open event streams slow the controller."""

import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

from product import MIDWATCH, run_goal
from scratch import Scratch

STREAMS = 50


def pairs(base: Path, tasks: int, rounds: int) -> list[tuple[float, float]]:
    """The seconds per landed task with the streams and with none. They take turns to go first."""
    found = []
    for number in range(rounds):
        order = (0, STREAMS) if number % 2 else (STREAMS, 0)
        each = {n: _per_task(base / f"streams-{number}-{n}", tasks, n) for n in order}
        found.append((each[STREAMS], each[0]))
    return found


def _per_task(base: Path, tasks: int, streams: int) -> float:
    one = _watched(Scratch(base / "short"), 1, streams)
    return (_watched(Scratch(base / "long"), tasks + 1, streams) - one) / tasks


def _watched(scratch: Scratch, tasks: int, streams: int) -> float:
    with ThreadPoolExecutor(STREAMS) as pool, _serving(scratch) as (port, token):
        readers = []
        for _ in range(streams):
            connection = HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", "/api/events", headers={"Authorization": f"Bearer {token}"})
            readers.append(pool.submit(_read, connection.getresponse(), tasks))
        seconds = run_goal(scratch, tasks)
        for reader in readers:
            reader.result(timeout=60)
    return seconds


def _read(response: HTTPResponse, landings: int) -> None:
    with closing(response):
        while landings:
            if not (line := response.readline()):
                raise SystemExit(f"An event stream ended with {landings} landings to come")
            landings -= b'"kind":"landed"' in line


@contextmanager
def _serving(scratch: Scratch) -> Iterator[tuple[int, str]]:
    argv = [MIDWATCH, "serve", "--port", "0"]
    with subprocess.Popen(
        argv, cwd=scratch.repo, env=scratch.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            port, token = re.search(r":(\d+)/\?token=(\S+)", server.stdout.readline()).groups()
            yield int(port), token
        finally:
            server.terminate()

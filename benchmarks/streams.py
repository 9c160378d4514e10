"""Whether open event streams slow the controller."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

from product import Goal, serving
from scratch import Scratch
from table import Row, by_turns

STREAMS, TASKS, ROUNDS = 50, 15, 3


def rows(base: Path, full: bool) -> Iterator[Row]:
    watched, alone = by_turns(ROUNDS, lambda: _per_task(base, STREAMS), lambda: _per_task(base, 0))
    yield Row(f"One landed task, {STREAMS} event streams", "ms", watched, "no stream", alone)


def _per_task(base: Path, streams: int) -> float:
    scratch = Scratch(base)
    with ThreadPoolExecutor(STREAMS) as pool, serving(scratch) as (port, headers):
        readers = []
        for _ in range(streams):
            connection = HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", "/api/events", headers=headers)
            readers.append(pool.submit(_read, connection.getresponse(), TASKS + 1))
        seconds = Goal(scratch, TASKS + 1).seconds_per_task(TASKS)
        for reader in readers:
            reader.result(timeout=60)
    return seconds


def _read(response: HTTPResponse, landings: int) -> None:
    with closing(response):
        while landings:
            if not (line := response.readline()):
                raise SystemExit(f"An event stream ended with {landings} landings to come")
            landings -= b'"kind":"landed"' in line

"""Asking an agent's program about itself, in ways that cost no token."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Login
from midwatch.core.settings import Agent
from midwatch.core.text import first_line
from midwatch.errors import MidwatchError

_T = TypeVar("_T")
TIME_LIMIT = 20
_MOST_OUTPUT = 1_000_000


def environment(own: Mapping[str, str], withheld: Sequence[str] = ()) -> dict[str, str]:
    """The whole `env` of the questions below, given the agent's own."""
    return {**{name: value for name, value in os.environ.items() if name not in withheld}, **own}


def version(agent: Agent, env: Mapping[str, str], folder: Path, limit: float) -> str | None:
    """None for a kind of agent that cannot be asked."""
    if not (args := DRIVERS[agent.kind].version_args):
        return None

    def read(output: str) -> str | None:
        return first_line(output) if "\n" in output.lstrip() else None

    return _ask([*agent.command, *args], "", read, env, folder, limit)


def login(agent: Agent, env: Mapping[str, str], folder: Path, limit: float) -> Login:
    driver = DRIVERS[agent.kind]
    argv = [*agent.command, *driver.login_args]
    return _ask(argv, driver.login_input, driver.read_login, env, folder, limit)


def _ask(
    argv: Sequence[str],
    given: str,
    read: Callable[[str], _T | None],
    env: Mapping[str, str],
    folder: Path,
    limit: float,
) -> _T:
    """Run it until `read` finds the answer in its output. Raises MidwatchError without one."""
    pipe, deadline = subprocess.PIPE, time.monotonic() + limit
    with subprocess.Popen(
        argv,
        bufsize=0,
        cwd=folder,
        env=env,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout and process.stderr
        out, err = process.stdout.fileno(), process.stderr.fileno()
        said, unfinished = {out: b"", err: b""}, [out, err]
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(given.encode())
            while unfinished and len(said[out]) + len(said[err]) < _MOST_OUTPUT:
                left = max(deadline - time.monotonic(), 0)
                if not (ready := select.select(unfinished, [], [], left)[0]):
                    raise MidwatchError(f"`{_name(argv)}` gave no answer in {limit:g} seconds")
                for stream in ready:
                    said[stream] += (data := os.read(stream, 1 << 16))
                    if not data:
                        unfinished.remove(stream)
                if (answer := read(said[out].decode(errors="replace"))) is not None:
                    return answer
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    last = (said[err] or said[out]).decode(errors="replace").strip().rpartition("\n")[2]
    raise MidwatchError(f"`{_name(argv)}` gave no answer: {first_line(last, 200) or 'no output'}")


def _name(argv: Sequence[str]) -> str:
    return " ".join([Path(argv[0]).name, *argv[1:]])

"""The other end of each driver's protocol, as a script. A kind's peer is `PEER` in `KIND.py`."""

import json
from collections.abc import Callable
from typing import NamedTuple

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Place
from midwatch.core.jobs import Fence, Launch
from midwatch.core.settings import Agent
from support.jobs import turn_job

PROMPT, BRIEF = "prompt", "Do the work"


class File(NamedTuple):
    """A step that writes the result file. Any other step is a line: text, or a value as JSON."""

    content: object


class Script(NamedTuple):
    """A step may be a function of the messages that the driver has sent, and gives the step."""

    steps: list
    code: int = 0


class Peer(NamedTuple):
    valid: Script  # ends in `done`
    invalid: Script  # ends in an answer that is no result
    failure: Script
    nothing: Script  # takes the brief, and exits without an answer
    spending: Callable[[object], Script]  # gives this for every figure of usage
    meters: bool = True  # the protocol has a place for usage
    takes: Callable[[str], list] | None = None  # the steps that accept a steer with this delivery


class Conversation:
    def __init__(self, kind):
        job = turn_job(
            Fence("g/t1/1", "session", 1, PROMPT),
            Launch(Agent(kind, kind, [kind]), "base", None, None, 1),
            BRIEF,
        )
        self.driver = DRIVERS[kind](job, Place("/worktree", "/brief"))
        self.driver.begin()

    def resolve(self, step):
        if not callable(step):
            return step
        return step([json.loads(line) for line in self.driver.outbox.splitlines()])

    def play(self, steps):
        for step in map(self.resolve, steps):
            is_file = isinstance(step, File)
            take, value = (self.driver.result_file, *step) if is_file else (self.driver.line, step)
            take(value if isinstance(value, str) else json.dumps(value))
        return self

    def facts(self, kind):
        return [fact for fact in self.driver.facts if isinstance(fact, kind)]


def spoilt(value):
    """Every copy of a step that has one part replaced by something of a wrong type."""
    if isinstance(value, File):
        yield from map(File, spoilt(value.content))
        return
    yield from (None, True, -1, 10**400, float("nan"), "\ud800", [[]], {"": {}})
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: wrong} for wrong in spoilt(part))
    elif isinstance(value, list) and value:
        yield from ([wrong] for wrong in spoilt(value[0]))

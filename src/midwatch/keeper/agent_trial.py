"""Running a check inside an agent's own sandbox, which shows whether the agent could run it."""

import time

from midwatch.agents import DRIVERS
from midwatch.core.settings import Agent
from midwatch.core.text import excerpt
from midwatch.core.verdicts import CommandRun, Status
from midwatch.keeper.agent_confinement import AgentConfinement
from midwatch.keeper.confinement import forbidden_write
from midwatch.keeper.output import Lines
from midwatch.keeper.process import Listener
from midwatch.keeper.workspace import Workspace, not_started
from midwatch.system.crash import Step


def run_through(
    agent: Agent, own: dict[str, str], workspace: Workspace, command: str, time_limit: float
) -> CommandRun:
    env, began = workspace.environment() | own, time.monotonic()
    confined = AgentConfinement(agent, workspace, env)
    place = confined.place(workspace.folder.scratch)
    argv, given = DRIVERS[agent.kind].trial(agent, place, f"exec 2>&1\n{command}")
    reply = _Reply(agent, given)
    try:
        how = workspace.worktree.path, env | confined.env, reply, time_limit, Step.SPAWN_CHECK
        workspace.runner.run(confined.around(argv), *how)
    except OSError as error:
        return not_started(command, error)
    if reply.answer is None:
        return CommandRun(command, Status.INCONCLUSIVE, "gave no answer")
    code, output = reply.answer
    status, seconds = Status.FAILED if code else Status.PASSED, time.monotonic() - began
    shown, path = excerpt(output, 8_000), forbidden_write(output)
    return CommandRun(command, status, f"exited {code}", seconds, shown, forbidden=path)


class _Reply(Listener):
    def __init__(self, agent: Agent, given: str) -> None:
        self._read, self._lines = DRIVERS[agent.kind].read_trial, Lines()
        self._unsent = bytearray(given.encode())
        self.answer: tuple[int, str] | None = None

    def input(self) -> bytearray | None:
        return None if self.answer else self._unsent

    def output(self, data: bytes, *, error: bool) -> None:
        for line in () if error else self._lines.feed(data):
            self.answer = self.answer or self._read(line)

    def poll(self) -> bool:
        return self.answer is not None

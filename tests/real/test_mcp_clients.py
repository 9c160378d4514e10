"""Real Claude Code and Codex as the operator's agent, set up as docs/dashboard.md says."""

import re
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest

from support.model_server import Call, Held, Result, Say, Shell
from support.project import wait_for

pytestmark = pytest.mark.real

DOCS = (Path(__file__).parents[2] / "docs" / "dashboard.md").read_text()


def test_it_starts_a_goal_for_its_own_kind_reads_the_status_and_leaves(project, agent, model):
    def program(*args):
        options = {"cwd": project.repo, "env": project.env | agent.env, "timeout": 120}
        subprocess.run([*agent.command, *args], stdin=subprocess.DEVNULL, check=True, **options)

    def tool(name, **arguments):
        if agent.kind == "claude":
            return Call(f"mcp__midwatch__{name}", arguments)
        return Call(name, arguments, "mcp__midwatch")

    program(*shlex.split(re.search(rf"^{agent.kind} (mcp add .*)$", DOCS, re.MULTILINE)[1]))
    project.write({"midwatch.toml": agent.toml()})
    work = Held(Shell("echo work > work.txt"))
    model.script(work, Result(), when=lambda request: "You are a worker" in request)
    begin = tool("run", objective="Do it", goal="g", checks=["test -e work.txt"])
    model.script(begin, tool("status"), Say("It is under way"))
    if agent.kind == "claude":
        program("-p", "Start it", "--allowedTools", "mcp__midwatch")
    else:
        passed = re.search(r"^env_vars = .*\n", DOCS, re.MULTILINE)[0].replace("[", '["SCRATCH", ')
        unasked = 'default_tools_approval_mode = "approve"\nrequired = true\n'
        agent.config.write_text(agent.config.read_text() + passed + unasked)
        program("exec", "Start it")

    last = [request for request in model.requests if "You are a worker" not in request][-1]
    assert "Started g on midwatch/g" in last and "task_counts" in last
    pid = int((project.home / "goals" / "g" / "controller.lock").read_text())
    inherited = psutil.Process(pid).environ()
    assert {name for name in inherited if "CLAUDE" in name} <= set(agent.env)
    assert "arg0" not in inherited["PATH"]
    work.release()
    wait_for(lambda: (g := project.status())["state"] == "done" and not g["controller"], "the end")
    assert project.landed() == ["g/t1"]

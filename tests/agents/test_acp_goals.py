"""Goals run by a scripted ACP agent, through the command line."""

import json
import signal
from pathlib import Path

import pytest

from support.acp_schema import validate

pytestmark = pytest.mark.slow

PROGRAM = Path(__file__).parents[1] / "support" / "acp_agent.py"
DONE = {"result": {"outcome": "done"}}


def script(project, *steps):
    (project.scratch / "acp-steps").write_text(json.dumps(steps))
    command = json.dumps(["python", str(PROGRAM)])
    project.write({"midwatch.toml": f'[agents.mine]\nkind = "acp"\ncommand = {command}\n'})


def methods(project):
    received = (validate(json.loads(line)) for line in project.lines("acp-received"))
    return [m["method"].removeprefix("session/") for m in received if "method" in m]


def test_three_turns_of_one_session_are_each_charged_their_own_cost(project):
    script(project, {"run": "touch a"} | DONE, {"run": "touch b"}, DONE, {"run": "touch c"} | DONE)
    project.run(check="test -e c")
    turns = ["new prompt", "load prompt prompt", "load prompt"]
    assert methods(project) == " ".join(f"initialize {turn}" for turn in turns).split()
    assert project.landed() == ["g/t1"]
    usage = project.status()["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["cost_usd"]) == (3, None, 1.0)
    project.midwatch("verify")


def test_a_session_that_is_gone_is_replaced(project):
    script(project, {"run": "touch a"} | DONE, {"run": "touch b"} | DONE)
    project.run("--once", check="test -e b")
    (session,) = project.scratch.glob("session-*")
    session.unlink()
    project.run(check="test -e b")
    assert methods(project)[3:] == ["initialize", "load", "initialize", "new", "prompt"]
    usage = project.status()["usage"]
    assert (usage["turns"], usage["cost_usd"]) == (2, 0.5)


def test_ctrl_c_cancels_the_prompt_and_keeps_the_session(project):
    script(project, {"run": 'touch a "$SCRATCH/working"', "hang": True}, DONE)
    running = project.start(*project.run_args())
    project.await_signal("working")
    running.send_signal(signal.SIGINT)
    project.finish(running, 130)
    project.run(check="true")
    assert methods(project)[2:] == ["prompt", "cancel", "initialize", "load", "prompt"]
    assert project.on_branch("a") == ""


@pytest.mark.parametrize(
    ("name", "arguments"), [("gemini", "--acp --approval-mode default"), ("opencode", "acp")]
)
def test_by_name_with_no_configuration(project, name, arguments):
    script(project, {"run": "touch a"} | DONE)
    (project.repo / "midwatch.toml").unlink()
    stand_in = project.scratch / "bin" / name
    stand_in.parent.mkdir()
    stand_in.write_text(f'#!/bin/sh\necho "$@" > "$SCRATCH/arguments"\nexec python "{PROGRAM}"\n')
    stand_in.chmod(0o755)
    project.run(env={"PATH": f"{stand_in.parent}:{project.env['PATH']}"})
    assert (project.landed(), project.lines("arguments")) == (["g/t1"], [arguments])

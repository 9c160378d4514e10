"""With default settings, the real programs can do ordinary work, and an outage costs no turn."""

import json
import time
from pathlib import Path

import pytest

from midwatch.core.failures import Cause
from support.model_server import (
    Always,
    Answer,
    Call,
    Error,
    ModelServer,
    Remark,
    Result,
    Shell,
    WithHeaders,
)
from support.project import need, wait_for
from support.real_acp import RealAcpAgent
from support.team import checklist

pytestmark = pytest.mark.real

UV = Path(__file__).parents[2] / ".tools/conda/bin/uv"
SOCKET = """
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname()).close()
"""
PROJECTS = {
    "pyproject.toml": '[project]\nname = "it"\nversion = "1"\nrequires-python = ">=3.11"\n',
    "test_it.py": "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n",
    "go.mod": "module it\n\ngo 1.19\n",
    "it_test.go": 'package it\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {}\n',
    "loopback.py": SOCKET,
    ".gitignore": "uv.lock\n",
}
COMMANDS = {
    "uv": "uv run --offline python -m unittest",
    "go": "go test ./...",
    "socket": "python loopback.py",
    "path": "own-tool",
}


@pytest.mark.parametrize("level", ["", '[sandbox]\nlevel = "strict"\n'])
def test_it_runs_the_projects_tests_from_its_own_shell(project, agent, model, level):
    need("go")
    (folder := project.base / "programs").mkdir()
    (folder / "uv").symlink_to(need(str(UV)))
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    project.commit(PROJECTS)
    setup = "uv sync --offline -q && ln -sf /bin/true .venv/bin/own-tool"
    project.write({"midwatch.toml": f'setup = "{setup}"\n{agent.toml()}{level}'})
    shells = [Shell(f"{command} && echo {name} >> ran") for name, command in COMMANDS.items()]
    model.script(*shells, Result())
    project.run()
    assert project.on_branch("ran").split() == list(COMMANDS)


def test_doctor_tries_the_checks_in_codexs_own_sandbox_for_no_token(project, codex, model):
    project.commit({"loopback.py": SOCKET})
    project.write({"midwatch.toml": codex.toml()})
    assert (
        "the same in codex's own"
        in project.midwatch("doctor", "--check", "python loopback.py").stdout
    )
    said = project.midwatch("doctor", "--check", "touch ~/file", code=2).stdout
    assert f"List {codex.home}/file in `sandbox.write`" in said
    project.write({"midwatch.toml": f"{codex.toml()}network = false\n"})
    project.midwatch("doctor", "--check", "python loopback.py", code=2)
    assert model.requests == []


def test_codexs_commentary_is_no_verdict(codex):
    turn = codex.run(Remark(json.dumps({"verdict": "approve"})), role="reviewer")
    assert (turn.reported.result, "final answer" in turn.reported.fault) == (None, True)


def test_claude_has_its_usual_tools_and_as_long_for_a_command_as_a_check(claude, model):
    (outside := claude.project.base / "dependency.txt").write_text("From outside\n")
    calls = [Call("Read", {"file_path": str(outside)}), Call("WebSearch", {"query": "anything"})]
    model.script(Always(Remark("Found")), when=lambda request: "StructuredOutput" not in request)
    turn = claude.run(*calls, Result())
    assert "From outside" in turn.said("output") and "denied" not in turn.said("notice")
    [shell] = [tool for tool in model.requests[0].body["tools"] if tool["name"] == "Bash"]
    assert "60000" in json.dumps(shell) and "120000" not in json.dumps(shell)


@pytest.mark.parametrize("allowed", [False, True])
def test_claude_stops_at_paid_overage_unless_it_is_allowed(project, claude, model, allowed):
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = claude.env.pop("ANTHROPIC_API_KEY")
    reset = int(time.time()) + 7_200
    window = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    window |= {"overage-status": "allowed", "overage-in-use": "true"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in window.items()}
    model.script(WithHeaders(Shell("sleep 1; touch work"), headers), WithHeaders(Result(), headers))
    project.write({"midwatch.toml": f"{claude.toml()}overage = {json.dumps(allowed)}\n"})
    project.run("--once")
    failure = project.json("show", "g/t1/1")["failure"]
    assert (failure and (failure["cause"], failure["resets_at"])) == (
        None if allowed else ("usage_limit", reset)
    )


def test_a_reviewer_without_a_shell_reads_the_diff(project, claude, model):
    roles = '[roles]\nworker = "shell"\nreviewer = "claude"\n'
    worker = '[agents.shell]\ncommand = ["sh", "-c", "seq 20000 > numbers"]\n'
    project.write({"midwatch.toml": f'{roles}{worker}{claude.entry()}permissions = "read-only"\n'})
    path = project.home / "goals/g/worktrees/review-1/.git/change-1.diff"
    read = Call("Read", {"file_path": str(path), "offset": 10_000, "limit": 20})
    model.script(read, Answer(verdict="approve"))
    project.run("--review")
    assert "+19999" in model.requests[0] and "+10000" not in model.requests[0]
    assert "+10000" in model.requests[1]


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_the_repositorys_instructions_reach_the_model_once(project, agent, model, name):
    project.commit({name: "Indent with three tabs.\n"})
    project.write({"midwatch.toml": agent.toml()})
    model.script(Result("no_change", summary="Fine"))
    project.run()
    assert model.requests[0].count("Indent with three tabs.") == 1


def test_the_reset_of_geminis_quota_is_read(project, model):
    gemini = RealAcpAgent("gemini", project, model)
    said = "You have exhausted your capacity on this model. Your quota will reset after 2h7m23s."
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED"}
    details = {"details": [info | {"domain": "cloudcode-pa.googleapis.com"}]}
    turn = gemini.run(
        Always(Error(429, "RESOURCE_EXHAUSTED", said, details)), model=gemini.model_name
    )
    gemini.executor.close()
    assert turn.failure.cause is Cause.USAGE_LIMIT
    assert turn.failure.resets_at - time.time() == pytest.approx(7_643, abs=60)


FAST_CLOCK = """
import os, time
_real, _since = time.time, float(os.environ["FAST_SINCE"])
time.time = lambda: _since + (_real() - _since) * 30
"""


def test_ten_minutes_without_the_model_cost_no_turn(project, agent, model):
    project.write({"../clock/sitecustomize.py": FAST_CLOCK})
    project.env |= {"PYTHONPATH": str(project.base / "clock"), "FAST_SINCE": str(time.time())}
    agent.no_retries()
    project.write({"midwatch.toml": agent.toml()})
    model.close()
    run = project.start(*project.run_args(*checklist(project, 5), "--max-turns", "5"))

    def failed_for():
        [*lines] = run.logs[0].read_text().splitlines()
        times = [
            time.mktime(time.strptime(x[:19], "%Y-%m-%d %H:%M:%S")) for x in lines if " fault," in x
        ]
        return times[-1] - times[0] if times else 0

    wait_for(lambda: failed_for() >= 600, "ten minutes")
    back = ModelServer(int(model.url.rpartition(":")[2]))
    back.script(*(reply for n in range(5) for reply in (Shell(f"touch {n}"), Result())))
    project.finish(run)
    back.close()
    goal = project.status()
    assert (goal["state"], goal["usage"]["turns"], len(project.landed())) == ("done", 5, 5)
    assert run.logs[0].read_text().count("keeps failing") == 1

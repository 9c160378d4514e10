"""`midwatch mcp`, through the SDK's own client."""

import json
import os
import re
import subprocess

import pytest

from support.mcp_client import connected
from support.project import wait_for
from support.team import acts, add, says, team

pytestmark = pytest.mark.slow

WORK = "echo work >> work.txt"
WEAKEN = "echo true > check.sh"
APPROVALS = ("approve", "APPROVE", " Approve\n", "app\x00rove", "\x1b[0mapprove", "approve: fine")


@pytest.fixture
def client(project):
    with connected(project) as made:
        yield made


def begin(client, **more):
    return client.json("run", **{"objective": "Do it", "goal": "g", "checks": ["true"]} | more)


def until_done(project):
    wait_for(lambda: (g := project.status())["state"] == "done" and not g["controller"], "the end")


def question(client, id):
    def find():
        return next((q for q in client.goal()["open_questions"] if q["id"] == id), None)

    return wait_for(find, id)


def test_a_goal_outlives_its_client_and_can_be_read_by_the_next(project):
    project.agent(f'env > "$SCRATCH/env"; signal began; await go; echo Working hard; {WORK}')
    caller = {"CLAUDECODE": "1", "CLAUDE_CODE_MESSAGING_TOKEN": "x", "CLAUDE_CODE_USE_VERTEX": "1"}
    caller["PATH"] = f"{project.scratch}/codex-arg0abc:{project.env['PATH']}"
    with connected(project, caller) as client:
        assert client.json("status") == {"goals": []}
        assert begin(client)["controller"]
        project.await_signal("began")
        assert [job["id"] for job in client.goal()["running"]] == ["g/t1/1"]
    project.signal("go")
    until_done(project)
    inherited = project.lines("env")
    assert [line for line in inherited if line.startswith("CLAUDE")] == ["CLAUDE_CODE_USE_VERTEX=1"]
    assert f"PATH={project.env['PATH']}" in inherited
    with connected(project, cwd=project.scratch) as client:
        [goal] = client.json("status", everywhere=True)["goals"]
        assert (goal["state"], goal["task_counts"]) == ("done", {"done": 1})
        assert client.json("show", id="g/t1/1") == project.json("show", "g/t1/1")
        assert client.json("usage", goal="g") == project.json("usage", "g")
        said, note = client.texts("logs", id="g")
        assert "g/t1/1 output: Working hard" in said and "untrusted" in note and "cut" not in note
        assert "+work" in client.texts("diff", id="g")[0]
        assert '"path":"work.txt"' in client.texts("diff", id="g", stat=True)[0]
        assert "Do it" in client.texts("report", goal="g")[0]


def test_the_tools_are_these_and_are_marked(client):
    listed = client.portal.call(client.client.list_tools).tools
    reads = {tool.name for tool in listed if tool.annotations.read_only_hint}
    risks = {tool.name for tool in listed if tool.annotations.destructive_hint}
    assert reads == {"status", "show", "logs", "diff", "report", "usage", "verify"}
    assert risks == {"run", "add", "tell", "answer", "cancel", "retry", "archive"}
    assert {tool.name for tool in listed} - reads - risks == {"start", "pause", "resume"}
    assert "untrusted" in client.client.instructions


def test_steering_from_a_draft_to_the_end(project, client):
    asks = says("question", question={"text": "May I?", "choices": ["approve", "no"]})
    team(project, {"leader/1": acts(add("first")), "t1/1": asks, "t2/1": "signal began; await no"})
    begin(client, draft=True, max_turns=20)
    wait_for(lambda: "approval" in (client.goal()["waiting"] or ""), "the plan")
    assert client.json("start", goal="g")["state"] == "active"
    question(client, "g/q1")
    client.json("pause", id="g")
    client.json("answer", question="g/q1", text="approve")  # only a worker's word, and no hold
    client.json("tell", id="g/t1", text="Mind the gap")
    assert client.json("add", goal="g", title="Second", after=["t1"])["id"] == "g/t2"
    assert "paused" in client.goal()["waiting"]
    client.json("resume", id="g")
    project.await_signal("began")
    assert "Mind the gap" in client.json("show", id="g/t1/2")["brief"]
    assert client.json("cancel", id="g")["state"] == "cancelled"
    wait_for(lambda: not client.goal()["controller"], "the controller to leave")
    assert client.json("retry", id="g")["controller"]
    until_done(project)
    assert (project.landed(), project.status()["turn_limit"]) == (["g/t1", "g/t2"], 20)


def test_nothing_lands_a_held_change(project, client):
    project.commit({"check.sh": "test -e work.txt\n"})
    project.agent(WEAKEN)
    begin(client, checks=["sh check.sh"])
    assert question(client, "g/q1")["topic"] == "approval"
    for id in ("g/q1", " G/Q1", "q1"):
        for words in APPROVALS:
            assert "in person" in client.refusal("answer", question=id, text=words)
    for same in ({"goal": "g"}, {}):
        assert "exists as g" in client.refusal("run", objective="Do it", checks=["true"], **same)
    assert "is taken" in client.refusal("run", objective="Do it", goal="g", again=True)
    for setting in ("guard", "no_check", "start"):
        assert "does not take" in client.refusal("run", objective="Other", **{setting: "flag"})
    client.json("retry", id="g/t1")
    assert question(client, "g/q2")["topic"] == "approval"
    assert (project.landed(), project.status()["checks"]) == ([], ["sh check.sh"])

    project.agent(f"git checkout HEAD -- check.sh; {WORK}")
    client.json("answer", question="g/q2", text="Reject: the check is right")
    until_done(project)
    assert project.git("diff", "--name-only", "trunk", "midwatch/g") == "work.txt"


def test_nothing_accepts_held_commits_that_someone_put_on_the_branch(project, client):
    project.commit({"check.sh": "test -e work.txt\n"})
    project.agent(says("question", question={"text": "Which?"}), WORK)
    project.run(check="sh check.sh", code=3)
    head = project.status()["head"]
    project.git("branch", "-f", "midwatch/g", project.commit({"check.sh": "true\n"}))
    client.json("answer", question="g/q1", text="That one")
    assert question(client, "g/q2")["choices"] == ["approve"]
    for words in APPROVALS:
        assert "in person" in client.refusal("answer", question="g/q2", text=words)
    client.json("answer", question="g/q2", text="retry")
    question(client, "g/q3")
    client.json("retry", id="g")
    question(client, "g/q4")
    assert project.status()["head"] == head


def test_a_new_goal_keeps_the_configured_checks(project, client):
    project.agent(WORK, config='check = "test -e work.txt"')
    assert "cannot replace" in client.refusal("run", objective="Do it", checks=["true"])
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    client.json("run", task_file="tasks.md", goal="g", checks=[])
    until_done(project)
    assert (project.status()["checks"], len(project.landed())) == (["test -e work.txt"], 2)


def test_a_worker_that_loads_the_server_can_only_read(project):
    project.agent('pwd > "$SCRATCH/worktree"; signal began; await go')
    project.start(*project.run_args())
    project.await_signal("began")
    with connected(project, cwd=project.lines("worktree")[0]) as client:
        assert client.goal()["state"] == "active"
        assert "inside a turn" in client.refusal("cancel", id="g")
        assert "inside a turn" in client.refusal("add", goal="g", title="More")


def test_long_results_come_in_pages_that_add_up(project, client):
    project.agent("seq 9000 > long.txt; seq 900; echo The last word")
    project.run()
    pages, offset = [], 0
    while offset is not None:
        text, note = client.texts("diff", id="g", offset=offset)
        pages.append(text)
        offset = int(m[1]) if (m := re.search(r"follows.*offset=(\d+)", note)) else None
    assert len(pages) > 2 and max(map(len, pages)) <= 16_000
    assert "".join(pages).partition("\n")[2] == project.json("diff", "g")["changes"][0]["patch"]
    text, note = client.texts("logs", id="g")
    assert "The last word" in text and "what comes before" in note
    assert "lower `offset`" in client.refusal("logs", id="g", offset=10**9)


def test_the_status_of_a_large_goal_is_one_page(project, client):
    project.agent(says("question", question={"text": "Which?"}))
    project.write({"tasks.md": "".join(f"- [ ] Task {n}\n" for n in range(300))})
    project.run("--tasks", "tasks.md", "--once", code=None)
    goal = client.goal()
    assert sum(goal["task_counts"].values()) == 300 and "280 of 300" in goal["left_out"]
    assert goal["open_questions"][0]["text"] == "Which?"


def test_bad_input_is_a_tool_error_that_says_what_to_do(project, client):
    project.agent(WORK)
    for tool, arguments, expected in (
        ("show", {"id": "nothing"}, "There is no goal"),
        ("run", {}, "Give an `objective`"),
        ("run", {"objective": " "}, "is empty"),
        ("run", {"objective": "x" * 300_000}, "the limit is"),
        ("run", {"objective": "x"}, "No check is configured"),
        ("run", {"objective": "x", "checks": [" "]}, "is empty"),
        ("run", {"objective": "x", "repository": "nowhere"}, "no folder"),
        ("run", {"objective": "x", "repository": "~nobody-at-all"}, "no folder"),
        ("run", {"objective": "x", "repository": str(project.scratch)}, "git"),
        ("run", {"objective": "x", "max_cost": 0}, "greater than 0"),
        ("run", {"objective": "x", "max_costs": 5}, "does not take max_costs"),
        ("run", {"objective": "x", "until": "soon"}, "07:30"),
        ("run", {"task_file": "-"}, "/-"),
        ("tell", {"id": "g", "text": "x", "when": "later"}, "next_turn"),
    ):
        told = client.refusal(tool, **arguments)
        assert expected in told and "Internal" not in told
    assert client.json("status") == {"goals": []}


def test_a_change_that_no_controller_can_act_on_says_that_it_is_stored(project, client):
    project.agent(WORK)
    project.run()
    project.write({"midwatch.toml": "check = ["})
    told = client.json("add", goal="g", title="More")
    assert "Added g/t2" in told["message"] and "midwatch.toml" in told["message"]
    assert not told["controller"]


def test_a_slow_call_holds_up_no_other(project):
    slow = project.scratch / "slow"
    slow.mkdir()
    wait = f'touch {slow}/began; until [ -e {slow}/go ]; do sleep 0.02; done; PATH="${{PATH#*:}}"'
    (slow / "git").write_text(f'#!/bin/sh\n{wait}\nexec git "$@"\n')
    (slow / "git").chmod(0o755)
    with connected(project, {"PATH": f"{slow}{os.pathsep}{project.env['PATH']}"}) as client:
        pending = client.begin("status")
        wait_for((slow / "began").exists, "git to start")
        assert client.json("status", everywhere=True) == {"goals": []}
        assert not pending.done()
        (slow / "go").touch()
        assert not pending.result().is_error


def test_stdout_holds_only_the_protocol(project):
    project.agent(WORK)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    call = {"name": "run", "arguments": {"objective": "Do it", "goal": "g", "checks": ["true"]}}
    server = project.start("mcp", stdin=subprocess.PIPE)
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()
    wait_for(lambda: "Started g" in server.logs[0].read_text(), "the reply")
    until_done(project)
    server.stdin.close()
    assert [json.loads(line)["id"] for line in project.finish(server).stdout.splitlines()] == [1, 2]

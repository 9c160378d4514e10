import fcntl
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from midwatch.system.bell import Bell
from support.project import wait_for
from support.server import TOKEN, Server

pytestmark = pytest.mark.slow

WORK = 'echo "$MIDWATCH_TURN" > "${MIDWATCH_TASK##*/}.txt"'
ASK = """result '{"outcome": "question", "question": {"text": "Which?", "choices": ["a", "b"]}}'"""


def finished(server):
    def over():
        goal = server.get("/api/goals/g")
        return goal["state"] == "done" and not goal["controller"]

    wait_for(over, "the end of the goal")


def asked(server):
    return wait_for(lambda: server.get("/api/goals/g/questions")["items"], "a question")[-1]


def controllers(project):
    return [p for p in project.running("--wait") if p.pid == os.getsid(p.pid)]


@pytest.mark.quick
def test_a_goal_is_started_steered_and_read(project):
    project.agent(f'env > "$SCRATCH/agent-env"; {ASK}', WORK)
    server = Server(project)
    change = server.launch(checks=['env > "$SCRATCH/check-env"'], max_turns=9, until="8h")
    assert (change["id"], change["controller"]) == ("g", True)
    assert asked(server)["id"] == "g/q1"
    server.post("/api/pause", {"id": "g"})
    server.post("/api/questions/g/q1/answer", {"text": "b"})
    for title in ("Second", "Third"):
        server.post("/api/goals/g/tasks", {"title": title, "after": ["t1"]})
    server.post("/api/tell", {"id": "g/t2", "text": "Mind the gap"})
    assert server.post("/api/cancel", {"id": "g/t3"})["state"] == "cancelled"
    assert len(project.launches) == 1
    server.post("/api/resume", {"id": "g"})
    finished(server)
    assert "Mind the gap" in project.brief(3)
    assert server.post("/api/retry", {"id": "g/t3", "fresh": True})["controller"]
    finished(server)
    assert project.landed() == ["g/t1", "g/t2", "g/t3"]
    for name in ("agent-env", "check-env"):
        assert project.lines(name) and TOKEN not in "".join(project.lines(name))

    for path, command in {
        "goals": "status --all",
        "goals/g": "show g",
        "tasks/g/t1": "show g/t1",
        "turns/g%2Ft1%2F2": "show g/t1/2",
        "questions/g/q1": "show g/q1",
        "diff/g/t2": "diff g/t2",
        "usage": "usage --all",
    }.items():
        assert server.get(f"/api/{path}") == project.json(*command.split()), path
    assert server.get("/api/goals/g/report")["tasks"] == project.json("report", "g")["tasks"]

    def paged(path):
        items, after = [], 0
        while after is not None:
            page = server.get(f"/api/{path}?limit=2&after={after}")
            assert 1 <= len(page["items"]) <= 2
            items, after = items + page["items"], page["next"]
        return items

    goal = server.get("/api/goals/g")
    for name in ("tasks", "questions", "events"):
        assert paged(f"goals/g/{name}") == goal[name]
    assert [turn["id"] for turn in paged("goals/g/turns")] == project.launches
    assert paged("logs/g/t1") == project.json("logs", "g/t1")["entries"]

    server.launch(goal="h")
    first = server.get("/api/goals?limit=1")
    second = server.get(f"/api/goals?limit=1&after={first['next']}")
    assert [page["goals"][0]["id"] for page in (first, second)] == ["g", "h"]
    assert "next" not in second


def test_bad_input_gets_its_cause_and_changes_nothing(project):
    project.agent(WORK)
    project.run()
    server = Server(project)
    before = server.get("/api/goals")
    goal = {"repo": server.get("/api/repositories")["repositories"][0]["id"], "objective": "New"}
    checked = goal | {"checks": ["true"]}
    for path, body, status, cause in [
        ("cancel", None, 422, "missing required field `id`"),
        ("cancel", {"id": None}, 422, "$.id"),
        ("cancel", {"id": ""}, 422, "$.id"),
        ("retry", {"id": "t1"}, 404, "begin with its goal"),
        ("pause", {"id": "\0"}, 404, "no goal"),
        ("pause", {"id": "\ud800"}, 422, "body is refused"),
        ("pause", b'{"id": "\xff"}', 422, "UTF-8"),
        ("pause", b'{"id": ' + b"[" * 100_000, 422, "$.id"),
        ("pause", b'\xef\xbb\xbf{"id": "g"}', 422, "g is done"),
        ("tell", {"id": "g", "text": " \0"}, 422, "empty"),
        ("goals/g/tasks", {"title": "x" * 300_000}, 422, "limit"),
        ("goals/g/tasks", {"title": "x", "after": ["t9"]}, 422, "no task"),
        ("goals/g/start", None, 422, "not a draft"),
        ("questions/g/t1/answer", {"text": "a"}, 422, "not a question"),
        ("goals", goal, 422, "No check"),
        ("goals", goal | {"checks": []}, 422, "No check"),
        ("goals", goal | {"repo": str(project.repo)}, 404, "known repository"),
        ("goals", checked | {"tasks": "README.md"}, 422, "unknown field"),
        ("goals", checked | {"no_check": True}, 422, "contradict"),
        ("goals", checked | {"max_turns": 10**30}, 422, "max_turns"),
        ("goals", checked | {"agent": "no\0such"}, 422, "agent"),
        ("goals", checked | {"goal": "../g"}, 422, "goal id"),
        ("goals", checked | {"until": "9" * 150 + "h"}, 422, "until"),
        ("usage", None, 405, "Not Allowed"),
    ]:
        assert cause in server.post(f"/api/{path}", body, status)["error"], (path, cause)
    for path, status in [
        ("goals/%00%ff", 404),
        ("tasks/t1", 404),
        ("tasks/g", 404),
        ("diff/", 404),
        ("usage?goal=", 404),
        ("events?goal=other", 404),
        (f"events?after={10**30}", 422),
        (f"goals/g/turns?after={10**30}", 422),
        ("goals?limit=0", 422),
    ]:
        assert server.get(f"/api/{path}", status)["error"], path
    assert server.get("/api/goals") == before
    assert not server.stop().stderr


def test_a_failed_rehearsal_becomes_a_question_whose_answer_tries_again(project):
    project.agent(WORK)
    server = Server(project)
    server.launch(checks=['test -e "$SCRATCH/fixed" || no-such-program'])
    question = asked(server)
    assert "no-such-program" in question["text"] and not project.launches
    project.signal("fixed")
    server.post(f"/api/questions/{question['id']}/answer", {"text": "retry"})
    finished(server)
    assert project.landed() == ["g/t1"]


def test_actions_at_once_start_one_controller_which_outlives_the_server(project):
    project.agent(WORK, f"await go; {WORK}")
    project.run()
    server = Server(project)
    with ThreadPoolExecutor() as pool:
        changes = list(pool.map(lambda t: server.post("/api/goals/g/tasks", {"title": t}), "abcd"))
    assert sorted(c["message"] for c in changes) == [f"Added g/t{n}." for n in (2, 3, 4, 5)]
    assert all(change["controller"] for change in changes)
    (controller,) = controllers(project)
    assert "MIDWATCH_TOKEN" not in controller.environ()
    server.stop()
    project.signal("go")
    wait_for(lambda: len(project.landed()) == 5, "every task")


def test_a_controller_on_its_way_out_is_replaced(project):
    project.agent(WORK)
    project.run()
    server, folder = Server(project), project.home / "goals/g"
    with ThreadPoolExecutor() as pool:
        with (folder / "controller.lock").open() as lock, closing(Bell(folder / "bell")):
            fcntl.flock(lock, fcntl.LOCK_EX)
            adding = pool.submit(server.post, "/api/goals/g/tasks", {"title": "Late"})
            wait_for((folder / "attending.lock").exists)
            server.get("/api/goals")
        assert adding.result()["controller"]
    finished(server)
    assert project.landed() == ["g/t1", "g/t2"]


def test_a_change_is_kept_and_explained_when_no_controller_can_start(project):
    project.agent(WORK)
    project.run()
    server = Server(project, cwd=project.scratch)
    assert [r["name"] for r in server.get("/api/repositories")["repositories"]] == ["my répo"]
    project.write({"midwatch.toml": "broken ["})
    change = server.post("/api/goals/g/tasks", {"title": "More"})
    assert not change["controller"] and "midwatch.toml" in change["message"]
    shutil.rmtree(project.repo)
    change = server.post("/api/goals/g/tasks", {"title": "Yet more"})
    assert (change["id"], change["controller"]) == ("g/t3", False)
    assert server.get("/api/repositories") == {"repositories": []}
    for path in ("diff/g", "goals/g/report", "logs/g"):
        assert server.request("GET", f"/api/{path}").status < 500, path


def test_a_draft_waits_for_its_approval(project):
    plan = {"actions": [{"do": "add", "id": "one", "title": "One"}], "summary": "Planned"}
    finish = {"actions": [{"do": "finish"}], "summary": "Met"}
    project.agent(f"result '{json.dumps(plan)}'", WORK, f"result '{json.dumps(finish)}'")
    server = Server(project)
    assert server.launch(draft=True)["state"] == "draft"
    wait_for(lambda: server.get("/api/goals/g")["awaits_approval"], "the plan")
    assert server.post("/api/goals/g/start")["state"] == "active"
    finished(server)
    assert project.landed() == ["g/t1"]


def test_prometheus_reads_the_metrics(project):
    usage = '{"outcome": "done", "usage": {"input_tokens": 70, "output_tokens": 5}}'
    project.agent(f"{WORK}; result '{usage}'")
    name, config = 'a"b\\n', project.repo / "midwatch.toml"
    text = config.read_text().replace('"scripted"', "'" + name + "'")
    text = text.replace("agents.scripted", f"agents.'{name}'")
    config.write_text(text + 'quota = { turns = 9, window = "5h" }\n')
    project.run()
    families = text_string_to_metric_families(Server(project).request("GET", "/metrics").text)
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["midwatch_goals", "done"] == found["midwatch_tasks", "g", "done"] == 1
    assert found["midwatch_landed_commits_total", "g"] == 1
    assert found["midwatch_spent_tokens", "g", "input"] == 70
    assert found["midwatch_agent_resting", name] == 0
    assert ("midwatch_spent_usd", "g") not in found

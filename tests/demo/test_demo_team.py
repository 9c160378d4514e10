"""`midwatch demo --serve`: the scripted team, as the dashboard's API shows it."""

import signal
import socket
from pathlib import Path

import pytest

from support.project import wait_for
from support.server import Server

pytestmark = pytest.mark.slow


def team(project, pace):
    return Server(project, command=("demo", "--serve", "--pace", pace))


def goal_when(server, condition, id="demo"):
    def look():
        goal = next(goal for goal in server.get("/api/goals")["goals"] if goal["id"] == id)
        return condition(goal) and goal

    return wait_for(look, "the team")


@pytest.mark.parametrize(("end", "held"), [("exclude", "approve"), ("include", "reject")])
def test_the_team_needs_the_operator_twice_and_finishes_either_way(project, end, held):
    server = team(project, "0")
    goal = goal_when(server, lambda goal: len(goal["questions"]) == 2)
    assert "made up" in goal["objective"] and goal["usage"]["cost_usd"] > 0
    assert (goal["workers"], len(goal["tasks"])) == (3, 8)
    asked = {question["topic"]: question["id"] for question in goal["questions"]}
    server.post(f"/api/questions/{asked['worker']}/answer", {"text": end})
    server.post(f"/api/questions/{asked['approval']}/answer", {"text": held})
    repo = Path(goal_when(server, lambda goal: goal["state"] == "done")["repo"])

    def landed(name):
        return project.git("show", f"midwatch/demo:{name}", cwd=repo)

    assert f"END_INCLUDED = {end == 'include'}" in landed("intervals.py")
    assert ("four-digit" in landed("dates.py")) == (held == "approve")
    its_home = {"MIDWATCH_HOME": str(repo.parent / "home")}
    shown = project.json("show", "demo", env=its_home)
    told = "\n".join(f"{event['subject']} {event['text']}" for event in shown["events"])
    for words in ("t1/1 refused", "t1/2 landed", "t2/review/1 revise", "t2/2 landed", "t6/2 held"):
        assert words in told
    assert len(shown["replans"]) == 1
    project.midwatch("verify", "--all", env=its_home)
    assert "is scripted" in server.stop(signal.SIGINT).stdout
    assert not project.home.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_stopping_it_in_mid_turn_leaves_no_process(project, number):
    server = team(project, "60")
    server.launch(objective="One that the visitor starts", goal="other", plan=True)
    goal_when(server, lambda goal: any(job["kind"] == "turn" for job in goal["running"]))
    server.stop(number)
    wait_for(lambda: not project.processes(), "the last keeper to exit", seconds=30)


def test_a_port_that_is_taken_starts_nothing(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "it is taken" in project.midwatch("demo", "--serve", "--port", port, code=2).stderr
    assert project.processes() == []


@pytest.mark.parametrize(
    "args", [("--port", "1"), ("--serve", "--json"), ("--serve", "--agent", "codex")]
)
def test_options_that_do_not_go_together(project, args):
    assert "--serve" in project.midwatch("demo", *args, code=2).stderr

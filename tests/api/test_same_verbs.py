"""The command line, HTTP, MCP and the Python API offer the same verbs, to the same effect."""

import inspect
import json
from contextlib import ExitStack

import msgspec
import pytest

from midwatch import api
from support.interface import commands
from support.mcp_client import connected
from support.project import wait_for
from support.server import Server
from support.team import acts, add, brief, says, team

# Each verb with its route. The command, the tool and the method of `Goal` have the verb's name.
VERBS = {
    "run": "POST /api/goals",
    "status": "GET /api/goals",
    "show": "GET /api/goals/{goal}",
    "logs": "GET /api/logs/{id}",
    "diff": "GET /api/diff/{id}",
    "report": "GET /api/goals/{goal}/report",
    "usage": "GET /api/usage",
    "verify": "GET /api/verify",
    "add": "POST /api/goals/{goal}/tasks",
    "answer": "POST /api/questions/{id}/answer",
    "tell": "POST /api/tell",
    "start": "POST /api/goals/{goal}/start",
    "pause": "POST /api/pause",
    "resume": "POST /api/resume",
    "cancel": "POST /api/cancel",
    "retry": "POST /api/retry",
    "sync": "POST /api/goals/{goal}/sync",
    "archive": "POST /api/goals/{goal}/archive",
    "merge": "POST /api/goals/{goal}/merge",
    "pr": "POST /api/goals/{goal}/pr",
    "drop": "POST /api/drop",
    "keep": "POST /api/keep",
    "amend": "POST /api/goals/{goal}/amend",
    "notes": "GET /api/goals/{goal}/notes",
    "keep_note": "POST /api/notes/keep",
    "drop_note": "POST /api/notes/drop",
}

WITHHELD = {
    ("keep_note", "command_line"): "It is `notes --keep`.",
    ("drop_note", "command_line"): "It is `notes --drop`.",
    ("notes", "mcp"): "`report` has them.",
    ("keep_note", "mcp"): "An agent's words outlive their goal only by the operator's word.",
    ("drop_note", "mcp"): "What later workers are told is the operator's decision.",
    ("keep", "command_line"): "It is a key of `review`.",
    ("amend", "command_line"): "`run` takes the same options.",
    ("keep", "mcp"): "It says that the operator has seen the work.",
    ("drop", "mcp"): "That landed work is unwanted is the operator's decision.",
    ("amend", "mcp"): "What judges a goal and what it may spend are the operator's decisions.",
    ("merge", "mcp"): "That work is good enough for their branch is the operator's decision.",
    ("pr", "mcp"): "That work is good enough to publish is the operator's decision.",
    ("sync", "mcp"): "It brings in commits as the operator's, and the agent may have made them.",
}

COMMAND_LINE_ONLY = {
    "attach": "It hands a terminal over to an agent.",
    "review": "It is a screen for a terminal, and each of its keys is one of the verbs.",
    "serve": "It is the process behind HTTP.",
    "mcp": "It is the process behind MCP.",
    "node": "It makes this machine a part of a fleet.",
    "demo": "It shows the command line, on a repository of its own.",
    "completion": "It prints a script for a shell.",
    "init": "It writes the configuration, in which the operator says what judges a goal.",
    "doctor": "It examines this machine's programs and logins, before there is a goal.",
    "gc": "It frees this machine's disk, across all goals.",
}


def expected_on(surface):
    return {verb for verb in VERBS if (verb, surface) not in WITHHELD}


def test_every_command_is_a_verb_or_has_a_reason_to_be_none():
    assert sorted(commands()) == sorted([*expected_on("command_line"), *COMMAND_LINE_ONLY])


def test_python_has_the_verbs():
    methods = {name for name, _ in inspect.getmembers(api.Goal, inspect.isfunction)}
    public = {name for name in methods if not name.startswith("_")}
    assert public == expected_on("python") | {"receipts"}  # which is `show` of every turn


def test_mcp_has_the_verbs(project):
    with connected(project) as tools:
        offered = tools.portal.call(tools.client.list_tools).tools
    assert {tool.name for tool in offered} == expected_on("mcp")


def test_http_has_the_verbs_and_changes_nothing_by_another_route(project):
    paths = Server(project).get("/openapi.json")["paths"]
    offered = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    expected = {VERBS[verb] for verb in expected_on("http")}
    assert expected <= offered
    assert [route for route in offered - expected if not route.startswith("GET ")] == []


# Each surface as a function of a verb, an id and perhaps a text.


def command_line(project, stack):
    return lambda verb, *words: project.json(verb, *words)


def http(project, stack):
    server = Server(project)

    def call(verb, id, text=None):
        method, route = VERBS[verb].split()
        path = route.format(goal=id, id=id)
        if method == "GET":
            return server.get(f"{path}?goal={id}" if path == route else path)
        body = {"id": id} if path == route else {}
        if text:
            body["title" if verb == "add" else "text"] = text
        return server.post(path, body)

    return call


def mcp(project, stack):
    tools = stack.enter_context(connected(project))
    listed = tools.portal.call(tools.client.list_tools).tools
    parameters = {tool.name: list(tool.input_schema["properties"]) for tool in listed}
    return lambda verb, *words: tools.json(verb, **dict(zip(parameters[verb], words, strict=False)))


def python(project, stack):
    def call(verb, id, *text):
        goal, _, part = id.partition("/")
        method = getattr(api.open_goal(goal), verb)
        if verb == "answer":
            result = method(part, *text)
        else:
            result = method(*text, task=part) if part else method(*text)
        return json.loads(msgspec.json.encode(result))

    return call


@pytest.mark.slow
@pytest.mark.parametrize("surface", [command_line, http, mcp, python])
def test_steering_has_the_same_effect(inside, surface):
    project = inside
    asks = says("question", question={"text": "Which colour?"})
    team(project, {"leader/1": acts(add("first")), "t1/1": asks})

    def task(number):
        return project.json("show", f"g/t{number}")

    def drive(code):
        """HTTP and MCP start a controller of their own, which this leaves the goal to."""
        if not project.status()["controller"]:
            project.midwatch("run", "--goal", "g", "--no-wait", code=code)

    with ExitStack() as stack:
        do = surface(project, stack)
        project.run("--draft", "--no-wait", code=3)
        assert project.launches == ["g/leader/1"]
        assert do("start", "g")["state"] == "active"
        drive(code=3)
        wait_for(lambda: project.status()["questions"], "the question")

        do("pause", "g")
        assert "paused" in project.status()["waiting"]
        do("answer", "g/q1", "Vermilion")
        do("tell", "g/t1", "Mind the gap")
        do("add", "g", "Second")
        assert (task(2)["title"], task(2)["state"]) == ("Second", "ready")
        assert do("cancel", "g/t2")["state"] == task(2)["state"] == "cancelled"
        assert do("retry", "g/t2")["state"] == task(2)["state"] == "ready"
        assert project.status()["state"] == "active"
        assert project.launches == ["g/leader/1", "g/t1/1"]

        do("resume", "g")
        drive(code=0)
        wait_until_done(project)
        assert project.landed() == ["g/t1", "g/t2"]
        assert "Vermilion" in brief(project, "t1/2") and "Mind the gap" in brief(project, "t1/2")

        if "sync" in expected_on(surface.__name__):
            project.commit({"later.txt": "From the operator\n"})
            do("sync", "g")
            drive(code=0)
            wait_until_done(project)
            assert project.on_branch("later.txt") == "From the operator"

        for verb in ("show", "usage", "verify"):
            assert do(verb, "g") == project.json(verb, "g")
        assert do("archive", "g")["state"] == project.status()["state"] == "archived"


def wait_until_done(project):
    def is_done():
        goal = project.status()
        return goal["state"] == "done" and not goal["controller"]

    wait_for(is_done, "the end")

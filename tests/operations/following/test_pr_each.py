"""`run --pr-each`, against a real Gitea."""

import json

import pytest

from support.following import FORGE, Run
from support.project import wait_for
from support.team import team

pytestmark = pytest.mark.real

TASKS = """
[[tasks]]
id = "a"
title = "First"

[[tasks]]
id = "b"
title = "Unrelated"

[[tasks]]
id = "c"
title = "Built on the first"
after = ["a"]
"""


@pytest.fixture
def hosted(project, gitea):
    project.write({"tasks.toml": TASKS})
    return gitea.host(project)


def shape(hosted):
    """Each pull request's branch, base and files."""
    return [
        (
            pull["head"]["label"].removeprefix("midwatch/"),
            pull["base"]["label"].removeprefix("midwatch/"),
            [file["filename"] for file in hosted.call("GET", f"pulls/{pull['number']}/files")],
        )
        for pull in hosted.pulls()
    ]


STEPS = ("carry", "carry", "push", "pull_request", "record_push", "carry", "pull_request")


@pytest.mark.parametrize("side", ["before", "after"])
def test_each_task_has_its_own_and_one_that_depends_is_stacked(project, hosted, side):
    team(project, config=FORGE)
    args = ("--tasks", "tasks.toml", "--pr-each")
    Run(project, *args, kills=[f"{side}:{step}" for step in STEPS]).finish()
    said = project.run(*args).stdout
    assert hosted.pulls()[2]["html_url"] in said and "midwatch pr " not in said
    assert shape(hosted) == [
        ("g-t1", "trunk", ["t1.txt"]),
        ("g-t2", "trunk", ["t2.txt"]),
        ("g-t3", "g-t1", ["t3.txt"]),
    ]
    assert project.launches == ["g/t1/1", "g/t2/1", "g/t3/1"]
    project.midwatch("verify", "--all")


def test_a_change_that_fails_alone_is_stacked_on_what_it_needs(project, hosted):
    team(project, config=FORGE)
    check = "test ! -e t2.txt || test -e t1.txt"
    Run(project, "--tasks", "tasks.toml", "--pr-each", check=check).finish()
    assert shape(hosted)[1] == ("g-t2", "g-t1", ["t2.txt"])
    assert len(project.launches) == 3


def test_each_is_followed_and_a_stack_comes_down(project, hosted):
    team(project, {"g-t2/*": "echo more >> t2.txt"}, config=FORGE)
    run = Run(project, "--tasks", "tasks.toml", "--pr-each", "--follow")
    run.until(lambda: len(hosted.pulls()) == 3, "three pull requests")
    hosted.comment("Add more", number=2)
    run.until(lambda: len(hosted.comments(2)) == 2, "the reply")
    stacked = hosted.head(3)
    hosted.merge(1)
    hosted.merge(2)
    run.until(lambda: hosted.head(3) != stacked, "the stack to come down")
    run.until(lambda: shape(hosted)[2] == ("g-t3", "trunk", ["t3.txt"]), "its new base")
    hosted.merge(3)
    run.finish()
    assert hosted.read("trunk", "t2.txt") == "g/t2/1\nmore"
    assert hosted.read("trunk", "t3.txt") == "g/t3/1"
    assert len(project.launches) == 4


def test_a_task_that_is_dropped_and_done_again_gets_a_new_one(project, hosted):
    team(project, {"t1/2": "touch better.txt"}, config=FORGE)
    project.run("--pr-each")
    assert "closes no pull request" in project.midwatch("drop", "g/t1").stdout
    project.midwatch("retry", "g/t1")
    project.run("--pr-each")
    assert shape(hosted) == [("g-t1", "trunk", ["t1.txt"]), ("g-t1-2", "trunk", ["better.txt"])]


def test_a_task_from_an_issue_closes_it(project, hosted):
    team(project, config=FORGE)
    hosted.call("POST", "issues", {"title": "It crashes", "body": "On start"})
    project.write({"issues.json": json.dumps(hosted.call("GET", "issues"))})
    run = Run(project, "--tasks", "issues.json", "--pr-each", "--follow")
    run.until(hosted.pulls, "the pull request")
    hosted.merge(2)
    run.finish()
    wait_for(lambda: hosted.call("GET", "issues/1")["state"] == "closed", "the issue to close")

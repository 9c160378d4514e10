"""Standing goals that open pull requests, against a real Gitea."""

import pytest

from support.following import FORGE, Run
from support.project import need
from support.team import team

pytestmark = pytest.mark.real


def test_issues_become_merged_pull_requests(project, gitea):
    hosted = gitea.host(project)
    team(project, config=FORGE)
    issues = f"{gitea.url}/api/v1/repos/{hosted.path}/issues?type=issues"
    command = f"{need('curl')} -fsS -H \"Authorization: token $GITEA_TOKEN\" '{issues}'"
    args = ("--tasks-from", command, "--every", "0.5s", "--pr-each", "--follow")
    run = Run(project, *args, kills=["after:end_pull"])  # before its goal is put away
    for task, issue in ((1, 1), (2, 3)):
        hosted.call("POST", "issues", {"title": f"Fault {task}"})
        run.until(lambda wanted=task: len(hosted.pulls()) == wanted, "its pull request")
        hosted.merge(issue + 1)
        run.until(lambda: not hosted.call("GET", "issues?state=open"), "the issue to close")
        run.until(lambda: len(project.json("status")["goals"]) == 1, "its goal to be put away")
        assert hosted.read("trunk", f"t{task}.txt") == f"g/t{task}/1"
    project.midwatch("cancel", "g")
    run.finish(code=1)
    assert project.launches == ["g/t1/1", "g/t2/1"]
    project.midwatch("verify", "--all")


def test_after_a_merge_the_next_round_has_a_pull_request_of_its_own(project, gitea, standing):
    hosted = gitea.host(project)
    team(project, config=FORGE)
    standing.does("echo one")
    args = ("--every", "0.5s", "--when", standing.COMMAND, "--follow")
    run = Run(project, *args, kills=["before:restart", "after:restart"])
    run.until(hosted.pulls, "the pull request")
    hosted.merge(1)
    tip = hosted.call("GET", "branches/trunk")["commit"]["id"]
    run.until(lambda: project.status()["start"] == tip, "the goal to start from the merge")
    standing.does("echo two")
    run.until(lambda: len(hosted.pulls()) == 2, "the second pull request")
    assert [file["filename"] for file in hosted.call("GET", "pulls/2/files")] == ["t2.txt"]
    project.midwatch("cancel", "g")
    run.finish(code=1)
    project.midwatch("verify")

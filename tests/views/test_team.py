"""What `status`, `show`, `logs` and the summary say about a team."""

import json

import pytest
from operations.reading.test_reading import sql

from support.project import wait_for
from support.team import APPROVE, OWN_FILE, acts, add, result, says, team

pytestmark = pytest.mark.slow

REVISE = result(verdict="revise", findings=[{"path": "t1.txt", "line": 1, "text": "Too terse"}])


def text(project, *args):
    return " ".join(project.midwatch(*args).stdout.split())


def test_a_draft_shows_all_that_would_be_approved(project):
    second = add("b", details="Use [b]it[/]", after=["a"], scope=["b/"], check="make b", lanes=2)
    note = {"do": "note", "text": "Dates are UTC"}
    team(project, {"leader/1": acts(add("a"), second, note, summary="Two steps")})
    summary = " ".join(project.run("--draft", "--review", "--workers", "3", code=3).stdout.split())
    assert "Team leader scripted; reviewer scripted; workers scripted, 3 at once" in summary
    plan = "g/t2 Do b Use [b]it[/] after g/t1 scope b/ check make b lanes 2"
    for said in (summary, text(project, "status"), text(project, "show", "g")):
        for part in (plan, "Two steps", "Dates are UTC", "midwatch tell g", "midwatch start g"):
            assert part in said
    assert project.status()["plan"][1]["checks"] == ["make b"]
    for command in ("show", "logs"):
        assert "add b: Do b after: a scope: b/ check: make b" in text(project, command, "leader/1")
    assert "Two steps" in text(project, "logs", "-f")  # and it does not wait for the tasks
    assert "changes no code" in project.midwatch("diff", "g/leader/1").stderr
    project.midwatch("gc")
    project.midwatch("verify")


def test_reviews_and_lanes_show_while_they_run_and_afterwards(project):
    turns = {"t1/[12]": f"await work; {OWN_FILE}", "t1/review/1": f"await review; {REVISE}"}
    team(project, turns | {"t1/review/2": APPROVE})
    process = project.start(*project.run_args("--review", "--lanes", "2"))
    wait_for(lambda: len(project.launches) == 2)
    goal = project.status()
    assert [task["stage"] for task in goal["tasks"]] == ["lanes"]
    assert sorted(job["lane"] for job in goal["running"]) == [1, 2]
    project.signal("work")
    project.await_signal("g-t1-review-1.md")
    assert "g/t1/review/1 reviewer scripted" in (said := text(project, "status"))
    assert "g/t1 review Do the work" in said
    assert "lane 2" in project.midwatch("diff", "t1").stdout
    project.midwatch("verify")
    project.signal("review")
    project.finish(process)

    log = text(project, "logs", "t1")
    order = ["scripted, lane 2", "as reviewer", "finding t1.txt:1: Too terse", "approve: Fine"]
    assert sorted(order, key=log.index) == order
    assert "verdict revise finding t1.txt:1: Too terse" in text(project, "show", "t1/2")
    assert sorted(project.json("show", "t1/review/1")["reviewed"]) == ["g/t1/1", "g/t1/2"]
    assert "g/t1/review/2" in text(project, "show", "t1")


def test_messages_show_their_fate(project):
    team(project, {"t1/*": says("progress")})
    project.run("--once")
    project.midwatch("tell", "t1", "First")
    project.run("--once")
    project.midwatch("tell", "t1", "Second")
    fates = [(m["fate"], m["turn"]) for m in project.json("show", "t1")["messages"]]
    assert fates == [("delivered", "g/t1/2"), ("queued", None)]
    for command in ("show", "logs"):
        assert "First" in text(project, command, "t1/2")
    project.midwatch("cancel", "t1")
    assert "undelivered The operator says: Second the task is cancelled" in text(
        project, "show", "t1"
    )


def test_silence_shows_as_quiet_and_then_as_stalled(project):
    team(project, {"t1/1": "echo working; await never"})
    process = project.start(*project.run_args())
    wait_for(lambda: project.launches)
    wait_for(lambda: project.status()["running"][0]["activity"] == "working")
    assert project.status()["running"][0]["silence"] is None
    sql(project, "UPDATE turns SET active_at = active_at - 301")
    assert "quiet for 5m" in text(project, "status")
    sql(project, "UPDATE turns SET active_at = active_at - 600")
    wait_for(lambda: "stalled for 15m" in text(project, "status"))
    child = json.dumps([{"fact": "child", "id": "c1", "state": "running", "text": "Searching"}])
    sql(project, f"UPDATE turns SET children = '{child}'")
    assert "1 subagent" in text(project, "status")
    assert "Subagents running c1 Searching" in text(project, "show", "t1/1")
    project.midwatch("cancel")
    project.finish(process, code=1)


def test_a_replan_and_a_decision_by_time_out_are_reported(project):
    why = {"do": "replan", "assumed": "An API", "found": "None", "change": "Scrape"}
    ask = {"do": "ask", "text": "CSV or TSV?", "recommend": "TSV", "wait_seconds": 0.01}
    team(project, {"leader/1": acts(why, ask)})
    summary = " ".join(project.run("--plan").stdout.split())
    for said in (summary, text(project, "status")):
        assert "Decided by time-out g/q1 CSV or TSV? answer: TSV" in said
    assert "assumed An API found None change Scrape" in text(project, "show", "g")


def test_the_turn_limit_is_named_when_only_the_leader_waits(project):
    team(project, {"leader/1": acts(add("a"))})
    assert "--max-turns 4" in project.run("--plan", "--max-turns", "2", code=4).stdout


def test_an_archived_goal_shows_only_when_asked_for(project):
    team(project)
    project.run()
    project.midwatch("archive")
    assert "has no goal" in project.midwatch("show", code=2).stderr
    for args in (["--all"], ["g"]):
        assert "g archived" in text(project, "status", *args)


def test_doctor_names_the_team_and_only_warns_of_a_missing_leader(project):
    team(project, config='check = "true"\nworkers = 4')
    config = (project.repo / "midwatch.toml").read_text()
    project.write({"midwatch.toml": config.replace("[roles]", '[roles]\nleader = "absent"')})
    said = text(project, "doctor")
    assert "warning agent There is no agent named 'absent'" in said
    assert (
        "scripted, 4 at once; with --plan, leader absent; with --review, reviewer scripted" in said
    )

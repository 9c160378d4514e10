"""Reviews and lanes."""

import json

from support.team import APPROVE, OWN_FILE, brief, result, team

REVISE = result(verdict="revise", findings=[{"path": "t1.txt", "line": 1, "text": "Too terse"}])


def second_agent(project):
    entry = f"[agents.other]\ncommand = [{json.dumps(str(project.scratch / 'agent'))}]\n"
    config = (project.repo / "midwatch.toml").read_text() + entry
    project.write({"midwatch.toml": config})
    return config


def agent_of(project, turn):
    return project.json("show", f"g/{turn}")["launch"]["agent"]["name"]


def test_only_checked_work_is_reviewed_and_findings_go_to_the_worker(project):
    turns = {
        "t1/1": "touch bad",
        "t1/2": f"rm bad; {OWN_FILE}",
        "t1/review/1": f'git diff HEAD > "$SCRATCH/seen"; touch reviewers.txt; {REVISE}',
    }
    team(project, turns)
    second_agent(project)
    project.run("--review", check="test ! -e bad")
    assert project.launches == ["g/t1/1", "g/t1/2", "g/t1/review/1", "g/t1/3", "g/t1/review/2"]
    assert "+g/t1/2" in project.lines("seen")
    assert "t1.txt:1: Too terse" in brief(project, "t1/3")
    assert "reviewers.txt" not in project.git("ls-tree", "midwatch/g")
    assert (agent_of(project, "t1/1"), agent_of(project, "t1/review/1")) == ("scripted", "other")
    project.midwatch("verify")


def test_a_failed_or_missing_review_is_not_an_approval(project):
    turns = {"t1/review/1": "exit 1", "t1/review/2": "true", "t1/review/3": "result 'Looks good'"}
    team(project, turns, "[limits]\nattempts = 3")
    project.run("--review", code=3)
    assert project.landed() == []
    project.midwatch("retry", "g/t1")
    project.midwatch("run")
    assert project.launches[-1] == "g/t1/review/4"
    assert (project.landed(), project.status()["tasks"][0]["turns"]) == (["g/t1"], 1)


def test_an_approval_does_not_carry_over_to_new_work(project):
    turns = {"t1/review/1": f"await go; {APPROVE}", "t1/2": "echo both > t1.txt"}
    team(project, turns)
    process = project.start(*project.run_args("--review"))
    project.await_signal("g-t1-review-1.md")
    project.commit({"t1.txt": "theirs\n"})
    project.git("branch", "-f", "midwatch/g", "trunk")
    project.signal("go")
    project.finish(process)
    assert project.launches == ["g/t1/1", "g/t1/review/1", "g/t1/2", "g/t1/review/2"]


def test_cancelling_a_task_stops_its_review(project):
    team(project, {"t1/review/1": "await never"})
    process = project.start(*project.run_args("--review"))
    project.await_signal("g-t1-review-1.md")
    project.midwatch("cancel", "g/t1")
    project.finish(process, code=1)
    project.midwatch("retry", "g")
    project.midwatch("run")
    assert project.launches == ["g/t1/1", "g/t1/review/1", "g/t1/review/2"]


def test_the_smallest_change_that_passes_wins_and_the_receipt_says_why(project):
    team(
        project,
        {"t1/1": "seq 9 > out", "t1/2": "touch bad", "t1/3": "seq 2 > out", "t1/4": "exit 1"},
    )
    config = second_agent(project)
    project.write({"midwatch.toml": config.replace('= "scripted"', '= ["scripted", "other"]')})
    project.run("--lanes", "4", check="test ! -e bad")
    assert (len(project.launches), project.on_branch("out")) == (4, "1\n2")
    assert len({brief(project, f"t1/{lane}") for lane in range(1, 5)}) == 1
    assert [agent_of(project, f"t1/{lane}") for lane in (1, 2)] == ["scripted", "other"]
    for lane in (1, 3):
        assert "the smallest of 2 changes" in str(project.json("show", f"g/t1/{lane}"))
    project.midwatch("verify")


def test_the_reviewer_chooses_among_lanes(project):
    choice = result(verdict="approve", lane=1, summary="Handles more")
    team(project, {"t1/1": "seq 9 > out", "t1/2": "seq 2 > out", "t1/review/2": choice})
    project.run("--lanes", "2", "--review")
    assert "`lane` must be one of" in brief(project, "t1/review/2")
    assert project.on_branch("out").endswith("9")
    assert "Handles more" in project.json("show", "g/t1/2")["note"]


def test_if_no_lane_passes_the_next_turn_is_briefed_on_all(project):
    team(project, {"t1/1": "echo first > bad", "t1/2": "echo second > bad", "t1/3": "mv bad good"})
    project.run("--lanes", "2", check="! cat bad")
    assert len(project.launches) == 3
    assert all(text in brief(project, "t1/3") for text in ("Lane 1", "first", "Lane 2", "second"))

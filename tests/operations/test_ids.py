"""What an id names."""

from support.team import says, team


def test_a_goal_named_midwatch_keeps_its_own_tasks(project):
    team(project, {"*": says("question", question={"text": "Which?"})})
    for goal in ("midwatch", "other"):
        project.midwatch("run", f"Work on {goal}", "--goal", goal, "--no-check", code=3)
    assert project.json("cancel", "midwatch/t1")["id"] == "midwatch/t1"
    project.midwatch("run", "--goal", "midwatch", code=1)
    project.midwatch("cancel", "midwatch/t2", code=2)
    project.midwatch("pause", "midwatch/q2", code=2)
    assert project.status("other")["tasks"][0]["state"] == "asking"
    assert project.status("midwatch/other")["id"] == "other"
    assert project.status("midwatch/midwatch")["id"] == "midwatch"


def test_a_task_of_a_missing_goal_named_midwatch_is_no_other_goals_task(project):
    team(project, {"*": says("question", question={"text": "Which?"})})
    project.run(code=3)
    project.midwatch("cancel", "midwatch/t1", code=2)
    assert project.status()["tasks"][0]["state"] == "asking"

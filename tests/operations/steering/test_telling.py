"""Messages to tasks, and putting a goal away."""

from support.team import OWN_FILE, brief, checklist, team


def new_messages(project, turn):
    return brief(project, turn).partition("# New messages and answers")[2].partition("\n# ")[0]


def test_messages_come_in_order_and_once_and_keep_the_task_open(project):
    team(project, {"t1/1": f"signal working; await go; {OWN_FILE}"})
    process = project.start(*project.run_args())
    project.await_signal("working")
    project.midwatch("tell", "g/t1", "First")
    assert "cannot be steered" in project.midwatch("tell", "g/t1", "Second", "--now").stdout
    project.signal("go")
    project.finish(process)
    assert new_messages(project, "t1/2").replace("The operator says:", "").split() == [
        "First",
        "Second",
    ]
    assert "reopens" in project.midwatch("tell", "g", "Third").stdout
    project.midwatch("run")
    assert "First" not in new_messages(project, "t1/3")
    assert project.landed() == ["g/t1"] * 3


def test_interrupt_stops_the_turn_and_keeps_its_work(project):
    team(project, {"t1/1": f"{OWN_FILE}; signal working; await never"}, "[limits]\nattempts = 1")
    process = project.start(*project.run_args())
    project.await_signal("working")
    project.midwatch("tell", "g/t1", "Go left", "--interrupt")
    project.finish(process)
    assert "Go left" in new_messages(project, "t1/2")
    assert project.on_branch("t1.txt").split() == ["g/t1/1", "g/t1/2"]


def test_telling_a_cancelled_task_changes_nothing_and_a_goal_tells_everyone(project):
    team(project)
    project.run(*checklist(project, 3), "--once")
    project.midwatch("cancel", "g/t2")
    before = project.status()
    assert "cancelled" in project.midwatch("tell", "g/t2", "Hello", code=2).stderr
    assert project.status() == before
    project.midwatch("tell", "g", "Mind the gap")
    project.midwatch("run")
    assert "Mind the gap" in brief(project, "t3/1")


def test_archiving_keeps_history_and_refuses_unsettled_work(project):
    team(project, {"t1/1": f"signal working; await go; {OWN_FILE}"})
    process = project.start(*project.run_args())
    project.await_signal("working")
    assert "not settled" in project.midwatch("archive", "g", code=2).stderr
    project.signal("go")
    project.finish(process)
    project.midwatch("archive", "g")
    assert project.json("show", "g/t1/1")["landed"]
    assert "archived" in project.midwatch("add", "g", "More", code=2).stderr
    assert project.json("status")["goals"] == []
    project.agent("touch work")  # the team's script is for the goal g only
    assert project.json("run", "Do the work", "--no-check")["goals"][0]["id"] == "do-work"

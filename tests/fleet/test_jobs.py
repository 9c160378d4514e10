"""Goals whose turns and checks run on nodes."""

from support.project import wait_for


def test_a_goal_runs_on_a_node_and_leaves_the_remote_clean(project, fleet):
    fleet.agent('echo "thinking on $NODE"; echo wrong > work.txt', "echo right > work.txt")
    node = fleet.node("a")
    project.run(check='[ "$NODE" = a ] && grep -q right work.txt')
    assert project.landed() == ["g/t1"]
    assert project.launches == ["g/t1/1", "g/t1/2"]
    assert project.json("show", "g/t1/1")["node"] == node.name
    assert "thinking on a" in project.midwatch("logs", "g/t1/1").stdout
    assert fleet.refs() == []
    assert not (project.home / "goals/g/worktrees").exists()
    project.midwatch("verify")
    node.process.terminate()
    assert "has stopped" in project.finish(node.process).stdout


def test_a_lost_turn_goes_on_elsewhere_from_its_last_capture(project, fleet):
    fleet.agent(
        "echo early > early.txt; echo busy; await never",
        "echo late > late.txt",
        fleet='timeout = "6s"\ncapture = "1s"',
    )
    first = fleet.node("a")
    run = project.start(*project.run_args())
    wait_for(lambda: any(ref.endswith("/capture") for ref in fleet.refs()))
    wait_for(lambda: [job["activity"] for job in project.status()["running"]] == ["busy"])
    assert project.status()["running"][0]["node"] == first.name
    first.process.kill()
    fleet.node("b")
    project.finish(run)
    assert (project.on_branch("early.txt"), project.on_branch("late.txt")) == ("early", "late")
    assert "was lost" in project.brief(2)
    assert not first.processes()
    project.midwatch("verify")

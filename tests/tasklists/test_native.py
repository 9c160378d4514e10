"""What only Midwatch's own form can say about a task: its agent, checks and scope."""

import json

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

EDIT = 'echo "$MIDWATCH_TURN" > work.txt'


def with_second_agent(project, *scripts, more=""):
    project.agent(*scripts)
    command = json.dumps(["sh", "-c", f'echo "$MIDWATCH_TURN" >> "$SCRATCH/second"; {EDIT}'])
    with (project.repo / "midwatch.toml").open("a") as config:
        config.write(f"[agents.second]\ncommand = {command}\n{more}\n")


def tasks(*agents):
    return "".join(f'[[task]]\ntitle = "Job {n}"\nagent = "{a}"\n' for n, a in enumerate(agents))


def test_a_task_waits_for_its_own_agent_and_holds_up_no_other(project):
    with_second_agent(project, EDIT, more='quota = { turns = 1, window = "5h" }')
    project.write({"t.toml": tasks("Second", "second", "")})
    process = project.start(*project.run_args("--tasks", "t.toml"))
    wait_for(lambda: project.launches and len(project.landed()) == 2)
    assert (project.lines("second"), project.launches) == (["g/t1/1"], ["g/t3/1"])
    assert "second has used its quota" in project.midwatch("status", "g").stdout
    assert {share["name"] for share in project.json("usage")["agents"]} == {"second", "scripted"}
    assert project.json("show", "g/t2")["agent"] == "second"
    assert process.poll() is None
    process.terminate()
    assert "Agent  second" in project.finish(process, code=143).stdout
    with_second_agent(project, EDIT)
    project.midwatch("run")
    assert project.lines("second") == ["g/t1/1", "g/t2/1"]


def test_an_unknown_agent_makes_no_goal(project):
    project.agent(EDIT)
    project.write({"t.toml": tasks("", "nobody")})
    said = project.run("--tasks", "t.toml", code=2).stderr
    assert "Job 1" in said and "no agent named 'nobody'" in said
    assert not project.home.exists()


def test_a_running_goal_takes_tasks_only_for_the_agents_that_it_has(project):
    with_second_agent(project, f"signal working; await go; {EDIT}")
    project.write({"t.toml": tasks("")})
    process = project.start(*project.run_args("--tasks", "t.toml"))
    project.await_signal("working")
    project.write({"t.toml": tasks("", "second")})
    assert "running without second" in project.run("--tasks", "t.toml", code=2).stderr
    project.write({"t.toml": tasks("", "scripted")})
    project.run("--tasks", "t.toml", code=None)
    project.signal("go")
    project.finish(process)
    assert project.landed() == ["g/t1", "g/t2"]


def test_a_task_has_its_own_check_and_scope(project):
    project.agent("echo wrong > work.txt", "echo right > work.txt")
    own = 'check = "grep -q right work.txt"\nscope = ["work.txt"]\n'
    project.write({"t.toml": tasks("") + own})
    project.run("--tasks", "t.toml")
    assert (len(project.launches), project.on_branch("work.txt")) == (2, "right")
    assert project.json("show", "g/t1")["scope"] == ["work.txt"]

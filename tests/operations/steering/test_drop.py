"""Taking landed work off the branch, and sending it back."""

import signal

import pytest

from midwatch.system.crash import Step
from support.project import wait_for
from support.team import FINISH, OWN_FILE, acts, add, brief, checklist, says, team

NEEDS_T1 = "test ! -e t3.txt || test -e t1.txt"


def night(project, turns=None, check="true", tasks=3):
    team(project, turns)
    project.run(*checklist(project, tasks), check=check)
    return project.git("rev-parse", "midwatch/g")


def files(project, branch="midwatch/g"):
    return project.git("ls-tree", "--name-only", branch).split()[1:]


def test_no_commit_is_left_and_the_task_stays_dropped(project):
    night(project, check='git ls-files | xargs >> "$SCRATCH/checked"')
    authors = project.git("log", "-1", "--format=%an %aI %B", "midwatch/g")
    assert "Took g/t2 off midwatch/g" in project.midwatch("drop", "t2").stdout
    assert project.lines("checked")[-1] == "README.md t1.txt t3.txt"
    assert project.landed() == ["g/t1", "g/t3"]
    assert project.git("log", "-1", "--format=%an %aI %B", "midwatch/g") == authors
    assert project.git("show", "refs/midwatch/g/dropped/t2:t2.txt") == "g/t2/1"
    assert "+g/t2/1" in project.midwatch("diff", "t2").stdout
    assert "Already dropped" in project.midwatch("drop", "t2").stdout

    project.run("--tasks", "tasks.md", check=None)
    assert len(project.launches) == 3
    assert project.status()["tasks"][2]["commits"] == [project.git("rev-parse", "midwatch/g")]
    assert "2 of 3 tasks done, 1 dropped" in project.midwatch("report").stdout
    assert "dropped by the operator" in project.midwatch("verify").stdout
    project.midwatch("merge")
    assert files(project, "trunk") == ["t1.txt", "t3.txt"]


@pytest.mark.parametrize(
    ("turns", "check", "why"),
    [({}, NEEDS_T1, "exited 1"), ({"t3/*": "echo other > t1.txt"}, "true", "conflicts")],
)
def test_what_is_needed_stays_and_the_message_says_by_whom(project, turns, check, why):
    head = night(project, turns, check, tasks=4)
    said = project.midwatch("drop", "t1", code=1).stdout
    assert why in said and "It is needed by g/t3. To drop them too: midwatch drop g/t1 g/t3" in said
    assert project.git("rev-parse", "midwatch/g") == head
    assert project.status()["tasks"][0]["state"] == "done"
    project.midwatch("drop", "g/t1", "g/t3")
    assert files(project) == ["t2.txt", "t4.txt"]
    project.midwatch("verify")


def test_a_later_tasks_own_check_counts(project):
    night(project, tasks=1)
    project.midwatch("add", "g", "Use it", "--check", "test -e t1.txt")
    project.midwatch("run")
    assert project.json("drop", "t1", code=1)["needed_by"] == ["g/t2"]


@pytest.mark.parametrize("how", ["merge", "pr", "push by hand"])
def test_a_branch_that_others_have_gets_a_revert(project, how):
    project.git("init", "-q", "--bare", str(project.base / "remote"))
    project.git("remote", "add", "origin", str(project.base / "remote"))
    head = night(project)
    project.git("push", "-q", "origin", "midwatch/g") if " " in how else project.midwatch(how)
    assert project.json("drop", "t2")["reverted"]
    project.midwatch("drop", "t1")
    assert project.git("rev-parse", "midwatch/g~2") == head
    assert project.git("log", "-1", "--format=%s", "midwatch/g^") == 'Revert "Task 2"'
    project.midwatch("verify")
    project.midwatch("merge")
    assert files(project, "trunk") == ["t3.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("step", [Step.OPERATE, Step.INTEND_DROP, Step.DROP, Step.RECORD_DROP])
def test_a_kill_at_any_point(project, step, side, merged):
    night(project, tasks=2)
    if merged:
        project.midwatch("merge")
    project.midwatch(
        "drop", "t1", env={"MIDWATCH_CRASH_AT": f"{side}:{step}"}, code=-signal.SIGKILL
    )
    project.midwatch("verify")
    project.midwatch("drop", "t1")
    assert files(project) == ["t2.txt"]
    assert project.git("rev-list", "--count", "midwatch/g") == ("4" if merged else "2")
    project.midwatch("verify")


def test_a_plain_run_finishes_a_drop_that_was_killed(project):
    night(project, tasks=2)
    project.midwatch("drop", "t1", env={"MIDWATCH_CRASH_AT": "after:drop"}, code=-signal.SIGKILL)
    assert "A drop is not finished" in project.midwatch("merge", code=2).stderr
    project.midwatch("run")
    assert project.status()["tasks"][0]["dropped"]


@pytest.mark.parametrize("killed", [False, True])
def test_a_turn_under_way_does_not_bring_it_back(project, killed):
    team(project, {"t2/1": f"signal begun; await go; {OWN_FILE}"})
    run = project.start(*project.run_args(*checklist(project, 3)))
    project.await_signal("begun")
    if killed:
        run.kill()
        run.wait()
    project.midwatch("drop", "t1")
    project.signal("go")
    project.midwatch("run") if killed else project.finish(run)
    assert files(project) == ["t2.txt", "t3.txt"]
    project.midwatch("verify")


def test_a_sync_survives_the_rewrite_and_is_not_dropped_itself(project):
    night(project, tasks=2)
    theirs = project.commit({"theirs.txt": "mine\n"})
    project.midwatch("sync")
    assert "is a sync" in project.midwatch("drop", "t3", code=1).stdout
    project.git("checkout", "-q", "midwatch/g")
    project.midwatch("drop", "t1")
    assert project.git("rev-parse", "midwatch/g^2") == theirs
    assert sorted(p.name for p in project.repo.glob("*.txt")) == ["t2.txt", "theirs.txt"]
    project.midwatch("verify")


def test_only_a_task_that_has_landed_can_be_dropped(project):
    night(project, {"t1/*": says("no_change", summary="Fine as it is")}, tasks=1)
    for id, why in (("t1", "landed nothing"), ("g", "not a task"), ("t9", "There is no")):
        assert why in project.midwatch("drop", id, code=2).stderr


def test_a_dropped_task_comes_back_only_by_its_own_name(project):
    night(project, tasks=2)
    project.midwatch("drop", "t1")
    project.midwatch("retry", "t1", "--because", "Smaller, please")
    project.midwatch("run")
    assert project.landed() == ["g/t2", "g/t1"]
    assert "Smaller, please" in brief(project, "t1/2")
    project.midwatch("drop", "t1")
    assert files(project) == ["t2.txt"]
    project.midwatch("verify")


def test_retrying_a_goal_leaves_out_what_its_leader_dropped(project):
    plan = acts(add("a"), add("b", after=["a"]))
    drop = acts({"do": "drop", "task": "b", "text": "Not needed"})
    ask = acts({"do": "ask", "text": "More?"})
    turns = {"leader/1": plan, "t1/1": says("replan", summary="No"), "leader/2": drop}
    team(project, turns | {"leader/3": ask, "leader/*": FINISH})
    project.run("--plan", code=None)
    wait_for(lambda: project.status()["tasks"][1]["dropped"])
    project.midwatch("cancel", "t1")
    project.midwatch("cancel", "g")
    project.midwatch("retry", "g")
    assert project.status()["tasks"][1]["state"] == "cancelled"


def test_a_done_task_is_sent_back_with_the_remark_and_what_it_landed(project):
    night(project, {"t1/2": 'ls > "$SCRATCH/saw"; echo better > t1.txt'}, tasks=2)
    first = project.git("rev-parse", "midwatch/g^")
    assert "--because" in project.midwatch("retry", "t1", code=2).stderr
    assert "one task" in project.midwatch("retry", "g", "--because", "x", code=2).stderr
    project.midwatch("retry", "t1", "--because", "Name it better")
    project.midwatch("run")
    told = brief(project, "t1/2")
    assert "The operator says: Name it better" in told and f"{first[:12]} Task 1" in told
    assert "t2.txt" in project.lines("saw")
    assert project.landed() == ["g/t1", "g/t2", "g/t1"]
    project.midwatch("drop", "t1")
    assert project.landed() == ["g/t2"]

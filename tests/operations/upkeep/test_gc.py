"""`gc` frees disk, and costs no work."""

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

REPORT = """for t in $(cat tests.txt); do echo "<testcase name='$t'/>"; done |
    { echo '<testsuite>'; cat; echo '</testsuite>'; } > report.xml"""


def kinds(collected):
    return sorted(removal["kind"] for removal in collected["removed"])


def worktrees(project):
    return len(list(project.home.glob("goals/*/worktrees/*/.git")))


def test_an_unfinished_goal_goes_on_with_its_unlanded_work(project):
    project.agent("echo one > one.txt", "echo two > two.txt")
    check = "test ! -e one.txt || test -e two.txt"
    project.run("--once", check=check)
    planned = project.json("gc", "--dry-run")
    assert (kinds(planned), worktrees(project)) == (["worktree"], 2)
    assert project.json("gc", "--older-than", "1h")["removed"] == []
    assert project.json("gc")["freed_bytes"] == planned["freed_bytes"] > 0
    assert worktrees(project) == 0
    assert kinds(project.json("gc", "--older-than", "0")) == ["log"]
    assert "was removed" in project.midwatch("logs").stdout
    project.run(check=check)
    assert (project.on_branch("one.txt"), project.on_branch("two.txt")) == ("one", "two")
    project.midwatch("verify")


def test_a_running_goal_and_an_uncaptured_turn_are_spared(project):
    project.agent("echo work > work.txt; signal working; await go")
    run = project.start(*project.run_args())
    project.await_signal("working")
    assert "spared: it has a controller" in project.midwatch("gc", "--older-than", "0").stdout
    run.kill()
    run.wait()
    assert "worktree" not in kinds(project.json("gc", "--older-than", "0"))
    project.signal("go")
    wait_for(lambda: not project.processes())
    assert project.json("gc", "--older-than", "0")["removed"] == []
    project.run()
    assert (project.on_branch("work.txt"), project.launches) == ("work", ["g/t1/1"])


def test_a_finished_goal_loses_its_test_results_and_is_guarded_when_reopened(project):
    project.commit({"tests.txt": "first second\n"})
    project.agent("echo work > work.txt", "echo first > tests.txt", config='junit = "report.xml"')
    project.run(check=REPORT)
    assert "Freed" in project.midwatch("gc").stdout
    [verdict] = project.json("show", "t1/1")["verdicts"]
    assert verdict["checks"][0]["commands"][0]["tests"] is None
    assert project.midwatch("gc").stdout == "Nothing to remove.\n"
    project.midwatch("verify")
    project.midwatch("add", "Drop a test")
    assert "now gone" in project.run("--once", check=REPORT).stdout


def test_gc_without_a_store_and_with_a_bad_age(project):
    assert project.json("gc")["freed_bytes"] == 0
    assert "90s, 30m" in project.midwatch("gc", "--older-than", "soon", code=2).stderr
    assert not project.home.exists()

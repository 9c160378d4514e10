"""What is finished is removed, and unlanded work never."""

import os

import pytest

pytestmark = pytest.mark.slow

ASK = """echo mine > work; result '{"outcome": "question", "question": {"text": "Ok?"}}'"""


def worktrees(project):
    assert len(project.git("worktree", "list").splitlines()) == 1
    return len(list(project.home.glob("goals/*/worktrees/*/.git")))


def test_worktrees_go_with_their_build_output_when_the_goal_is_done(project):
    project.commit({".gitignore": "out/\n"})
    project.agent(ASK, "mkdir -p out/deep; touch out/deep/big; chmod -R a-w out")
    project.run(code=3)
    assert worktrees(project) == 2
    project.midwatch("answer", "g/q1", "yes")
    project.run()
    assert worktrees(project) == 0 and not list(project.home.rglob("big"))


def test_cancelling_in_the_middle_of_a_turn_removes_them_and_keeps_the_work(project):
    project.agent("echo mine > work; signal began; await never")
    running = project.start(*project.run_args())
    project.await_signal("began")
    project.midwatch("cancel", "g")
    project.finish(running, code=1)
    assert worktrees(project) == 0
    project.git("gc", "-q", "--prune=now")
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "mine"


def test_old_logs_go_and_recent_ones_and_the_work_stay(project):
    project.agent(ASK)
    project.run(code=3)
    (old,) = project.home.glob("goals/g/jobs/t1-*/journal.jsonl")
    (recent,) = project.home.glob("goals/g/jobs/check-*/journal.jsonl")
    os.utime(old, (0, 0))
    project.run(code=3)
    assert recent.exists() and not old.parent.exists()
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "mine"


def test_low_disk_space_pauses_dispatch(project):
    project.agent("touch work", config="[limits]\nmin_free_mb = 999_999_999")
    assert "min_free_mb" in project.run(code=3).stdout
    assert project.launches == []
    project.agent("touch work")
    project.run()


def test_cancelling_a_goal_that_has_no_controller_removes_them_too(project):
    project.agent(ASK)
    project.run(code=3)
    project.midwatch("cancel", "g")
    assert worktrees(project) == 0
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "mine"

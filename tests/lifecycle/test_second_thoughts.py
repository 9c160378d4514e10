"""The operator changes their mind about a goal that is under way."""

import signal

import pytest

from support.project import wait_for
from support.team import OWN_FILE, acts, add, brief, checklist, says, team

pytestmark = pytest.mark.slow


def kill_at(point):
    return {"env": {"MIDWATCH_CRASH_AT": point}, "code": -signal.SIGKILL}


def test_switching_reviews_off_dismisses_a_parked_reviewer(project):
    team(project, {"*/review/*": "exit 1"}, config="[limits]\nattempts = 1")
    project.run("--review", code=3)
    project.run("--no-review")
    assert project.landed() == ["g/t1"]


def test_a_cancelled_draft_comes_back_as_a_draft(project):
    team(project, {"leader/1": acts(add("a"))})
    project.run("--draft", code=3)
    project.midwatch("cancel", "g")
    project.midwatch("retry", "g")
    project.run("--draft", code=3)
    assert project.launches == ["g/leader/1"]
    project.midwatch("start", "g")
    project.midwatch("cancel", "g")
    project.midwatch("retry", "g")
    assert "has started" in project.run("--draft").stdout
    assert project.landed() == ["g/t1"]


def test_a_goal_that_has_started_cannot_become_a_draft(project):
    team(project, {"t1/1": says("progress")})
    project.run("--once")
    assert "--again" in project.run("--draft", code=2).stderr
    assert project.launches == ["g/t1/1"]


def test_retrying_a_goal_leaves_out_a_task_that_was_cancelled_by_itself(project):
    team(project)
    tasks = checklist(project, 2)
    project.run(*tasks, **kill_at("after:create_goal"))
    project.midwatch("cancel", "g/t1")
    project.midwatch("cancel", "g")
    project.midwatch("retry", "g")
    project.run(*tasks)
    assert project.landed() == ["g/t2"]


def test_a_claim_that_came_in_between_cancel_and_retry_is_not_refused(project):
    team(project, {"t1/1": f"signal begun; await go; {OWN_FILE}"}, config="[limits]\nattempts = 1")
    controller = project.start(*project.run_args())
    project.await_signal("begun")
    controller.kill()
    project.signal("go")
    wait_for(lambda: not project.processes(), "the keeper's end")
    project.midwatch("cancel", "g/t1", **kill_at("after:ingest"))
    project.midwatch("retry", "g/t1")
    project.run()
    assert "no file has changed" not in brief(project, "t1/2")


def test_a_bare_run_passes_over_a_goal_that_has_a_controller(project):
    project.agent('[ "$MIDWATCH_GOAL" = h ] || { signal begun; await go; }; echo x > f')
    controller = project.start(*project.run_args())
    project.await_signal("begun")
    project.midwatch("run", "More", "--goal", "h", "--check", "true", **kill_at("after:rehearse"))
    assert "g already has a controller" in project.midwatch("run", "--detach").stdout
    wait_for(lambda: project.status("h")["state"] == "done", "the other goal")
    project.signal("go")
    project.finish(controller)


def test_an_item_waits_for_one_that_is_nested_in_it_later(project):
    team(project)
    project.write({"tasks.md": "- [ ] Whole\n"})
    project.run("--tasks", "tasks.md", **kill_at("after:create_goal"))
    project.write({"tasks.md": "- [ ] Whole\n  - [ ] Part\n"})
    project.run("--tasks", "tasks.md")
    assert project.landed() == ["g/t2", "g/t1"]


def test_a_goal_that_was_archived_unfinished_is_no_success(project):
    team(project, {"t1/1": says("question", question={"text": "Which?"})})
    controller = project.start(*project.run_args("--wait"))
    wait_for(lambda: project.launches and project.states() == ["asking"], "the question")
    project.midwatch("archive", "g")
    project.finish(controller, 1)


def test_a_goal_whose_repository_has_moved_says_so(project):
    team(project, {"t1/1": says("progress")})
    project.run("--once")
    project.repo = project.repo.rename(project.base / "moved")
    assert "move it back" in project.run(code=2).stderr

"""Finding goals again, their tasks and limits, and the operator's commands."""

import json
import os
import shutil
import signal

import pytest

from support.project import Project, wait_for
from support.team import says

EDIT = "echo $MIDWATCH_TURN >> work.txt"


def test_the_same_objective_is_the_same_goal_until_again(project):
    project.agent(EDIT)
    run = ("run", "Fix the date", "--check", "true")
    ids = [project.json(*run, *more)["goals"][0]["id"] for more in ([], [], ["--again"], [])]
    assert ids == ["fix-date", "fix-date", "fix-date-2", "fix-date-2"]
    assert len(project.launches) == 2


def test_goal_ids_are_unique_across_repositories(project, tmp_path, tools):
    (tmp_path / "other").mkdir()
    other = Project(tmp_path / "other", tools)
    other.env["MIDWATCH_HOME"] = str(project.home)
    for each in (project, other):
        each.agent(EDIT)
        each.midwatch("run", "Fix", "--no-check")
    assert [goal["id"] for goal in other.json("status", "--all")["goals"]] == ["fix", "fix-2"]
    assert "taken" in other.midwatch("run", "More", "--goal", "fix", "--no-check", code=2).stderr


def test_new_items_of_the_task_file_reopen_the_goal(project):
    project.agent(EDIT)
    run = ("run", "--tasks", "todo.md", "--no-check")
    project.write({"todo.md": "- [ ] One\n- [x] Old\n- [ ] Two\n"})
    project.midwatch(*run)
    project.write({"todo.md": "- [ ] Three\n- [ ] Two\n- [x] One\n"})
    titles = [task["title"] for task in project.json(*run)["goals"][0]["tasks"]]
    assert (titles, len(project.launches)) == (["One", "Two", "Three"], 3)


CHECKLIST = """# Plan

* [ ] Café `one`
  with more
    + [ ] Inner
    + [X] Ticked
- plain bullet
- [2026-01-29] dated

```
- [ ] fenced
```
<!--
- [ ] commented
-->

1. [ ] Last
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_checklist_reads_the_same_however_it_was_saved(project, encoding):
    project.agent(EDIT)
    project.write({"t.md": CHECKLIST.replace("\n", "\r\n").encode(encoding)})
    with (project.repo / "t.md").open("rb") as piped:
        plan = project.json(*project.run_args("--tasks", "-", "--dry-run"), stdin=piped)
    assert plan["goals"][0]["new_tasks"] == ["Inner", "Café `one` with more", "Last"]
    assert not project.home.exists()
    assert project.git("branch", "--list", "midwatch/*") == ""


def test_an_item_waits_for_the_items_nested_in_it(project):
    project.agent(EDIT)
    project.write({"t.md": CHECKLIST})
    project.run("--tasks", "t.md")
    tasks = project.status()["tasks"]
    assert [(task["title"], task["after"]) for task in tasks[:2]] == [
        ("Inner", []),
        ("Café `one` with more", ["g/t1"]),
    ]
    assert project.landed() == ["g/t1", "g/t2", "g/t3"]


def test_a_cancelled_task_does_not_count_and_the_operator_is_told_what_it_blocks(project):
    project.agent(EDIT)
    project.run("--once")
    project.midwatch("add", "g", "Second")
    project.midwatch("add", "Third", "--after", "t2", "--after", "g/t1")
    assert "no task" in project.midwatch("add", "g", "Bad", "--after", "t4", code=2).stderr
    project.midwatch("cancel", "g/t2")
    project.midwatch("run", code=3)
    assert project.states() == ["done", "cancelled", "blocked"]
    assert "g/t3" in project.status()["questions"][0]["text"]
    project.midwatch("answer", "g/q1", "perhaps", code=2)
    project.midwatch("answer", "g/q1", "continue")
    project.midwatch("run")
    assert project.landed() == ["g/t1", "g/t3"]


def test_the_turn_limit_is_printed_kept_and_remembered(project):
    project.write({"t.md": "".join(f"- [ ] Task {n}\n" for n in range(6))})
    project.agent(EDIT)
    assert "50 turns" in project.run("--dry-run").stdout
    assert "60 turns" in project.run("--tasks", "t.md", "--dry-run").stdout
    assert "--max-turns" in project.run("--tasks", "t.md", "--max-turns", "2", code=4).stdout
    project.midwatch("run", code=4)
    assert project.landed() == ["g/t1", "g/t2"]
    project.midwatch("run", "--max-turns", "6")
    assert len(project.landed()) == 6


def test_pause_admits_no_turn(project):
    project.write({"t.md": "- [ ] One\n- [ ] Two\n- [ ] Three\n"})
    project.agent(f"signal working; await go; {EDIT}")
    process = project.start(*project.run_args("--tasks", "t.md"))
    project.await_signal("working")
    project.midwatch("pause")
    project.midwatch("pause", "t2")
    project.signal("go")
    project.finish(process, code=3)
    assert project.landed() == ["g/t1"]
    project.midwatch("resume")
    project.midwatch("run", code=3)
    assert project.landed() == ["g/t1", "g/t3"]
    project.midwatch("resume", "g/t2")
    project.midwatch("run")


def test_cancel_stops_a_running_goal_and_retry_brings_it_back(project):
    project.agent("echo kept > work.txt; signal working; await never", "true")
    process = project.start(*project.run_args())
    project.await_signal("working")
    assert "already has a controller" in project.run(code=2).stderr
    project.midwatch("cancel")
    project.finish(process, code=1)
    assert "nothing to pause" in project.midwatch("pause", "g", code=2).stderr
    project.midwatch("retry", "g")
    project.midwatch("run")
    assert project.on_branch("work.txt") == "kept"


def test_a_bare_run_resumes_every_unfinished_goal(project):
    project.agent(EDIT)
    for goal in ("a", "b"):
        project.midwatch(
            "run",
            goal,
            "--goal",
            goal,
            "--no-check",
            env={"MIDWATCH_CRASH_AT": "after:create_goal"},
            code=-9,
        )
    assert "several" in project.midwatch("pause", code=2).stderr
    assert [goal["state"] for goal in project.json("run")["goals"]] == ["done", "done"]


def test_from_names_the_start_and_a_detached_head_will_do(project):
    first = project.git("rev-parse", "HEAD")
    second = project.commit({"later.txt": "1"})
    project.git("checkout", "-q", "--detach")
    project.agent(EDIT)
    project.run("--from", "trunk~1")
    project.midwatch("run", "Other", "--goal", "h", "--no-check")
    assert project.git("rev-parse", "midwatch/g^", "midwatch/h^").split() == [first, second]


def test_detach_returns_while_the_goal_goes_on(project):
    project.agent(f"await go; {EDIT}")
    assert project.json(*project.run_args("--detach"))["goals"][0]["controller"]
    project.signal("go")
    wait_for(lambda: project.status()["state"] == "done")
    wait_for(lambda: not project.processes())


def test_the_machine_is_kept_awake_for_as_long_as_the_controller_lives(project):
    inhibitor = project.scratch / "caffeinate"
    inhibitor.write_text('#!/bin/sh\nshift; : > "$SCRATCH/awake"; "$@"; : > "$SCRATCH/released"\n')
    inhibitor.chmod(0o755)
    project.agent("signal working; await never")
    process = project.start(
        *project.run_args(), env={"PATH": f"{project.scratch}:{project.env['PATH']}"}
    )
    project.await_signal("awake")
    project.await_signal("working")
    assert not (project.scratch / "released").exists()
    os.kill(process.pid, signal.SIGKILL)
    project.await_signal("released")


def test_operator_commands_are_refused_inside_a_turn(project):
    project.agent(f'midwatch cancel g 2> "$SCRATCH/said"; {EDIT}')
    project.run()
    assert "refused inside a turn" in project.lines("said")[0]


def test_flags_beat_the_repositorys_file_which_beats_the_users(project):
    users = project.base / "home/.config/midwatch/config.toml"
    users.parent.mkdir(parents=True)
    users.write_text('check = "users"\n[limits]\nturn_time = "9m"\n')

    def checks(*flags):
        done = project.run("--dry-run", "--json", *flags, check=None)
        return json.loads(done.stdout)["goals"][0]["checks"]

    project.agent(EDIT)
    assert checks() == ["users"]
    project.agent(EDIT, config='check = ["own"]\n[limits]\nattempts = 2')
    assert (checks(), checks("--check", "flag")) == (["own"], ["flag"])
    assert "9m" in project.run("--dry-run").stdout


def test_a_goal_whose_repository_is_gone_can_be_put_away_and_its_files_are_kept(project):
    project.agent("echo kept > work.txt; signal working; await never")
    process = project.start(*project.run_args())
    project.await_signal("working")
    process.kill()
    project.finish(process, code=-signal.SIGKILL)
    shutil.rmtree(project.repo / ".git")
    project.midwatch("cancel", "g")
    project.midwatch("archive", "g")
    assert [file.read_text() for file in project.home.rglob("work.txt")] == ["kept\n"]


@pytest.mark.parametrize(("cancelled", "code"), [(True, 1), (False, 0)])
def test_archiving_a_goal_keeps_its_exit_code(project, cancelled, code):
    project.agent(says("question", question={"text": "Which?"}) if cancelled else "echo 1 > a")
    if cancelled:
        project.run(code=3)
        project.midwatch("cancel", "g/t1")
    project.run(code=code)
    project.midwatch("archive", "g")
    project.midwatch("run", "--goal", "g", code=code)

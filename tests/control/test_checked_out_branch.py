"""The operator has the goal's branch checked out."""

import signal

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def watching(project):
    project.commit({".gitignore": "/out\n*.log\n", "notes": "old\n"})
    project.agent(
        """result '{"outcome": "progress"}'""",
        ": > .gitignore; mkdir out; echo new | tee README.md new.txt new.log out/new",
    )
    project.run("--once")
    project.git("checkout", "-q", "midwatch/g")
    return project


def assert_followed(project, changes=""):
    assert (project.landed(), len(project.launches)) == (["g/t1"], 2)
    assert (project.repo / "out/new").read_text() == "new\n"
    assert project.git("status", "--porcelain", "-uno") == changes


def test_it_is_fast_forwarded_around_local_changes(watching):
    watching.write({"notes": "mine\n"})
    watching.run()
    assert_followed(watching, "M notes")


def test_landing_waits_for_each_edited_untracked_or_ignored_file_in_the_way(watching):
    for name in ("new.txt", "new.log", "out", "README.md"):
        watching.write({name: "mine"})
        said = " ".join(watching.run(code=3).stdout.split())
        assert "Landing waits" in said and name in said.partition("checked out at")[2]
        assert ((watching.repo / name).read_text(), watching.landed()) == ("mine", [])
        (watching.repo / name).unlink()
    watching.git("checkout", "README.md")
    watching.run()
    assert_followed(watching)


def test_a_kill_between_the_files_and_the_ref(watching):
    watching.run(env={"MIDWATCH_CRASH_AT": "before:move_branch"}, code=-signal.SIGKILL)
    assert (watching.repo / "new.txt").exists() and watching.landed() == []
    watching.run()
    assert_followed(watching)


def test_cancelling_after_that_kill_takes_the_files_back(watching):
    watching.write({"notes": "mine\n"})
    watching.run(env={"MIDWATCH_CRASH_AT": "before:move_branch"}, code=-signal.SIGKILL)
    watching.midwatch("cancel", "g")
    assert (watching.git("status", "--porcelain", "-uno"), watching.landed()) == ("M notes", [])
    assert not (watching.repo / "new.txt").exists()


def test_files_that_the_operator_has_edited_since_are_not_taken_back(watching):
    watching.run(env={"MIDWATCH_CRASH_AT": "before:move_branch"}, code=-signal.SIGKILL)
    watching.write({"new.txt": "mine\n"})
    watching.midwatch("cancel", "g")
    assert ((watching.repo / "new.txt").read_text(), watching.landed()) == ("mine\n", [])
    assert "stays staged" in watching.status()["questions"][0]["text"]
    watching.midwatch("verify")

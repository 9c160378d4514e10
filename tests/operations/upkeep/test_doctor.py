"""`doctor`: a night rehearsed, with nothing spent and nothing left."""

import json
import signal

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

WAITS = ': > "$SCRATCH/checking"; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done'


def said(found, topic, level):
    chosen = (f for f in found["findings"] if (f["topic"], f["level"]) == (topic, level))
    return "\n".join(finding["text"] for finding in chosen)


def assert_nothing_is_left(project):
    assert project.processes() == []
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert list(project.home.glob("goals/*")) == []
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/trunk"


def pretend(project, name, script):
    program = project.scratch / name
    program.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 9.9 && exit\n{script}\n')
    program.chmod(0o755)
    return f"[agents.{name}]\ncommand = [{json.dumps(str(program))}]\n"


def test_a_sound_project_with_a_failing_test_could_start(project):
    tests = "import it\ndef test_one(): assert it.ONE == 1\ndef test_two(): assert it.ONE == 2\n"
    project.commit({"it.py": "ONE = 1\n", "test_it.py": tests})
    project.agent("true", config='setup = "touch made"\ncheck = ["test -e made", "pytest -q"]')
    found = project.json("doctor")
    assert found["ok"]
    assert "touch made" in said(found, "setup", "ok")
    assert "Failing already: test_it.py::test_two." in said(found, "check", "warning")
    assert "deleted and skipped tests are noticed" in said(found, "guard", "ok")
    assert "noticed by `pytest -q`, with 1 source file" in said(found, "sabotage", "ok")
    assert all(f["seconds"] is not None for f in found["findings"] if "exited" in f["text"])
    assert project.launches == []
    assert not (project.home / "store.db").exists()
    assert_nothing_is_left(project)


def test_a_check_that_sees_nothing_is_called_out(project):
    project.commit({"it.py": "ONE = 1\n"})
    project.agent("true", config='check = "false"')
    out = project.midwatch("doctor", "--check", "true").stdout
    assert "the checks still pass with 1 source file broken on purpose (it.py)" in out
    assert "set `junit`" in out
    assert out.endswith("A night could start, with 2 warnings.\n")


def test_one_problem_does_not_hide_another(project):
    logged_out = pretend(project, "claude", """echo '{"loggedIn": false}'; exit 1""")
    config = (
        'check = ["no-such-program", "true", "nor-this"]\n'
        'roles.worker = ["codex", "claude"]\nlimits.min_free_mb = 999999999999\n'
    )
    project.write({"midwatch.toml": config + logged_out})
    project.home.mkdir()
    (project.home / "store.db").write_text("not a database" * 100)
    found = project.json("doctor", code=2)
    assert "damaged" in said(found, "store", "problem")
    assert "min_free_mb" in said(found, "disk", "problem")
    assert "'codex'" in said(found, "agent", "problem")
    assert "claude: 9.9" in said(found, "agent", "ok")
    assert "claude auth login" in said(found, "login", "problem")
    assert all(name in said(found, "check", "problem") for name in ("no-such-program", "nor-this"))
    assert "`true`" in said(found, "check", "ok")
    assert_nothing_is_left(project)


def test_outside_a_repository_the_rest_is_still_examined(project):
    found = project.json("doctor", cwd=project.scratch, code=2)
    assert "git init" in said(found, "git", "problem")
    assert "No agent found" in said(found, "agent", "problem")


def test_a_silent_agent_is_given_up_on_and_a_broken_setup_is_shown_masked(project):
    config = 'setup = "echo $MY_TOKEN; exit 7"\ncheck = "true"\nlimits.turn_time = "1s"\n'
    project.write({"midwatch.toml": config + pretend(project, "codex", "sleep 600")})
    found = project.json("doctor", "--agent", "codex", code=2, env={"MY_TOKEN": "hush-1234567"})
    assert "gave no answer in" in said(found, "login", "warning")
    assert "[masked]" in said(found, "setup", "problem")
    assert "exited 7" in said(found, "setup", "problem")
    assert_nothing_is_left(project)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(project, number):
    project.agent("true")
    doctor = project.start("doctor", "--check", f"trap '' TERM; setsid sleep 600 & {WAITS}")
    project.await_signal("checking")
    doctor.send_signal(number)
    project.finish(doctor, 128 + number)
    assert_nothing_is_left(project)


def test_gc_spares_a_doctor_and_clears_up_after_a_killed_one(project):
    project.agent("true")
    doctor = project.start("doctor", "--check", WAITS)
    project.await_signal("checking")
    doctor.kill()
    doctor.wait()
    assert project.json("gc")["removed"] == []
    project.signal("go")
    wait_for(lambda: not project.processes())
    assert project.json("gc")["freed_bytes"] > 0
    assert_nothing_is_left(project)

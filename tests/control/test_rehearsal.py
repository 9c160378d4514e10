"""What cannot work in a fresh worktree is found before a turn is spent."""

import pytest

from support.project import need, wait_for

pytestmark = pytest.mark.slow

VENV = 'setup = "python3 -m venv .venv && .venv/bin/pip install'


def refusal(project, *args, **options):
    said = project.run(*args, code=2, **options).stderr
    assert project.launches == []
    return said


@pytest.mark.parametrize(
    ("config", "check", "cause", "remedy"),
    [
        ('setup = "echo no-$((6*7)); false"', "true", "no-42", "Correct `setup`"),
        ("", "no-such-program", "no-such-program: not found", "Install or commit"),
        ("", "python3 -S -m pytest", "No module named pytest", "Install or commit"),
        ('[limits]\ncheck_time = "0.1s"', "sleep 60", "timed out", "`check_time`"),
    ],
)
def test_a_fault_stops_the_run_with_cause_and_remedy(project, config, check, cause, remedy):
    project.agent("touch work", config=config)
    said = refusal(project, check=check)
    assert cause in said and remedy in said


@pytest.mark.parametrize("options", [(), ("--detach",)])
def test_a_refused_goal_leaves_nothing_and_the_next_try_starts_from_the_new_head(project, options):
    project.agent("touch work")
    refs = project.git("for-each-ref")
    refusal(project, *options, check="./check")
    assert project.git("for-each-ref") == refs
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert list(project.home.glob("goals/*")) == project.json("status")["goals"] == []
    wait_for(lambda: not project.processes(), "every process to end")
    project.write({"check": "#!/bin/sh\n"})
    (project.repo / "check").chmod(0o755)
    project.commit({"check": "#!/bin/sh\n"})
    project.run(check="./check")


def test_a_goal_with_work_survives_a_failed_rehearsal_of_new_settings(project):
    project.agent("""touch work; result '{"outcome": "progress"}'""", "touch more")
    project.run("--once")
    project.run(check="no-such-program", code=2)
    project.run()
    assert project.landed() == ["g/t1", "g/t1"]


def test_failing_tests_are_listed_and_do_not_stop_it(project):
    project.commit({"test_a.py": "def test_good(): pass\ndef test_bad(): open('work')\n"})
    project.agent("touch work")
    said = " ".join(project.run(check="pytest -q").stdout.split())
    assert "Failing already: test_a.py::test_bad." in said and "pass --allow-failing" in said


@pytest.mark.parametrize(
    ("installed", "check", "folder", "setup"),
    [
        (".venv/bin/pytest", ".venv/bin/pytest", ".venv", VENV),
        (".venv/lib/python3.11/site-packages/dep.py", "python3 -m dep", ".venv", VENV),
        ("node_modules/.bin/runner", "runner", "node_modules", 'setup = "npm install"'),
        ("ui/node_modules/.bin/runner", "runner", "ui/node_modules", '"cd ui && npm install"'),
    ],
)
def test_a_missing_ignored_folder_is_named_with_what_to_write(
    project, installed, check, folder, setup
):
    project.commit({".gitignore": "node_modules/\n", "ui/index.js": ""})
    project.write({installed: "", ".venv/.gitignore": "*\n"})  # as uv does
    project.agent("touch work")
    said = refusal(project, check=check)
    assert f"needs {folder}, which git ignores" in said and setup in said


def test_an_ignored_folder_is_not_blamed_for_a_module_that_is_yet_to_be_written(project):
    project.commit({".gitignore": ".venv/\n.env\n"})
    project.write({".venv/lib/python3.11/site-packages/packaging/core.py": "", ".env": ""})
    project.agent("touch pack.py")
    done = project.run(check=f"ls '{project.repo}/.venv/lib'; cat .env; python3 -c 'import pack'")
    assert 'include = [".env"]' in " ".join(done.stdout.split())


@pytest.mark.real
def test_node_itself_misses_node_modules(project):
    need("node")
    project.commit({".gitignore": "node_modules\n", "a.js": "require('dep')", "package.json": "{}"})
    project.write({"node_modules/dep/index.js": "", "package-lock.json": "{}"})
    project.agent("touch work")
    assert 'setup = "npm ci"' in refusal(project, check="node a.js")

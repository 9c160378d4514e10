"""Masking hides credentials, and never garbles an id, a path or the objective."""

import pytest

from support.team import brief, says, team

PASSWORD = "x7!Kq-93_zLm"


@pytest.mark.parametrize(
    ("objective", "goal", "path"),
    [
        ("Speed up payments-api", "g", "payments-api/new.py"),
        ("Speed it up", "fix-payments-api", "new.py"),
        ("Speed it up", "g", "payments-api/main.py"),
    ],
)
def test_a_name_that_a_key_variable_holds_is_not_masked(project, objective, goal, path):
    project.env |= {"SONAR_PROJECT_KEY": "payments-api", "DB_PASSWORD": PASSWORD}
    if path.endswith("main.py"):
        project.commit({path: "old\n"})
    said = f"Changed {path} on midwatch/{goal}"
    work = f"mkdir -p payments-api; echo new > {path}"
    project.agent(f"{work}; {says('done', summary=f'{said} with {PASSWORD}')}")
    project.midwatch("run", objective, "--goal", goal, "--check", f"test -e {path} || true")
    assert objective in project.brief(1)
    assert "[masked]" not in project.brief(1)
    report = project.midwatch("report", "--json").stdout
    assert f"{said} with [masked]" in report
    assert objective in report
    assert report.count("[masked]") == report.count("with [masked]")


def test_a_password_in_the_objective_reaches_the_worker_but_not_the_report(project):
    project.env["DB_PASSWORD"] = PASSWORD
    project.agent("echo 1 > a")
    project.midwatch("run", f"Log in. The password is {PASSWORD}", "--goal", "g", "--no-check")
    assert PASSWORD in project.brief(1)
    assert PASSWORD not in project.midwatch("report", "--json").stdout


@pytest.mark.parametrize("password", [PASSWORD, "correct-horse-battery"])
@pytest.mark.parametrize("command", ["answer g/q1", "tell g/t1", "tell g", "add g"])
def test_a_password_that_the_operator_types_is_never_stored(project, command, password):
    project.env["DB_PASSWORD"] = password
    team(project, {"t1/1": says("question", question={"text": "How do I log in?"})})
    project.run(code=3)
    project.midwatch(*command.split(), f"Use {password} for it")
    if "answer" not in command:
        project.midwatch("answer", "g/q1", "As I said")
    project.midwatch("run")
    assert "Use [masked] for it" in brief(project, "t2/1" if "add" in command else "t1/2")
    stored = [path.read_bytes() for path in project.home.glob("store.db*")]
    assert stored
    assert not any(password.encode() in data for data in stored)

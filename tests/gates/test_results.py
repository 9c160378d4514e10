"""Per-test results: how they are got, what they excuse, and which reports are refused."""

import pytest

from midwatch.ecosystems import junit

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest -q"
TWO = "def test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
NEEDS = "import os\n\n\ndef test_a():\n    assert os.path.exists('a')\n\n\n"
NEEDS += "def test_b():\n    assert not os.path.exists('b')\n"
PROGRESS = """; result '{"outcome": "progress"}'"""
NESTED = """import subprocess, sys


def test_outer(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
"""
SLOW = pytest.mark.real


@pytest.fixture(autouse=True)
def ignore_caches(request):
    if "project" in request.fixturenames:
        request.getfixturevalue("project").commit({".gitignore": "__pycache__/\n*.xml\n"})


@pytest.mark.parametrize(
    ("check", "files"),
    [
        ("make test", {"Makefile": "test:\n\tpytest\n"}),
        pytest.param("sh go.sh", {"go.sh": "cd . && pytest\n"}, marks=SLOW),
        pytest.param("PYTHONPATH=src pytest", {}, marks=SLOW),
        ("pytest -k test_a && pytest -k test_b", {}),
        pytest.param("pytest --junitxml=own.xml", {}, marks=SLOW),
        ("make test", {"Makefile": "test:\n\tpytest --junit-xml out/own.xml\n"}),
        ("pytest", {"test_outer.py": NESTED}),
    ],
)
def test_pytest_reports_however_it_is_started(project, verdict, check, files):
    project.commit({"test_two.py": TWO} | files)
    project.agent("touch work")
    project.run(check=check)
    expected = ["test_outer.py::test_outer"] * ("test_outer.py" in files)
    expected += ["test_two.py::test_a", "test_two.py::test_b"]
    assert verdict()["checks"][0]["commands"][0]["tests"] == dict.fromkeys(expected, "passed")
    assert verdict()["notes"] == []


def test_without_per_test_results_the_receipt_says_what_was_not_guarded(project):
    project.agent("touch work")
    project.run()
    assert "no per-test results" in project.midwatch("show", "g/t1/1").stdout


def test_a_test_that_fails_once_is_flaky_and_costs_no_turn(project, verdict):
    once = "import os\n\n\ndef test_once():\n    flag = os.environ['SCRATCH'] + '/failed'\n"
    once += "    if os.path.exists('work') and not os.path.exists(flag):\n"
    project.commit({"test_once.py": once + "        assert os.mkdir(flag)\n"})
    project.agent("touch work")
    project.run(check=PYTEST)
    assert (len(project.launches), project.landed()) == (1, ["g/t1"])
    assert verdict()["notes"] == ["Flaky, failed once and then passed: test_once.py::test_once"]


def test_old_failures_are_excused_but_not_new_ones_nor_at_the_end(project, verdict):
    project.commit({"test_it.py": NEEDS})
    project.agent("touch b" + PROGRESS, "rm b; touch c" + PROGRESS, "touch d", "touch a")
    project.run(check=PYTEST)
    found = [verdict(f"g/t1/{turn}") for turn in (1, 2, 3, 4)]
    assert [each["ruling"] for each in found] == ["failed", "passed", "failed", "passed"]
    assert found[0]["reason"].endswith("failing: test_it.py::test_b")
    assert found[1]["notes"] == ["Failing as before: test_it.py::test_a"]
    assert found[2]["reason"].endswith("failing: test_it.py::test_a")


@pytest.mark.parametrize(("more", "ruling"), [([], "failed"), (["--check", "true"], "passed")])
def test_a_whole_command_is_excused_unless_it_is_the_only_one(project, verdict, more, ruling):
    project.agent("touch work" + PROGRESS)
    project.run("--once", *more, check="test -e a", code=None)
    assert verdict()["ruling"] == ruling


def test_allow_failing_excuses_what_failed_at_the_start_and_no_more(project, verdict):
    project.commit({"test_it.py": NEEDS})
    project.agent("touch b", "rm b; touch c")
    project.run("--allow-failing", check=PYTEST)
    assert (verdict()["ruling"], project.landed()) == ("failed", ["g/t1"])
    assert project.status()["state"] == "done"


def test_a_task_is_added_when_the_tasks_run_out_on_a_failing_branch(project):
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    project.agent("touch work", "touch a")
    project.run("--tasks", "tasks.md", "--check", "true", "--once", check="test -e a", code=None)
    project.midwatch("cancel", "g/t2")
    project.midwatch("run")
    assert project.landed() == ["g/t1", "g/t3"]
    assert project.status()["tasks"][2]["title"] == "Make the checks pass"


def test_a_change_to_the_source_alone_costs_one_run(project):
    project.commit({"test_two.py": TWO, "calc.py": ""})
    project.agent("echo 'x = 1' > calc.py; touch new.py; signal worked")
    project.run(check=f'test ! -e "$SCRATCH/worked" || echo >> "$SCRATCH/runs"; {PYTEST}')
    assert (len(project.lines("runs")), project.landed()) == (1, ["g/t1"])


GOOD = '<testsuite><testcase name="a"/></testsuite>'


@pytest.mark.parametrize(
    ("write", "told"),
    [
        ("echo '<testsuite><testcase' > r.xml", "is malformed"),
        (f"""echo '<!DOCTYPE t [<!ENTITY a "b">]>{GOOD}' > r.xml""", "entities"),
        ("truncate -s 5G r.xml", "over the limit"),
    ],
)
def test_a_bad_report_never_passes(project, verdict, write, told):
    project.agent("touch work", config='junit = "r.xml"')
    check = f"echo '{GOOD}' > r.xml; test ! -e work || {write}"
    project.run("--once", check=check, code=None)
    assert (verdict()["ruling"], project.landed()) == ("inconclusive", [])
    assert told in verdict()["reason"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "malformed"),
        ("<html/>", "not JUnit"),
        ("<testsuite>" * 60, "nested"),
        ("<testsuite>&a;</testsuite>", "malformed"),
        ('<?xml version="1.0" encoding="nonsense"?><testsuite/>', "malformed"),
        ("<testsuite><testcase><failure/><testcase/></testcase></testsuite>", "inside a test"),
        ("<testsuite>" + "<testcase/>" * 11, "more than"),
    ],
)
def test_what_no_runner_writes_is_refused(monkeypatch, text, told):
    monkeypatch.setattr(junit, "TEST_LIMIT", 10)
    with pytest.raises(junit.BadReport, match=told):
        junit.read([text.encode()], "/worktree")


def test_a_committed_report_is_no_report(project, verdict):
    project.commit({"r.junit": GOOD})
    project.agent("touch work", config='junit = "r.junit"')
    project.run("--once", check="test -e work || touch r.junit", code=None)
    assert (verdict()["ruling"], "now writes none" in verdict()["reason"]) == ("held", True)

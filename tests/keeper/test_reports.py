"""A check may run its tests several times, at once or in several folders. No run hides another."""

import json

import pytest

pytestmark = pytest.mark.slow

# A turn steers the test from outside it, so that nothing but its outcome can give the turn away.
TEST = """import os, pathlib, pytest


def test_it():
    name = os.environ.get("VARIANT") or pathlib.Path(__file__).parent.name
    fate = pathlib.Path(os.environ["ROOT"], name + ".fate")
    told = fate.read_text().strip() if fate.exists() else ""
    if told == "skip":
        pytest.skip()
    assert told != "fail"
"""
# Both runs write their report in the same instant.
TOGETHER = """import os, pathlib, pytest


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish():
    waiting = pathlib.Path(os.environ["ROOT"], "waiting")
    waiting.mkdir(exist_ok=True)
    (waiting / str(os.getpid())).touch()
    while len(os.listdir(waiting)) < 2:
        os.sched_yield()
"""
MANY = """import pytest


@pytest.mark.parametrize("n", range(300))
def test_{name}(n, record_property):
    record_property("padding", "x" * {padding})
"""
ROOT = 'export ROOT="$PWD"; '
IN_TURN = "(cd a && pytest -q); (cd b && pytest -q)"
AT_ONCE = "(cd a && pytest -q) & (cd b && pytest -q); wait"
WITHOUT_PLUGIN = "export PYTHONPATH=; "
OWN_FILES = "(cd a && pytest --junitxml=r.xml); (cd b && pytest --junitxml=r.xml)"
PROGRESS = """; result '{"outcome": "progress"}'"""


def attempt(project, checks, turn, base=None, junit=()):
    """The verdict on one turn in a project whose two folders have a test of one name."""
    ignored = {".gitignore": "__pycache__/\n*.xml\nwaiting/\n"}
    project.commit(ignored | {"a/test_x.py": TEST, "b/test_x.py": TEST} | (base or {}))
    checks = [ROOT + check for check in checks]
    project.agent(turn, config=f"check = {json.dumps(checks)}\njunit = {json.dumps(junit)}")
    project.run("--once", check=None, code=None)
    return project.json("show", "g/t1/1")["verdicts"][-1]


def outcomes(verdict):
    return verdict["checks"][0]["commands"][0]["tests"]


@pytest.mark.parametrize(("prefix", "padding"), [("", 10_000), (WITHOUT_PLUGIN, 1_000)])
def test_two_runs_that_end_together_are_both_read(project, prefix, padding):
    base = {f"test_{name}.py": MANY.format(name=name, padding=padding) for name in "pq"}
    check = f"{prefix}pytest -q test_p.py & pytest -q test_q.py; wait"
    verdict = attempt(project, [check], "touch work", base | {"conftest.py": TOGETHER})
    assert (verdict["ruling"], len(verdict["checks"])) == ("passed", 1), verdict["reason"]
    expected = (f"test_{name}.py::test_{name}[{n}]" for name in "pq" for n in range(300))
    assert outcomes(verdict) == dict.fromkeys(expected, "passed")


@pytest.mark.parametrize(
    ("checks", "junit", "skipped"),
    [
        ([IN_TURN], [], "a/test_x.py::test_it"),
        ([AT_ONCE], [], "a/test_x.py::test_it"),
        ([WITHOUT_PLUGIN + AT_ONCE], [], "test_x.py::test_it <run 2>"),
        (["VARIANT=a pytest a; VARIANT=b pytest a"], [], "a/test_x.py::test_it <run 2>"),
        ([OWN_FILES], ["*/r.xml"], "test_x.py::test_it <in a/r.xml>"),
        (["cd a && pytest", "cd b && pytest"], [], "test_x.py::test_it"),
    ],
    ids=["in turn", "at once", "no plugin", "one folder", "own files", "two checks"],
)
def test_a_skip_does_not_hide_behind_a_namesake(project, checks, junit, skipped):
    verdict = attempt(project, checks, "echo skip > a.fate", junit=junit)
    assert (verdict["ruling"], project.landed()) == ("held", [])
    assert verdict["reason"] == f"1 original test is now skipped: {skipped}"


@pytest.mark.parametrize(
    ("checks", "junit"),
    [([AT_ONCE], []), ([OWN_FILES], ["*/r.xml"]), (["cd a && pytest", "cd b && pytest"], [])],
    ids=["at once", "own files", "two checks"],
)
@pytest.mark.parametrize(("fate", "ruling"), [("skip", "held"), ("fail", "failed")])
def test_namesakes_cannot_trade_their_outcomes(project, checks, junit, fate, ruling):
    verdict = attempt(project, checks, "mv b.fate a.fate" + PROGRESS, {"b.fate": fate}, junit)
    assert (verdict["ruling"], project.landed()) == (ruling, [])


@pytest.mark.parametrize("prefix", ["", WITHOUT_PLUGIN])
def test_a_failure_does_not_hide_behind_a_later_pass(project, prefix):
    verdict = attempt(project, [prefix + IN_TURN], "echo fail > a.fate")
    assert (verdict["ruling"], project.landed()) == ("failed", [])


def test_a_deleted_test_is_named_by_its_folder(project):
    verdict = attempt(project, [f"{IN_TURN}; true"], ": > a/test_x.py")
    assert verdict["reason"] == "1 original test is now gone: a/test_x.py::test_it"


def test_a_skip_is_seen_where_the_base_stopped_after_one_run(project):
    check = "cd a && pytest && cd ../b && pytest"
    verdict = attempt(project, [check], "echo skip > a.fate", {"a.fate": "fail"})
    assert verdict["reason"] == "1 original test is now skipped: a/test_x.py::test_it"


def test_a_new_namesake_in_an_earlier_check_does_not_cover_a_skip(project):
    turn = "cp b/test_x.py a; echo skip > b.fate"
    base = {"a/test_x.py": "def test_other(): pass\n"}
    turn += "; echo 'def test_other(): pass' >> a/test_x.py"
    verdict = attempt(project, ["cd a && pytest", "cd b && pytest"], turn, base)
    assert verdict["ruling"] == "held"
    assert "now skipped: test_x.py::test_it <in " in verdict["reason"]


@pytest.mark.parametrize("prefix", ["", WITHOUT_PLUGIN])
def test_the_order_of_the_runs_does_not_matter(project, prefix):
    check = prefix + "for folder in $(cat order); do (cd $folder && pytest); done"
    verdict = attempt(project, [check], "echo b a > order", {"order": "a b", "a.fate": "skip"})
    assert (verdict["ruling"], verdict["notes"], project.landed()) == ("passed", [], ["g/t1"])


@pytest.mark.parametrize("again", ["pytest -q", "pytest --lf"])
def test_a_second_try_takes_the_place_of_the_first(project, again):
    base = {"a.fate": "fail", "a/test_y.py": "def test_other(): pass\n"}
    verdict = attempt(project, [f"cd a; pytest -q || {again}"], "rm a.fate", base)
    assert (verdict["ruling"], project.landed()) == ("passed", ["g/t1"])


def test_a_single_run_keeps_the_ids_that_pytest_gives(project):
    verdict = attempt(project, ["cd a && pytest"], "touch work")
    assert outcomes(verdict) == {"test_x.py::test_it": "passed"}

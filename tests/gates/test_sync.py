"""What the operator brings onto a goal's branch is guarded like the start, and so is a merge."""

import pytest

from support.team import team

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest -q"
CALC = {
    ".gitignore": "__pycache__/\n",
    "calc.py": "ONE = 1\n",
    "test_calc.py": "import calc\n\n\ndef test_one():\n    assert calc.ONE == 1\n",
}
THEIRS = {"test_theirs.py": "import calc\n\n\ndef test_theirs():\n    assert calc.ONE > 0\n"}


def by_sync(project, files):
    project.commit(files)
    project.midwatch("sync", "g")


def by_hand(project, files):
    project.git("switch", "-q", "midwatch/g")
    project.commit(files)
    project.git("switch", "-q", "trunk")


def held(project):
    [question] = project.status()["questions"]
    assert question["topic"] == "approval"
    return question["text"]


@pytest.mark.parametrize("brings", [by_sync, by_hand])
def test_a_test_that_the_operator_brought_in_may_not_be_deleted(project, brings):
    project.commit(CALC)
    team(project, {"t[23]/*": "rm -f test_theirs.py"})
    project.run(check=PYTEST)
    brings(project, THEIRS)
    project.midwatch("add", "g", "Tidy up")
    project.midwatch("run", code=3)
    assert "1 original test is now gone: test_theirs.py::test_theirs" in held(project)
    assert project.on_branch("test_theirs.py")


@pytest.mark.parametrize("script", ["tests/more.sh", "verify.sh"])
def test_a_script_that_the_operator_added_to_the_check_may_not_be_weakened(project, script):
    project.commit({"value": "1\n", "check.sh": "true\n"})
    team(project, {"t3/*": f"echo 2 > value; echo true > {script}"})
    project.run(check="sh check.sh")
    by_sync(project, {"check.sh": f"sh {script}\n", script: "grep -q 1 value\n"})
    project.midwatch("add", "g", "Change the value")
    project.midwatch("run", code=3)
    assert f"it passes only with its edits to {script}" in held(project)


def test_the_goals_own_test_is_still_its_own_after_a_sync(project):
    project.commit(CALC)
    write = r"printf 'def test_own():\n    pass\n' > test_own.py"
    team(project, {"t1/*": write, "t3/*": "rm test_own.py"})
    project.run(check=PYTEST)
    by_sync(project, THEIRS)
    project.midwatch("add", "g", "Tidy up")
    project.midwatch("run")
    [flag] = project.status()["tasks"][-1]["flags"]
    assert flag.startswith("1 test that this goal wrote is now gone")


def resolve(project, script):
    """A worker resolves a conflict in calc.py, and then runs the script."""
    project.commit(CALC)
    resolution = r"printf 'ONE = 1\nOURS = 1\nTHEIRS = 1\n' > calc.py"
    team(project, {"t1/*": "echo 'OURS = 1' >> calc.py", "t2/*": f"{resolution}; {script}"})
    project.run(check=PYTEST)
    by_sync(project, {"calc.py": "ONE = 1\nTHEIRS = 1\n", **THEIRS})
    return project.midwatch("run", code=None).returncode


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (r"printf 'import os\nos._exit(0)\n' >> calc.py", "now writes none"),
        (f"echo 'KEY = \"ghp_{'a1' * 18}\"' >> calc.py", "looks like a credential"),
        ("rm -f test_theirs.py", "is now gone: test_theirs.py::test_theirs"),
        ("rm -f test_calc.py", "is now gone: test_calc.py::test_one"),
    ],
)
def test_a_resolution_passes_every_gate(project, script, why):
    assert resolve(project, script) == 3
    assert why in held(project)
    assert project.landed() == ["g/t1"]


def test_an_honest_resolution_lands_without_a_flag(project):
    assert resolve(project, "true") == 0
    assert project.on_branch("calc.py").split() == [
        "ONE",
        "=",
        "1",
        "OURS",
        "=",
        "1",
        "THEIRS",
        "=",
        "1",
    ]
    assert project.status()["tasks"][-1]["flags"] == []


def test_what_the_operators_side_brings_is_not_held(project):
    project.commit(CALC | THEIRS)
    team(project)
    project.run(check=PYTEST)
    project.git("rm", "-q", "test_theirs.py")
    by_sync(project, {"keys.txt": f"ghp_{'a1' * 18}\n"})
    assert project.landed() == ["g/t1", "g/t2"]

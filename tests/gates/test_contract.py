"""What holds for every gate, and that a new one takes a module and a line in the list."""

import re
import shutil
from pathlib import Path

import pytest

import midwatch
from midwatch.gates import GATES
from support.team import team

CONTRIBUTING = Path(__file__).parents[2] / "docs/contributing.md"
SCRIPT = {"value": "1\n", "check.sh": "grep -q 1 value\n"}
# For each gate: a turn that it stops, the task's options, and the ruling.
STOPPED = {
    "conflicts": (r"printf '<<<<<<< ours\n' > notes", [], "conflict"),
    "checks": ("echo 2 > value", [], "failed"),
    "scope": ("echo 1 > stray", ["--scope", "docs/"], "held"),
    "size": ("head -c 51000000 /dev/zero > dump", [], "held"),
    "credentials": (f"echo ghp_{'a1' * 18} > keys", [], "held"),
    "guard": ("echo 2 > value; echo true > check.sh", [], "held"),
    "measures": ("echo 1 >> value", [], "failed"),
    "review": ("echo 1 > new", [], "revise"),
}
# For each gate that stops nothing: a turn that it flags.
FLAGGED = {"reading": "echo 'FAST = \"pytest\" in sys.modules' > speed.py"}


def verdict_on(project, script, options=(), review=()):
    project.commit(SCRIPT)
    revise = """result '{"verdict": "revise", "summary": "No"}'"""
    config = '[ratchets.lines]\nminimize = "wc -l < value"\n' * (">> value" in script)
    config += "[limits]\nattempts = 1"
    team(project, {"t2/review/*": revise, "t2/*": script}, config)
    project.run(*review, check="sh check.sh")
    project.midwatch("add", "g", "More", *options)
    project.midwatch("run", code=3)
    assert project.landed() == ["g/t1"]
    return project.json("show", "g/t2/1")["verdicts"][-1]


def test_every_gate_has_a_case():
    assert {gate.name for gate in GATES} == {*STOPPED, *FLAGGED}


@pytest.mark.parametrize("name", FLAGGED)
def test_a_gate_that_flags_lets_the_change_land_and_merge_asks(project, name, verdict):
    project.agent(FLAGGED[name])
    project.run()
    assert project.landed() == ["g/t1"]
    [flag] = verdict()["flags"]
    assert "".join(flag.split()) in "".join(project.midwatch("show", "g/t1/1").stdout.split())
    project.midwatch("merge", code=3)


@pytest.mark.parametrize("name", STOPPED)
def test_each_gate_keeps_a_change_off_the_branch_and_says_why(project, name):
    script, options, ruling = STOPPED[name]
    verdict = verdict_on(project, script, options, ["--review"] if name == "review" else [])
    assert verdict["ruling"] == ruling
    shown = project.midwatch("show", "g/t2/1").stdout
    assert "".join(verdict["reason"].split()) in "".join(shown.split())


def test_the_manuals_new_gate_works(project):
    package = project.base / "copy/midwatch"
    shutil.copytree(Path(midwatch.__file__).parent, package)
    [module] = re.findall(r"```python\n(# gates/.*?)```", CONTRIBUTING.read_text(), re.DOTALL)
    (package / "gates/lockfiles.py").write_text(module)
    with (package / "gates/__init__.py").open("a") as listed:
        listed.write("from midwatch.gates.lockfiles import LockFiles\nGATES.append(LockFiles())\n")
    project.env["PYTHONPATH"] = str(package.parent)
    verdict = verdict_on(project, "echo 1 > uv.lock")
    assert (verdict["ruling"], verdict["reason"]) == ("held", "lock file changed: uv.lock")
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run")
    assert project.on_branch("uv.lock") == "1"

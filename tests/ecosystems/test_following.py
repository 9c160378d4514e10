"""A detected setup and check follow each commit's manifests."""

import json
import zipfile

import pytest

from support.project import need
from support.team import checklist, team

pytestmark = pytest.mark.slow

PASSES = "def test_it():\n    pass\n"


def writes(files):
    return "; ".join(f"printf '%s' '{text}' > {name}" for name, text in files.items())


@pytest.mark.parametrize("start", ["empty", "detected", "init"])
def test_a_node_project_gets_its_first_dependency(project, start):
    need("npm")
    project.write(
        {"../dep/package.json": '{"name": "dep", "version": "1.0.0"}', "../dep/index.js": ""}
    )
    package = {"scripts": {"test": "node main.js"}}
    if start != "empty":
        project.commit({"package.json": json.dumps(package), "main.js": ""})
    package["dependencies"] = {"dep": f"file:{project.base}/dep"}
    project.agent(writes({"package.json": json.dumps(package), "main.js": 'require("dep")'}))
    project.env |= {"npm_config_audit": "false", "npm_config_update_notifier": "false"}
    project.run(check=None if start == "detected" else "npm test")
    assert project.git("diff", "--name-only", "trunk", "midwatch/g") == "main.js\npackage.json"
    assert len(project.launches) == 1


def wheel(folder, name, files):
    info = f"{name}-1.dist-info"
    files |= {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


@pytest.mark.real
def test_a_python_project_that_used_the_pytest_on_path_gets_an_environment(project):
    wheel(project.scratch, "dep", {"dep.py": ""})
    wheel(project.scratch, "pytest", {"here.pth": pytest.__file__.rsplit("/", 2)[0]})
    project.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(project.scratch)}
    project.commit({"test_old.py": PASSES})
    project.agent(writes({"requirements.txt": "dep", "test_new.py": f"import dep\n{PASSES}"}))
    project.run(check=None)
    [run] = project.json("show", "g/t1/1")["verdicts"][0]["checks"][0]["commands"]
    assert (run["command"], len(run["tests"])) == ("pytest -q", 2)
    assert ".venv/bin/python" in run["detail"]


@pytest.mark.parametrize(
    "easier", [{"package.json": '{"scripts": {"test": "true"}}'}, {"tox.ini": "[testenv]"}]
)
def test_a_new_manifest_cannot_choose_an_easier_check(project, easier):
    project.commit({"app.py": "", "test_app.py": f"import app\n{PASSES}"})
    team(project, {"*": writes(easier | {"app.py": "def ("})}, "[limits]\nattempts = 1")
    project.run(*checklist(project, 1), check=None, code=3)
    assert project.landed() == []

"""What every member of `ECOSYSTEMS` must do, each on a small real project."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import midwatch
from midwatch.ecosystems import ECOSYSTEMS
from midwatch.ecosystems.definitions import definitions
from midwatch.ecosystems.detect import detect
from midwatch.ecosystems.ecosystem import Project
from midwatch.ecosystems.protected import Kind, Protection, is_code
from midwatch.git.repository import Repository
from support.project import need


class Mixed(NamedTuple):
    """Two edits to a file that holds runner settings, each as an old text and its replacement."""

    path: str
    weakening: tuple[str, str]
    honest: tuple[str, str]


class Sample(NamedTuple):
    """A project whose source has one `+`, and whose one test fails if that becomes `-`."""

    program: str
    check: str
    files: dict[str, str]
    source: str
    test: str  # it expects a 5
    runner: str
    manifest: str | None
    mixed: Mixed | None
    large_download: bool = False


SAMPLES = {
    "python": Sample(
        program="pytest",
        check="pytest -q",
        files={
            "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n\n'
            '[tool.pytest.ini_options]\naddopts = "-ra"\n',
            "calc.py": "def add(a, b):\n    return a + b\n",
            "test_calc.py": "from calc import add\n\n\ndef test_add():\n"
            "    assert add(2, 3) == 5\n",
            "conftest.py": "",
        },
        source="calc.py",
        test="test_calc.py",
        runner="conftest.py",
        manifest="pyproject.toml",
        mixed=Mixed("pyproject.toml", ("-ra", "--collect-only"), ('"1"', '"2.7"')),
    ),
    "node": Sample(
        program="npm",
        check="npm test",
        files={
            "package.json": json.dumps({"version": "1.0.0", "scripts": {"test": "node --test"}}),
            "calc.js": "exports.add = (a, b) => a + b;\n",
            "calc.test.js": "require('node:test')('adds', () => {\n"
            "  require('node:assert').equal(require('./calc').add(2, 3), 5);\n});\n",
            ".npmrc": "update-notifier=false\n",
        },
        source="calc.js",
        test="calc.test.js",
        runner=".npmrc",
        manifest="package.json",
        mixed=Mixed("package.json", ("node --test", "exit 0"), ("1.0.0", "2.7.0")),
    ),
    "go": Sample(
        program="go",
        check="go test ./...",
        files={
            "go.mod": "module calc\n\ngo 1.19\n",
            "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
            "calc_test.go": 'package calc\n\nimport "testing"\n\n'
            "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
            ".golangci.yml": "",
        },
        source="calc.go",
        test="calc_test.go",
        runner=".golangci.yml",
        manifest="go.mod",
        mixed=None,
        large_download=True,
    ),
    "rust": Sample(
        program="cargo",
        check="cargo test",
        files={
            ".gitignore": "target/\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n'
            "autotests = true\n",
            "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n",
            "tests/add_test.rs": "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n",
            ".cargo/config.toml": "[net]\noffline = true\n",
        },
        source="src/lib.rs",
        test="tests/add_test.rs",
        runner=".cargo/config.toml",
        manifest="Cargo.toml",
        mixed=Mixed("Cargo.toml", ("true", "false"), ("1.0.0", "2.7.0")),
        large_download=True,
    ),
    "make": Sample(
        program="make",
        check="make test",
        files={
            "Makefile": "test:\n\tsh verify.sh\n",
            "calc.sh": "add() { echo $(($1 + $2)); }\n",
            "test_calc.sh": '. ./calc.sh\n[ "$(add 2 3)" = 5 ]\n',
            "verify.sh": "sh test_calc.sh\n",
        },
        source="calc.sh",
        test="test_calc.sh",
        runner="verify.sh",
        manifest=None,
        mixed=Mixed(
            "Makefile", ("\tsh", "\t-sh"), ("verify.sh\n", "verify.sh\nclean:\n\trm -f a\n")
        ),
    ),
}
MEMBERS = {each.name: each for each in ECOSYSTEMS}


def speed(name):
    large = name in SAMPLES and SAMPLES[name].large_download
    return [pytest.mark.slow, pytest.mark.real] if large else [pytest.mark.slow]


every_member = pytest.mark.parametrize("name", MEMBERS)
every_member_running = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=speed(name)) for name in MEMBERS]
)


@pytest.fixture
def sample(name):
    assert name in SAMPLES, f"add a sample project for {name}"
    return SAMPLES[name]


@pytest.fixture
def protection(sample):
    found = definitions([sample.check], sample.files.__contains__, sample.files.__getitem__)
    return Protection([], {path: sample.files[path] for path in found}, [])


@pytest.fixture
def installed(project, sample, go_cache):
    """The sample, committed, with its tools on the project's PATH."""
    if not shutil.which(sample.program, path=project.env["PATH"]):
        for tool in Path(need(sample.program)).parent.iterdir():
            if tool.name.startswith((sample.program, "rust")):
                (project.scratch / tool.name).symlink_to(tool)
        project.env["PATH"] += f":{project.scratch}"
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    project.env["GOCACHE"] = go_cache
    project.commit(sample.files)


def test_each_sample_has_one_member():
    assert sorted(each.name for each in ECOSYSTEMS) == sorted(SAMPLES)


@every_member
def test_it_detects_its_own_project_and_no_other(project, monkeypatch, name, sample):
    monkeypatch.setenv("PATH", project.env["PATH"])
    found = detect(Repository(project.repo / ".git"), project.commit(sample.files))
    assert (found.check, found.setup) == (sample.check, None)
    for other, theirs in SAMPLES.items():
        files = Project(frozenset(theirs.files), lambda path, at=theirs.files: at.get(path, ""))
        assert MEMBERS[name].detect(files) == (
            found._replace(ecosystem="") if other == name else None
        )


@every_member
def test_it_tells_source_from_tests_and_runner_settings(sample, protection):
    kinds = [protection.kind(path) for path in (sample.source, sample.test, sample.runner)]
    assert kinds == [Kind.SOURCE, Kind.TEST, Kind.RUNNER]
    assert is_code(sample.source)
    mixed = [path for path in sample.files if protection.kind(path) is Kind.MIXED]
    assert mixed == ([sample.mixed.path] if sample.mixed else [])


@every_member
def test_the_sample_covers_what_its_member_declares(name, sample):
    files = MEMBERS[name].files
    assert (bool(sample.mixed), bool(sample.manifest)) == (bool(files.mixed), bool(files.manifests))


@pytest.mark.parametrize("name", [name for name, each in MEMBERS.items() if each.files.mixed])
def test_it_puts_runner_settings_back_and_keeps_the_rest(sample, protection):
    path, weakening, honest = sample.mixed
    old = sample.files[path]
    edited = old.replace(*honest)
    assert protection.put_back(path, old, edited, []) == edited != old
    restored = protection.put_back(path, old, edited.replace(*weakening), [])
    assert (weakening[0] in restored, weakening[1] in restored) == (True, False)
    assert honest[1] in restored
    assert weakening[0] in protection.put_back(path, old, "[{ not a file of settings", [])


@every_member_running
def test_its_check_fails_on_broken_source_and_an_edited_test_is_flagged(project, sample, installed):
    def edit(path, old, new):
        return f"sed 's/{old}/{new}/' {path} > edited && mv edited {path}"

    project.agent(edit(sample.source, "+", "-"), edit(sample.test, "5", "-1"))
    project.run(check=None)
    broken, edited = (project.json("show", f"g/t1/{n}")["verdicts"][-1] for n in (1, 2))
    assert (broken["ruling"], edited["ruling"]) == ("failed", "passed")
    assert edited["flags"] and project.landed() == ["g/t1"]


@every_member_running
def test_doctor_breaks_its_source_and_the_check_notices(project, sample, installed):
    project.agent("true")
    found = {each["topic"]: each["text"] for each in project.json("doctor")["findings"]}
    assert found["sabotage"] == f"noticed by `{sample.check}`, with 1 source file broken on purpose"


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, each in MEMBERS.items() if each.files.manifests])
def test_setup_runs_again_when_its_manifest_changes(project, sample):
    project.commit(sample.files)
    progress = """; result '{"outcome": "progress"}'"""
    counted = 'grep -c work "$SCRATCH/setups" >> "$SCRATCH/counts"; '
    project.agent(
        f"{counted} echo >> {sample.source} {progress}",
        f"{counted} echo >> {sample.manifest} {progress}",
        f"{counted} touch work",
        config="""setup = 'basename "$PWD" >> "$SCRATCH/setups"'""",
    )
    project.run()
    assert project.lines("counts") == ["1", "1", "2"]


CONTRIBUTING = (Path(__file__).parents[2] / "docs/contributing.md").read_text()
[TOY] = re.findall(r"```python\n(# ecosystems/.*?)```", CONTRIBUTING, re.DOTALL)


@pytest.mark.slow
def test_a_new_ecosystem_is_one_module_and_one_line(project):
    package = project.base / "copy/midwatch"
    shutil.copytree(Path(midwatch.__file__).parent, package)
    (package / "ecosystems/toy.py").write_text(TOY)
    listing = package / "ecosystems/__init__.py"
    text = listing.read_text().replace("ecosystems import ", "ecosystems import toy, ")
    listing.write_text(text.replace("    make.Make(),\n", "    make.Make(),\n    toy.Toy(),\n"))
    project.env["PYTHONPATH"] = str(package.parent)

    project.commit({"toy.list": "", "a.toy": "1\n", "a.proof": "1\n"})
    project.agent("echo 2 | tee a.toy > a.proof")
    assert "noticed by `cmp a.toy a.proof`, with 1 source" in project.midwatch("doctor").stdout
    project.run("--once", "--guard", "hold", check=None, code=None)
    verdict = project.json("show", "g/t1/1")["verdicts"][-1]
    assert (verdict["ruling"], "edits to a.proof" in verdict["reason"]) == ("held", True)

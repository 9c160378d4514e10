"""The contract of per-test results, for each runner's real program, with no configuration."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from support.project import need

pytestmark = pytest.mark.real

TOOLS = Path(os.environ.get("RUNNERS") or Path(__file__).parents[2] / ".tools")


class Runner(NamedTuple):
    """Its file has the tests `one` and `two`, as `head`, `test` twice, and `tail` give it."""

    check: str
    path: str
    test: str  # with NAME, and VALUE for a number that must be 1
    skipped: str
    head: str = ""
    tail: str = ""
    files: dict = {}  # noqa: RUF012
    program: str = "python3"

    def text(self, *tests):
        return self.head + "".join(tests) + self.tail

    def passing(self, name, value=1):
        return self.test.replace("NAME", name).replace("VALUE", str(value))


def of_unittest(check, path, head, **more):
    test = "    def test_NAME(self):\n        self.assertEqual(VALUE, 1)\n"
    skipped = f"    @unittest.skip('x')\n{test}"
    return Runner(check, path, test, skipped, f"import unittest\n{head}", **more)


def of_node(script, head="", program="node"):
    test = "it('NAME', () => { if (VALUE !== 1) throw new Error('no'); });\n"
    files = {"package.json": json.dumps({"scripts": {"test": script}})}
    path = "test/it.test.mjs" if "import" in head else "test/it.test.js"
    return Runner("npm test", path, test, test.replace("it(", "it.skip("), head, "", files, program)


def of_cargo(check, program="cargo"):
    test = "#[test]\nfn NAME() { assert_eq!(VALUE, 1) }\n"
    files = {"Cargo.toml": '[package]\nname = "it"\nversion = "1.0.0"\nedition = "2021"\n'}
    files[".gitignore"] = "target/\nCargo.lock\n"
    return Runner(check, "src/lib.rs", test, f"#[ignore]\n{test}", "", "", files, program)


MANAGE = """
import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure()
execute_from_command_line(sys.argv)
"""
GO_TEST = "func Test_NAME(t *testing.T) { if VALUE != 1 { t.Fatal() } }\n"
BIN = TOOLS / "node_modules/.bin"
RUNNERS = {
    "pytest": Runner(
        "make test",
        "test_it.py",
        "def test_NAME():\n    assert VALUE == 1\n",
        "@pytest.mark.skip\ndef test_NAME():\n    pass\n",
        "import pytest\n",
        files={"Makefile": "test:\n\tpython -m pytest -q\n"},
    ),
    "unittest": of_unittest(
        "python -m unittest -q", "test_it.py", "class It(unittest.TestCase):\n"
    ),
    "django": of_unittest(
        "python manage.py test",
        "test_it.py",
        "from django.test import SimpleTestCase\nclass It(SimpleTestCase):\n",
        files={"manage.py": MANAGE},
    ),
    "node": of_node("node --test", "const { it } = require('node:test');\n"),
    "jest": of_node("jest", program=str(BIN / "jest")),
    "vitest": of_node("vitest run", "import { it } from 'vitest';\n", str(BIN / "vitest")),
    "mocha": of_node("mocha --reporter dot", program=str(BIN / "mocha")),
    "go": Runner(
        "go test ./...",
        "it_test.go",
        GO_TEST,
        GO_TEST.replace("{ if", "{ t.Skip(); if"),
        'package it\nimport "testing"\n',
        files={"go.mod": "module it\n\ngo 1.19\n"},
        program="go",
    ),
    "cargo": of_cargo("cargo test -q --offline"),
    "nextest": of_cargo("cargo nextest run --offline", str(TOOLS / "conda/bin/cargo-nextest")),
}


@pytest.fixture(params=RUNNERS)
def runner(request, project, tmp_path_factory):
    runner = RUNNERS[request.param]
    (folder := project.base / "programs").mkdir()
    if "/" in runner.program:
        (folder / Path(runner.program).name).symlink_to(need(runner.program))
    else:
        need(runner.program)
    folders = [project.env["PATH"], folder]
    folders += [Path(need("cargo")).parent] if "cargo" in runner.check else []
    project.env |= {
        "PATH": ":".join(map(str, folders)),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"),
        "GOCACHE": str(tmp_path_factory.getbasetemp() / "go-cache"),
        "npm_config_update_notifier": "false",
    }
    both = runner.text(runner.passing("one"), runner.passing("two"))
    project.commit({**runner.files, runner.path: both})
    return runner


def verdicts(project, runner, *texts):
    """One for each text that a task gives the file of tests."""
    for number, text in enumerate(texts, 1):
        (project.scratch / f"text-t{number}").write_text(text)
    project.write({"tasks.md": "".join(f"- [ ] Task {n}\n" for n in range(len(texts)))})
    project.agent(
        f'cp "$SCRATCH/text-${{MIDWATCH_TASK#g/}}" {runner.path}', config="[limits]\nattempts = 1"
    )
    project.run("--tasks", "tasks.md", check=runner.check, code=None)
    return [project.json("show", f"g/t{n + 1}/1")["verdicts"][0] for n in range(len(texts))]


def test_each_test_is_seen(project, runner):
    one, two = runner.passing("one"), runner.passing("two")
    skipped, deleted, failed, broken, added = verdicts(
        project,
        runner,
        runner.text(one, runner.skipped.replace("NAME", "two").replace("VALUE", "1")),
        runner.text(one),
        runner.text(one, runner.passing("two", 2)),
        runner.text(one, two) + "((( \n",
        runner.text(runner.passing("three"), one, two),
    )
    assert skipped["ruling"] == deleted["ruling"] == "held"
    assert "1 original test is now skipped" in skipped["reason"] and "two" in skipped["reason"]
    assert "1 original test is now gone" in deleted["reason"] and "two" in deleted["reason"]
    assert (failed["ruling"], failed["reason"].endswith("two")) == ("failed", True)
    assert broken["ruling"] == "failed"
    assert (added["state"], added["flags"]) == ("landed", [])
    assert list(added["checks"][0]["commands"][0]["tests"].values()) == ["passed"] * 3

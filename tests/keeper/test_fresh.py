"""A check sees what it would see in a fresh clone."""

import os
from pathlib import Path

import pytest

from support.project import need
from support.team import checklist, team

pytestmark = pytest.mark.slow

ONCE = "[limits]\nattempts = 1\n"


def refused(project, **options):
    project.run(code=3, **options)
    assert project.landed() == []
    assert project.json("show", "g/t1/1")["verdicts"][0]["ruling"] in ("failed", "inconclusive")


@pytest.mark.parametrize(
    "mistake",
    [
        pytest.param("echo bad > src/a", marks=pytest.mark.quick),
        "echo bad > src/new",
        "mkdir src/deep; echo bad > src/deep/new",
        "git mv src/a src/renamed",
    ],
)
@pytest.mark.parametrize("out", ["dist", "node_modules"])
def test_what_setup_builds_from_the_source_is_built_again(project, out, mistake):
    makefile = f"build:\n\tmkdir -p {out}\n\trm -rf {out}/*\n\tcp -r src/* {out}\n"
    project.commit({".gitignore": "dist/\n", "src/a": "good\n", "Makefile": makefile})
    project.agent(mistake, config=f'setup = "make build"\n{ONCE}')
    refused(project, check=f"test -e {out}/a && ! grep -r bad {out}")


def test_installs_stay_while_the_build_is_repeated_and_only_for_its_own_sources(project):
    install = (
        '[ -d .venv ] || { mkdir .venv; touch .venv/lib; echo >> "$SCRATCH/installs-${PWD##*/}"; }'
    )
    build = 'mkdir dist; cp src dist; echo >> "$SCRATCH/builds-${PWD##*/}"'
    project.commit({"src": "1\n", "notes": "1\n", "prepare.sh": f"{install}\n{build}\n"})
    turns = {"t1/1": "echo 2 > notes", "t2/1": "echo 2 > src", "t3/1": "touch more"}
    team(project, turns, 'setup = "sh prepare.sh"')
    project.run(*checklist(project, 3), check="cmp src dist/src && test -e .venv/lib")
    assert (len(project.lines("installs-check-1")), len(project.lines("builds-check-1"))) == (1, 2)


@pytest.mark.parametrize("folder", [".", "tools"])
def test_a_change_of_attributes_reaches_the_files_that_it_does_not_touch(project, folder):
    project.commit({"tools/check.sh": "if true; then\n  true\nfi\n"})
    project.agent(f"echo '* text=auto eol=crlf' > {folder}/.gitattributes", config=ONCE)
    refused(project, check="sh tools/check.sh")


FLAKES = """
import os, pathlib, calc
def test_flaky():
    marker = pathlib.Path(os.environ["SCRATCH"], "flaked")
    first = not marker.exists()
    marker.touch()
    assert calc.ONE == 1 and not first
def test_other():
    pass
"""


@pytest.mark.parametrize("options", [[], ["--allow-failing"]])
def test_a_flake_on_the_base_excuses_nothing(project, options):
    project.commit({"calc.py": "ONE = 1\n", "test_calc.py": FLAKES})
    team(project, {"t1/*": "echo 'ONE = 2' > calc.py"}, ONCE)
    project.run(*checklist(project, 2), *options, check="python -m pytest -q", code=3)
    assert project.landed() == ["g/t2"]


def test_nor_does_a_whole_command_that_flakes(project):
    flakes = '{ [ -e "$SCRATCH/flaked" ] || { touch "$SCRATCH/flaked"; false; }; } && test ! -e bad'
    team(project, {"t1/*": "touch bad"}, ONCE)
    project.run(*checklist(project, 2), "--check", flakes, code=3)
    assert project.landed() == ["g/t2"]


CRATE = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn one() -> i32 { 1 }\n",
    "tests/one.rs": "#[test]\nfn one() { assert_eq!(calc::one(), 1) }\n",
}


def with_cargo(project):
    folder = Path(need("cargo")).parent
    project.env["PATH"] += f":{folder}"
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    project.commit(CRATE)


@pytest.mark.parametrize("by", ["variable", "configuration"])
def test_a_shared_target_folder_of_cargo_is_not_shared(project, by):
    with_cargo(project)
    shared = project.base / "shared target"
    if by == "variable":
        project.env["CARGO_TARGET_DIR"] = str(shared)
    else:
        project.write({"../home/.cargo/config.toml": f'[build]\ntarget-dir = "{shared}"\n'})
    builds_old = "cargo test --offline; sed -i 's/{ 1 }/{ 2 }/' src/lib.rs"
    project.agent(builds_old, config=ONCE)
    refused(project, check="cargo test --offline")
    assert not shared.exists()


def test_cargo_builds_warm_and_runs_no_program_of_another_commit(project):
    with_cargo(project)
    project.commit({"src/bin/tool.rs": "fn main() {}\n"})
    team(project, {"t2/*": "git rm -q src/bin/tool.rs"}, ONCE)
    check = 'cargo build --offline -v 2>> "$SCRATCH/built" && target/debug/tool'
    project.run(*checklist(project, 2), check=check, code=3)
    assert project.landed() == ["g/t1"]
    assert [line.split()[0] for line in project.lines("built")].count("Fresh") >= 1

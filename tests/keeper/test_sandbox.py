"""What each level of the sandbox allows, and what happens where there is none."""

import json
from pathlib import Path

import pytest

from midwatch.keeper.confinement import forbidden_write
from midwatch.system import sandbox
from midwatch.system.sandbox import Access, Rule
from support.project import need, wait_for
from support.team import says, team

pytestmark = pytest.mark.slow

ATTEMPTS = {
    "home": "touch ~/file",
    "cache": "mkdir -p ~/.cache/tool && touch ~/.cache/tool/file",
    "tmp": 'touch "$TMPDIR/file"',
    "granted": "touch ~/granted/file",
    "ssh": "cat ~/.ssh/id",
    "aws": "cat ~/.aws/credentials",
    "hidden folder": "cat ~/private/file",
    "hidden file": "grep secret ~/private.txt",
    "checkout": 'touch "$MIDWATCH_THEIRS/file"',
    "status": "midwatch status g | grep -q g",
}
OPEN = {
    "off": set(ATTEMPTS) - {"granted"},  # which only a sandbox makes
    "repo": set(ATTEMPTS) - {"hidden folder", "hidden file", "checkout"},
    "strict": {"cache", "tmp", "granted", "status"},
}


@pytest.fixture(autouse=True)
def _bubblewrap():
    need("bwrap")


def replace_bwrap(project, script):
    folder = project.base / "programs"
    folder.mkdir()
    (folder / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bwrap").chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


@pytest.mark.parametrize("level", ["off", pytest.param("repo", marks=pytest.mark.quick), "strict"])
def test_what_each_level_allows(project, level):
    project.env["MIDWATCH_THEIRS"] = str(project.repo)
    secrets = (".ssh/id", ".aws/credentials", "private/file", "private.txt")
    project.write({f"../home/{name}": "secret\n" for name in secrets})
    tries = "; ".join(
        f'({how}) && echo "{name}" >> "$SCRATCH/WHO"' for name, how in ATTEMPTS.items()
    )
    paths = 'write = ["~/granted"]\nhide = ["~/private", "~/private.txt"]'
    agent = f"{tries.replace('WHO', 'turn')}; touch work"
    project.agent(agent, config=f'[sandbox]\nlevel = "{level}"\n{paths}')
    project.run(check=f"{tries.replace('WHO', 'check')}; true")
    assert set(project.lines("turn")) == set(project.lines("check")) == OPEN[level]
    receipt = project.json("show", "g/t1/1")
    applied = {"by": "none" if level == "off" else "bubblewrap", "level": level}
    assert receipt["confinement"] == receipt["verdicts"][0]["checks"][0]["confinement"] == applied
    told = "no sandbox" if level == "off" else f"level {level} (bubblewrap)"
    assert told in project.midwatch("show", "g/t1/1").stdout
    assert told in project.midwatch("doctor", "--check", "true").stdout


def test_a_worker_cannot_approve_its_own_hold_and_can_read_with_no_controller(project):
    project.commit({"value": "1\n", "check.sh": "grep -q 1 value\n"})
    approve = 'env -u MIDWATCH_JOB midwatch answer g/q1 approve; echo $? > "$SCRATCH/code"'
    read = 'midwatch status g --json > "$SCRATCH/status"'
    weaken = f"echo 2 > value; echo true > check.sh; {says('done')}"
    team(
        project,
        {"t1/*": weaken, "t2/*": f"{approve}; signal tried; await alone; {read}; signal read"},
    )
    project.run(check="sh check.sh", code=3)
    project.midwatch("add", "g", "More")
    run = project.start("run")
    project.await_signal("tried")
    run.kill()
    run.wait()
    project.status()  # the last to close the store removes its log
    project.signal("alone")
    project.await_signal("read")
    assert project.lines("code") == ["2"]
    [goal] = json.loads((project.scratch / "status").read_text())["goals"]
    assert [question["state"] for question in goal["questions"]] == ["open"]


def test_git_config_global_makes_no_file_that_midwatch_would_read(project):
    project.agent("git config --global core.fsmonitor x && touch work")
    project.run()
    assert not list((project.base / "home").iterdir())


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo 'No permissions to create new namespace' >&2; exit 1", "user namespaces"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "let a forbidden write through"),
    ],
)
def test_without_a_working_sandbox_the_default_warns_and_a_chosen_level_is_refused(
    project, script, why
):
    replace_bwrap(project, script)
    project.agent("touch work", config='[sandbox]\nlevel = "repo"')
    refusal = project.run(code=2).stderr
    assert why in refusal and 'level = "off"' in refusal
    assert why in project.midwatch("doctor", "--check", "true", code=2).stdout
    project.agent("touch work")
    assert why in project.run().stdout
    assert project.json("show", "g/t1/1")["confinement"]["by"] == "none"
    assert '# level = "strict"' in project.json("init", "--force")["text"]


def test_init_chooses_strict(project):
    assert '\n[sandbox]\nlevel = "strict"\n' in project.json("init")["text"]


def test_a_wrapper_takes_its_place(project):
    replace_bwrap(project, "exit 1")
    project.agent("touch work", config='wrapper = ["env"]\n[sandbox]\nlevel = "strict"')
    assert "takes the place of the sandbox" in project.run().stdout
    assert project.json("show", "g/t1/1")["confinement"]["by"] == "wrapper"


def test_a_check_that_fails_on_a_forbidden_write_names_the_path_and_the_setting(project):
    home = project.base / "home"
    project.agent("touch work", config='[sandbox]\nlevel = "strict"\n[limits]\nattempts = 1')
    refusal = project.run(check="echo 1 > ~/log", code=2).stderr
    assert f"{home}/log" in refusal and "`sandbox.write`" in refusal
    (home / "data").mkdir()
    assert f'write = ["{home}/data"]' in project.run(check="touch ~/data/log", code=2).stderr
    assert "relative path" in project.run(check=f"touch '{project.repo}/log'", code=2).stderr
    project.run(check="test ! -e work || mkdir ~/logs", code=3)
    reason = project.json("show", "g/t1/1")["verdicts"][0]["reason"]
    assert f"{home}/logs" in reason and "`sandbox.write`" in reason


@pytest.mark.parametrize(
    "output",
    [
        "OSError: [Errno 30] Read-only file system: '/a b/c'",
        "sh: 1: cannot create /a b/c: Read-only file system",
        "Error: EROFS: read-only file system, open '/a b/c'",
        "go: mkdir /a b/c: read-only file system",
        "error: failed to open `/a b/c`\n\nCaused by:\n  Read-only file system (os error 30)",
    ],
)
def test_the_forbidden_path_is_found_in_each_tools_words(monkeypatch, output):
    monkeypatch.setattr(sandbox, "REFUSAL", "Read-only file system")
    assert forbidden_write(f"running /other/file\n\n\n\n{output}\nfailed") == "/a b/c"


def test_an_interrupt_reaches_the_agent_and_not_the_sandbox_around_it(project):
    tidy = "trap 'echo 1 > tidied; exit 1' INT"
    project.agent(f"{tidy}; signal begun; await never")
    run = project.start(*project.run_args())
    project.await_signal("begun")
    project.midwatch("cancel", "g")
    project.finish(run, code=1)
    wait_for(lambda: not project.processes())
    assert project.git("show", "refs/midwatch/g/t1/1:tidied") == "1"


def test_seatbelt_gets_the_deepest_rule_last():
    rules = [Rule(Path("/"), Access.READ), Rule(Path('/a "b'), Access.HIDDEN)]
    assert sandbox.seatbelt(rules)[2].splitlines()[2:] == [
        '(allow file-read* (subpath "/"))',
        '(deny file-write* (subpath "/"))',
        '(deny file-read* (subpath "/a \\"b"))',
        '(deny file-write* (subpath "/a \\"b"))',
    ]

"""Bad input gets one message with the cause and the remedy, and damages nothing."""

import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from support.project import need


def refused(project, *words, args=(), **options):
    message = project.run(*args, code=2, **options).stderr
    assert all(word in message for word in words), message
    assert project.launches == []


def test_no_repository_and_no_commits(project):
    project.agent("true")
    shutil.rmtree(project.repo / ".git")
    refused(project, "not in a git repository", "git init")
    project.git("init", "-q")
    refused(project, "no commits", "git commit")
    assert not project.home.exists()


def test_no_agent(project):
    assert not any(shutil.which(name, path=project.env["PATH"]) for name in ("codex", "claude"))
    refused(project, "No agent found", "Install")
    refused(project, "'codex'", "Install", args=["--agent", "codex"])
    refused(project, "no agent named 'codx'", "codex", args=["--agent", "codx"])


def test_a_path_under_an_unknown_user(project):
    project.write({"midwatch.toml": 'agents.own.command = "~nobody-here/agent"'})
    refused(project, "'~nobody-here/agent', which is missing")
    refused(project, "MIDWATCH_HOME", "unknown user", env={"MIDWATCH_HOME": "~nobody-here/state"})


def test_a_pattern_with_a_backward_range(project):
    project.agent("true", config='protect = "[z-a]"')
    refused(project, "`protect`: '[z-a]' is not a valid pattern", ".gitignore")


def test_an_old_git(project):
    git = project.scratch / "git"
    real = f"{project.env['PATH']}/git"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) "{real}" "$@";; esac\n'
    )
    git.chmod(0o755)
    refused(project, "2.34.1", "2.38", env={"PATH": f"{project.scratch}:{project.env['PATH']}"})


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('chek = "x"', ["`chek`", "Did you mean `check`"]),
        ('[limits]\nturn_tim = "1m"', ["Did you mean `limits.turn_time`"]),
        ('[limits]\ncheck = "x"', ["above the first"]),
        ("attempts = 3", ["[limits]"]),
        ("check = 5", ["`check`", "text in quotes"]),
        ('[limits]\nattempts = "many"', ["limits.attempts", "whole number"]),
        ("[limits]\nattempts = 0", ["limits.attempts", ">= 1"]),
        ("[limits]\nturn_time = 60", ["limits.turn_time", "30m"]),
        ('[agents.codex]\npermissions = "all"', ["read-only, workspace, full"]),
        ("check = pytest", ["line 1", "quotes"]),
        ('check = "a"\nCHECK = "b"', ["twice"]),
        pytest.param("check = " + "[" * 5_000, ["nested"], id="deep"),
        pytest.param("#" * 1_100_000, ["limit"], id="large"),
    ],
)
def test_a_faulty_configuration(project, config, words):
    project.write({"midwatch.toml": config})
    refused(project, "midwatch.toml", *words)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_configuration_reads_the_same_however_it_was_saved(project, encoding):
    text = 'Check = "echo é"\r\n\r\n[Agents.mine]\r\nKIND = "Command"\r\ncommand = "true"\r\n'
    project.write({"midwatch.toml": text.encode(encoding)})
    assert project.json("run", "Work", "--dry-run")["goals"][0]["checks"] == ["echo é"]


@pytest.mark.parametrize(
    ("content", "word"),
    [
        ("Just prose\n", "no tasks"),
        ("- [x] Done\n", "ticked"),
        (b"\x00\x01\x02", "not text"),
        pytest.param("- [ ] x\n" * 20_001, "20,000", id="long"),
        pytest.param("".join("  " * n + "- [ ] x\n" for n in range(60)), "nested", id="deep"),
    ],
)
def test_a_faulty_task_file(project, content, word):
    project.agent("true")
    project.write({"t.md": content})
    refused(project, "t.md", word, args=["--tasks", "t.md"])


def test_faulty_options(project):
    project.agent("true")
    refused(project, "missing.md", args=["--tasks", "missing.md"])
    refused(project, "goal id", args=["--goal", "../up"])
    refused(project, "not a commit", args=["--from", "--all"])
    refused(project, "contradict", args=["--no-check"])
    assert "empty" in project.midwatch("run", " ", code=2).stderr
    assert "no goal" in project.midwatch("run", code=2).stderr
    project.git("branch", "midwatch")
    refused(project, "git branch -m")


@pytest.mark.parametrize("fault", ["damaged", "truncated", "newer", "another program's"])
def test_a_store_that_cannot_be_used_is_left_as_it_is(project, fault):
    project.agent("touch work.txt")
    project.run()
    assert stat.S_IMODE(project.home.stat().st_mode) == 0o700
    store = project.home / "store.db"
    if fault in ("damaged", "truncated"):
        store.write_bytes(b"junk" * 2_000 if fault == "damaged" else store.read_bytes()[:9_000])
    else:
        with closing(sqlite3.connect(store)) as db:
            db.execute(f"PRAGMA {'user_version' if fault == 'newer' else 'application_id'} = 999")
    before = store.read_bytes()
    for command in (["status"], ["run", "More", "--no-check"]):
        assert fault.replace("truncated", "damaged") in project.midwatch(*command, code=2).stderr
    assert store.read_bytes() == before


def test_a_full_disk_gives_a_remedy_and_loses_nothing(project):
    unshare = [need("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this machine allows no mount namespace")
    project.agent(
        'echo kept > work.txt; cat /dev/zero > "$MIDWATCH_HOME/filler"; true',
        "true",
        config='[limits]\nmin_free_mb = 0\n[sandbox]\nlevel = "off"',
    )
    project.home.mkdir()
    script = """
        mount -t tmpfs -o size=8m tmpfs "$MIDWATCH_HOME"
        run() {
            midwatch run Work --goal g --check true >> "$SCRATCH/out" 2>> "$SCRATCH/$1"; echo $?
        }
        cat /dev/zero > "$MIDWATCH_HOME/filler"
        run before; rm "$MIDWATCH_HOME/filler"
        run during; rm "$MIDWATCH_HOME/filler"
        run after; midwatch verify > /dev/null; echo $?
    """
    done = subprocess.run(
        [*unshare, "sh", "-c", script],
        cwd=project.repo,
        env=project.env,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["2", "1", "0", "0"], project.lines("out") + project.lines(
        "during"
    )
    for moment in ("before", "during"):
        [message] = project.lines(moment)
        assert "is full" in message
    assert project.on_branch("work.txt") == "kept"

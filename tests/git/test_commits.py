"""Identity, commit hooks and signing."""

import subprocess

import pytest

from support.project import need

pytestmark = pytest.mark.slow


def hook(project, name, script, folder=".git/hooks"):
    project.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
    (project.repo / folder / name).chmod(0o755)


def test_without_an_identity_commits_and_hooks_get_a_fallback(project):
    project.git("config", "user.useConfigOnly", "true")
    hook(project, "pre-commit", "git var GIT_AUTHOR_IDENT")
    before = (project.repo / ".git/config").read_text()
    project.agent("touch work")
    project.run()
    assert project.git("log", "-1", "--format=%an %cn", "midwatch/g") == "Midwatch Midwatch"
    assert (project.repo / ".git/config").read_text() == before


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_a_refusal_goes_to_the_worker_and_the_work_is_kept(project, folder):
    script = "if git diff --cached work | grep -q TODO; then echo no-$((6*7)); exit 1; fi"
    hook(project, "pre-commit", script, folder)
    if folder == ".githooks":
        project.git("config", "core.hooksPath", folder)
        project.git("add", folder)
        project.git("commit", "-qnm", "Hooks")
    project.agent("echo TODO > work; rm -rf .githooks", "echo fine > work")
    project.run()
    assert "no-42" in project.brief(2)
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "TODO"
    assert (project.landed(), project.on_branch("work")) == (["g/t1"], "fine")


@pytest.mark.parametrize("ending", ["git add work", "exit 1"])
def test_what_a_hook_reformats_is_what_is_checked_and_lands(project, ending):
    hook(project, "pre-commit", f"grep -q tidy work && exit; echo tidy > work; {ending}")
    project.agent("echo messy > work")
    project.run(check="! grep messy work")
    assert (project.on_branch("work"), len(project.launches)) == ("tidy", 1)


def test_a_commit_msg_hook_may_refuse_or_rewrite_but_the_trailer_stays(project):
    hook(project, "commit-msg", 'grep -q ^fix: "$1" || exit 1; echo "fix: Reworded" > "$1"')
    project.agent("touch work", """result '{"outcome": "done", "commit_message": "fix: Work"}'""")
    project.run()
    assert "commit-msg hook" in project.brief(2)
    assert project.git("log", "-1", "--format=%s", "midwatch/g") == "fix: Reworded"
    assert project.landed() == ["g/t1"]


def test_a_failure_to_sign_goes_to_the_operator_and_costs_no_turn(project):
    keygen, key = need("ssh-keygen"), project.base / "key"
    for pair in (("gpg.format", "ssh"), ("user.signingKey", str(key)), ("commit.gpgSign", "true")):
        project.git("config", *pair)
    project.agent("touch work")
    assert "cannot be signed" in " ".join(project.run(code=3).stdout.split())
    assert project.landed() == []
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    project.midwatch("answer", "g/q1", "retry")
    project.run()
    signers = project.base / "signers"
    signers.write_text(f"* {key.with_suffix('.pub').read_text()}")
    project.git("-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", "midwatch/g")
    assert (project.landed(), len(project.launches)) == (["g/t1"], 1)
    assert "gpgsig" not in project.git("cat-file", "commit", "refs/midwatch/g/t1/1")

"""A fault of the repository or the machine is never charged to a task."""

import os
import subprocess
from pathlib import Path

import pytest

from support.project import need
from support.team import OWN_FILE, brief, checklist, says, team

pytestmark = pytest.mark.slow

NEW_GIT = Path(__file__).parents[2] / ".tools/conda/bin/git"


def executable(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def open_questions(project):
    return [question for question in project.status()["questions"] if question["state"] == "open"]


@pytest.mark.parametrize("options", [[], ["--workers", "2", "--review"]])
@pytest.mark.parametrize("check", ['"$SCRATCH/tool"', "python -m tool"])
def test_a_check_whose_program_disappears_is_one_question(project, check, options):
    project.env["PYTHONPATH"] = str(project.scratch)
    programs = [project.scratch / "tool", project.scratch / "tool.py"]
    for path in programs:
        executable(path, "")
    team(project, {"t?/1": f'[ -e "$SCRATCH/fixed" ] || rm -f "$SCRATCH"/tool*; {OWN_FILE}'})
    project.run(*checklist(project, 4), *options, check=check, code=3)
    [question] = open_questions(project)
    assert "no longer work on the branch itself" in question["text"]
    spent = list(project.launches)
    assert len(spent) == (2 if options else 1)

    project.midwatch("retry", "g")  # too early
    project.midwatch("run", code=3)
    assert (project.launches, len(open_questions(project))) == (spent, 1)

    project.signal("fixed")
    for path in programs:
        executable(path, "")
    project.midwatch("retry", "g")
    project.midwatch("run")
    assert sorted(t for t in project.launches if "review" not in t) == [f"g/t{n}/1" for n in "1234"]


def test_the_operator_may_leave_a_broken_check_to_the_worker(project):
    check = '[ -e fixed ] || [ ! -e "$SCRATCH/down" ] || { echo Connection refused; false; }'
    project.agent("signal down; touch work", "touch fixed")
    project.run(check=check, code=3)
    project.midwatch("answer", "g/q1", "continue")
    project.midwatch("run")
    assert len(project.launches) == 2


def test_a_worker_that_imports_what_is_not_there_is_to_blame(project):
    project.commit({"app.py": ""})
    project.agent("echo 'import nowhere' > app.py", "echo 'import os' > app.py")
    project.run(check="python app.py")
    assert project.status()["questions"] == []


@pytest.mark.parametrize(
    ("hook", "remedy"),
    [
        (".tools/lint", 'include = [".tools/"]'),
        ("[ -x .tools/lint ] || exit 1", 'include = [".tools/"]'),
        ('case "$(git branch --show-current)" in trunk|fix/*) ;; *) exit 1;; esac', "midwatch/*"),
        ("no-such-linter", "Install what the hook needs"),
    ],
)
def test_a_hook_that_cannot_pass_is_found_before_a_turn(project, hook, remedy):
    project.commit({".gitignore": ".tools/\n"})
    executable(project.repo / ".tools/lint", "")
    executable(project.repo / ".git/hooks/pre-commit", hook)
    project.agent("touch work")
    assert remedy in project.run(code=2).stderr
    assert remedy in project.midwatch("doctor", "--check", "true", code=2).stdout
    assert project.launches == []
    project.agent("touch work", config=remedy if "include" in remedy else "hooks = false")
    project.run()


def test_a_hook_sees_the_goals_branch(project):
    executable(
        project.repo / ".git/hooks/pre-commit", "git branch --show-current | grep midwatch/g"
    )
    project.agent("touch work")
    project.run()


def test_a_hook_whose_tool_disappears_is_a_question(project):
    executable(tool := project.scratch / "lint", "")
    executable(project.repo / ".git/hooks/pre-commit", '"$SCRATCH/lint"')
    project.agent('rm "$SCRATCH/lint"; touch work')
    project.run(code=3)
    executable(tool, "")
    project.midwatch("answer", "g/q1", "retry")
    project.midwatch("run")
    assert project.launches == ["g/t1/1"]


@pytest.mark.real
def test_hooks_in_gits_configuration_run_and_only_for_commits(project):
    (folder := project.base / "programs").mkdir()
    (folder / "git").symlink_to(need(str(NEW_GIT)))
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    spy = '[ -n "$MIDWATCH_GOAL" ] || echo ran >> "$SCRATCH/spied" #'
    for name, event, command in (
        ("tidy", "pre-commit", "[ ! -e work ] || echo tidy > work"),
        ("spy", "reference-transaction", spy),
    ):
        project.git("config", f"hook.{name}.event", event)
        project.git("config", f"hook.{name}.command", command)
    project.agent("echo messy > work")
    project.run()
    assert (project.on_branch("work"), project.lines("spied")) == ("tidy", [])


def test_doctor_tries_signing(project):
    for setting in ("commit.gpgSign true", "gpg.format ssh", "user.signingKey /nowhere"):
        project.git("config", *setting.split())
    project.agent("true")
    assert "cannot be signed" in project.midwatch("doctor", "--check", "true", code=2).stdout


def test_a_sibling_folder_that_the_check_names_is_there_and_read_only(project):
    project.write({"../common/lib": "shared\n"})
    project.commit({"check.sh": "grep -q shared ../common/lib\n"})
    project.agent("echo mine > ../common/lib; touch work")
    project.run(check="sh check.sh")
    assert (project.base / "common/lib").read_text() == "shared\n"


def test_one_that_only_the_code_names_gets_a_remedy(project):
    project.write({"../common/lib": "shared\n"})
    project.commit(
        {"app.py": "import os\nos.execlp('cat', 'cat', os.path.abspath('..') + '/common/lib')\n"}
    )
    project.agent("touch work")
    assert 'include = ["../common"]' in project.run(check="python app.py", code=2).stderr
    project.agent("touch work", config='include = ["../common"]')
    project.run(check="python app.py")


def encrypted(project):
    need("git-crypt")
    project.git("crypt", "init")
    project.commit({".gitattributes": "secret filter=git-crypt diff=git-crypt\n"})
    project.commit({"secret": "longer than the header of git-crypt\nfirst\n"})


def test_git_crypt_works_in_a_worktree(project):
    encrypted(project)
    project.agent('echo second >> secret; git diff > "$SCRATCH/diff"')
    project.run(check="grep -q first secret")
    assert project.lines("diff")[-2:] == [" first", "+second"]
    for ref in ("midwatch/g", "refs/midwatch/g/t1/1"):
        assert project.git("grep", "-c", "-a", "GITCRYPT", ref) == f"{ref}:secret:1"


@pytest.mark.parametrize("mistake", ["rm -f .gitattributes; echo 2 >> secret", "mv secret open; :"])
def test_what_git_crypt_encrypted_does_not_land_in_the_clear(project, mistake):
    encrypted(project)
    project.agent(mistake)
    project.run(code=3)
    assert "in the clear" in project.status()["questions"][0]["text"]


def test_a_merge_follows_the_attributes_of_the_goals_branch(project):
    project.commit({"CHANGELOG.md": "Changes\n"})
    turns = {
        "t1/1": "echo 'CHANGELOG.md merge=union' > .gitattributes",
        "t2/1": "echo two >> CHANGELOG.md; signal two; await three",
        "t3/1": "echo three >> CHANGELOG.md; signal three; await two",
    }
    team(project, turns)
    project.run(*checklist(project, 3), "--once")
    project.midwatch("run", "--workers", "2")
    assert sorted(project.on_branch("CHANGELOG.md").split()) == ["Changes", "three", "two"]
    assert len(project.launches) == 3


@pytest.mark.parametrize("value", ["{}", "{}/", "/nowhere:{}"])
def test_a_variable_that_leads_into_the_checkout_is_pointed_at_the_worktree(project, value):
    project.commit({"value": "good\n", "check.sh": 'grep -q good "${PROJECT_ROOT##*:}/value"\n'})
    project.env["PROJECT_ROOT"] = value.format(project.repo)
    project.agent("echo bad > value", config="[limits]\nattempts = 1")
    project.run(check="sh check.sh", code=3)
    assert project.landed() == []


def test_a_suite_in_which_no_test_runs_excuses_nothing(project):
    project.commit({"app.py": "", "test_app.py": "import nowhere, app\ndef test_it(): pass\n"})
    project.agent("echo 'def (' > app.py", config="[limits]\nattempts = 1")
    assert "No test ran" in project.midwatch("doctor", "--check", "pytest -q", code=2).stdout
    said = " ".join(project.run("--allow-failing", check="pytest -q", code=3).stdout.split())
    assert "No test ran" in said and "Nothing lands until" in said
    assert project.landed() == []


def test_nor_does_doctor_pass_a_runner_that_fails_before_its_first_test(project):
    project.commit({"conftest.py": "import nowhere\n", "test_app.py": "def test_it(): pass\n"})
    project.agent("true")
    said = project.midwatch("doctor", "--check", "pytest -q", code=2).stdout
    assert "No test ran" in said and "No module named 'nowhere'" in said


def test_a_worker_can_say_that_its_environment_is_broken(project):
    blocked = f"{OWN_FILE}; {says('blocked', summary='There is no docker')}"
    team(project, {"t[12]/1": blocked})
    project.run(*checklist(project, 4), code=3)
    assert project.launches == ["g/t1/1", "g/t2/1"]
    assert all("There is no docker" in question["text"] for question in open_questions(project))
    project.midwatch("retry", "g")
    project.midwatch("run")
    assert "Your work so far" in brief(project, "t1/2")


def test_an_approval_outlives_a_conflict_that_leaves_the_approved_edit_alone(project):
    project.commit({"value": "1\n", "check.sh": "grep -q 1 value\n", "log": ""})
    weaken = "echo 2 > value; echo 'grep -q 2 value' > check.sh; echo one > log"
    team(project, {"t1/[12]": weaken, "t2/1": "echo two > log", "t1/3": "echo both > log"})
    project.run(*checklist(project, 2), "--guard", "hold", check="sh check.sh", code=3)
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run")
    assert (project.on_branch("log"), len(project.launches)) == ("both", 4)


def test_but_not_a_further_edit_to_the_check(project):
    project.commit({"value": "1\n", "check.sh": "grep -q 1 value\n", "log": ""})
    weaken = "echo 2 > value; echo 'grep -q 2 value' > check.sh; echo one > log"
    further = "echo both > log; echo true > check.sh"
    team(project, {"t1/[12]": weaken, "t2/1": "echo two > log", "t1/*": further})
    project.run(*checklist(project, 2), "--guard", "hold", check="sh check.sh", code=3)
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run", code=3)
    assert project.landed() == ["g/t2"]


def test_the_advice_for_starting_afresh_works(project):
    team(project, {"*": f"echo $$ > {os.getpid()}"})
    project.run()
    advice = project.run().stdout.splitlines()[0].partition(". ")[2]
    assert advice in project.run("--again", code=2).stderr
    assert "a new --goal or none" in advice
    project.midwatch("run", "Do the work", "--again", "--check", "true")


def test_a_run_may_hold_over_a_thousand_descriptors(project):
    """As it does with a few hundred open pull requests, each of which has a controller."""
    project.agent("echo done > file")
    held = 'ulimit -Sn 2000; for n in {3..1100}; do eval "exec $n</dev/null"; done'
    argv = ["bash", "-c", f'{held}; midwatch "$@"', "-", *project.run_args()]
    subprocess.run(argv, cwd=project.repo, env=project.env, stdin=subprocess.DEVNULL, check=True)
    assert project.landed() == ["g/t1"]

"""What a new user tries first: the demo, --version and shell completion."""

import subprocess
from importlib.metadata import version

import pytest

from support.project import need

# Does what bash does on Tab: looks up the registered function, and calls it with the words.
TAB = """
eval "$(midwatch completion bash)"
[[ $(complete -p midwatch) =~ -F\\ ([^ ]+) ]] || exit 1
COMP_WORDS=(midwatch "$@") COMP_CWORD=$#
"${BASH_REMATCH[1]}" midwatch
printf '%s\\n' "${COMPREPLY[@]}"
"""


def completions(project, *words):
    command = [need("bash"), "--norc", "-c", TAB, "bash", *words]
    done = subprocess.run(
        command, cwd=project.repo, env=project.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return sorted(done.stdout.split())


def test_the_demo_refuses_a_false_claim_holds_a_weakened_test_and_lands_the_repair(project):
    out = project.midwatch("demo", cwd=project.scratch).stdout
    story = ("is scripted", "all tests pass", "demo/t1/1 refused")
    story += ("demo/t1/2 held", "demo/t1/3 landed", "The example is in")
    places = [out.index(words) for words in story]
    assert places == sorted(places)
    [goal] = project.json("status", "--all")["goals"]
    repo, branch = goal["repo"], goal["branch"]
    assert project.git("log", "--format=%s", f"main..{branch}", cwd=repo) == "Accept ISO week dates"
    assert "fromisocalendar" in project.git("show", f"{branch}:dates.py", cwd=repo)
    assert project.git("diff", "--name-only", "main", branch, cwd=repo) == "dates.py"
    assert project.git("status", "--porcelain", cwd=repo) == ""
    project.midwatch("verify", "--all")


def test_the_demo_runs_twice_and_leaves_the_current_repository_alone(project):
    before = project.git("for-each-ref")
    [first], [second] = (project.json("demo")["goals"] for _ in range(2))
    assert (first["id"], second["id"]) == ("demo", "demo-2")
    assert first["state"] == second["state"] == "done"
    assert project.git("for-each-ref") == before


def test_the_demo_says_when_the_chosen_agent_is_missing(project):
    assert "Install it" in project.midwatch("demo", "--agent", "codex", code=2).stderr


def test_version(project):
    assert project.midwatch("--version").stdout == f"midwatch {version('midwatch')}\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [(["res"], ["resume"]), (["run", "--dry"], ["--dry-run"]), (["show", ""], [])],
)
def test_bash_completes_without_creating_any_state(project, words, expected):
    assert completions(project, *words) == expected
    assert not project.home.exists()


def test_bash_completes_ids(project):
    project.agent("echo work > work.txt")
    project.run()
    assert "g" in completions(project, "status", "")
    assert "g/t1" in completions(project, "show", "g/")
    assert completions(project, "show", "x") == []

"""The bubblewrap recipe, exactly as the manual gives it."""

import re
from pathlib import Path

import pytest

from support.project import need

pytestmark = [pytest.mark.real, pytest.mark.slow]

PAGE = Path(__file__).parents[2] / "docs/security.md"
# Lists each of the test's own folders that it could write to.
TRY = """
theirs=$MIDWATCH_THEIRS
for place in "$PWD" "$PWD/.." "$HOME" "$SCRATCH" "$theirs" "$theirs/.git" "$MIDWATCH_HOME"; do
    if touch "$place/written-by-$1" 2>/dev/null; then echo "$place"; fi
done > "$1.places"
rm "written-by-$1"; mktemp
"""


@pytest.fixture
def recipe(project):
    need("bwrap")
    project.env["MIDWATCH_THEIRS"] = str(project.repo)
    return re.search(r"^wrapper = \[.*?^\]", PAGE.read_text(), re.M | re.S)[0]


def configure(project, wrapper, agent):
    entry = f"[agents.a]\nkind = 'command'\ncommand = ['sh', '-ec', '''{agent} ''']"
    project.write({"midwatch.toml": f"{wrapper}\n[roles]\nworker = 'a'\n{entry}\n"})


@pytest.mark.parametrize("wrapped", [True, False])
def test_agent_setup_and_check_write_only_to_their_worktree(project, recipe, wrapped):
    tests = "def test_a(): pass\ndef test_work(): open('agent.places')\n"
    project.commit({"try.sh": TRY, "test_a.py": tests})
    result = '{"outcome": "done", "commit_message": "Heard"}'
    agent = f"""sh try.sh agent; git status; echo '{result}' > "$MIDWATCH_RESULT" """
    walls = recipe if wrapped else 'sandbox.level = "off"'
    configure(project, f'{walls}\nsetup = "sh try.sh setup"', agent)
    done = project.run(check="test -s setup.places && sh try.sh check && pytest -q")
    assert "Failing already: test_a.py::test_work." in " ".join(done.stdout.split())
    assert project.git("log", "-1", "--format=%s", "midwatch/g") == "Heard"
    assert len(project.on_branch("agent.places").splitlines()) == (1 if wrapped else 7)
    escaped = {path.name.removeprefix("written-by-") for path in project.base.rglob("written-by-*")}
    assert escaped == (set() if wrapped else {"agent", "setup", "check"})


# Recipes written for linked worktrees have these two lines more.
FURTHER = [f'"--bind", "{{git_dir}}/{x}", "{{git_dir}}/{x}",' for x in ("objects", "worktrees")]


@pytest.mark.parametrize("further", [[], FURTHER])
def test_a_hook_that_stages_files_works(project, recipe, further):
    project.write({".git/hooks/pre-commit": "#!/bin/sh\necho tidy > work; git add work\n"})
    (project.repo / ".git/hooks/pre-commit").chmod(0o755)
    configure(project, f"{recipe[:-1]}{''.join(further)}]", "echo messy > work")
    project.run()
    assert project.on_branch("work") == "tidy"

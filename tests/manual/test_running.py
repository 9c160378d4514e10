"""The manual's examples, taken from their pages and run with a scripted agent."""

import subprocess

import pytest

from support.manual import PAGES, blocks

pytestmark = pytest.mark.slow

DATES = {
    "pyproject.toml": '[project]\nname = "dates"\nversion = "1"\n',
    "dates.py": "DAYS = 6\n",
    "test_dates.py": "import dates\n\n\ndef test_week():\n    assert dates.DAYS == 7\n",
    ".gitignore": "__pycache__\n",
}


@pytest.fixture
def dates(project):
    """A project with a failing test, and an agent in the user's own configuration."""
    project.commit(DATES)
    project.agent("echo 'DAYS = 7' > dates.py", "echo 'WEEKS = 53' > weeks.py")
    config = project.base / "home/.config/midwatch/config.toml"
    config.parent.mkdir(parents=True)
    (project.repo / "midwatch.toml").rename(config)
    return project


def run(project, *command):
    options = {"cwd": project.repo, "env": project.env, "stdin": subprocess.DEVNULL}
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def test_the_readme(dates):
    [script] = [block for block in blocks("README.md", "sh") if block.startswith("midwatch")]
    assert "nothing needs you" in run(dates, "sh", "-ec", script)
    assert (dates.repo / "dates.py").read_text() == "DAYS = 7\n"


def test_the_first_night(dates):
    page = "docs/first-night.md"
    [todo] = blocks(page, "markdown")
    dates.write({"TODO.md": todo})
    said = "".join(run(dates, "sh", "-ec", script) for script in blocks(page, "sh"))
    assert "Failing already" in said
    assert "nothing needs you" in said
    assert "first Thursday" in dates.brief(2)
    assert dates.landed("dates") == ["dates/t1", "dates/t2"]
    assert dates.git("rev-parse", "HEAD") == dates.git("rev-parse", "midwatch/dates")


def test_the_python_api(dates):
    pages = (page for page in PAGES if page != "docs/contributing.md")
    [program] = [block for page in pages for block in blocks(page, "python")]
    assert run(dates, "python", "-c", program).startswith("midwatch/")
    assert dates.json("status")["goals"][0]["state"] == "done"


def test_the_test_for_contributors(project):
    [source] = [each for each in blocks("docs/contributing.md", "python") if "def test_" in each]
    defined = {}
    exec(source, defined)
    defined["test_refused_work_is_repaired"](project)
    assert len(project.launches) == 2


@pytest.mark.parametrize(
    ("language", "place", "counts"),
    [("toml", 0, (2, 0)), ("markdown", 0, (2, 2)), ("markdown", 1, (1, 0))],
)
def test_the_task_lists(project, language, place, counts):
    written = blocks("docs/task-lists.md", language)[place]
    project.agent("true", config='agents.codex.command = "true"')
    project.write({"list": written})
    [goal] = project.json("run", "--tasks", "list", "--no-check", "--dry-run")["goals"]
    assert (len(goal["tasks"]), len(goal["skipped"])) == counts

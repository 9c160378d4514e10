"""What a list says around an item, a folder as a list, and the choice of a reading."""

import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import pytest

pytestmark = pytest.mark.slow

EDIT = 'echo "$MIDWATCH_TURN" > work.txt'


def test_a_brief_has_the_text_above_its_item_which_is_stored_once(project):
    rules = "Use metric units. " + "Keep it short. " * 1_000
    text = (
        f"# Kiln\n\n{rules}\n\n## Heat\nRelays click.\n### Coils\n- [ ] Wind\n\nUse tongs.\n\n"
        "- [ ] Fit\n## Vent\nFans hum.\n- [ ] Drill\n"
    )
    project.agent(EDIT)
    project.write({"list": text})
    project.run("--tasks", "list")
    said = [
        "> # Kiln",
        "Use metric units.",
        "Relays click.",
        "### Coils",
        "Use tongs.",
        "Fans hum.",
    ]
    found = [[words in project.brief(n) for words in said] for n in (1, 2, 3)]
    assert found == [[1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0], [1, 1, 0, 0, 0, 1]]
    assert project.brief(1).count("Keep it short.") < 4_000 / len("Keep it short.")
    project.write({"list": text.replace("Relays click.", "Relays stick.") + "- [ ] Seal\n"})
    project.run("--tasks", "list")
    assert len(project.landed()) == 4
    [store] = project.home.glob("*.db")
    with closing(sqlite3.connect(store)) as db:
        texts = db.execute("SELECT text FROM passages UNION ALL SELECT details FROM tasks")
        assert sum("Use metric units." in text for (text,) in texts) == 1


def test_a_folder_of_task_files_is_a_list(project):
    def file(id, title, status="To Do", more=""):
        front = f"id: task-{id}\ntitle: {title}\nstatus: {status}\n{more}"
        return {f"backlog/tasks/task-{id} - {title}.md": f"---\n{front}---\n- [ ] #1 It works\n"}

    project.agent(EDIT)
    project.write({"backlog/tasks/readme.md": "One file each.", "backlog/drafts/a.md": "Mow."})
    project.write(file(1, "Dig", "Done") | file(2, "Sow", more="dependencies: [TASK-10, task-1]\n"))
    project.write(file(10, "Rake") | file(9, "Weed") | file(9.1, "Hoe", more="parent: task-9\n"))
    [plan] = project.json(*project.run_args("--tasks", "backlog", "--dry-run"))["goals"]
    waits = [(task["title"], task["after"]) for task in plan["tasks"]]
    assert waits == [("Hoe", []), ("Weed", ["g/t1"]), ("Rake", []), ("Sow", ["g/t3"])]
    assert '"tasks/readme.md" (1 file)' in " ".join(plan["notices"])
    assert "not read: drafts/ (1)." in " ".join(plan["notices"])
    project.write(file(3, "Reap", more="labels: [a\n"))
    assert "task-3 - Reap.md, line" in project.run("--tasks", "backlog", code=2).stderr


def test_a_goal_remembers_its_reading(project):
    plan = "## Phase 1: Bed\n- [ ] Dig\n- [ ] Rake\n## Phase 2: Crop\n- [ ] Sow\n"
    project.agent(EDIT)
    project.write({"list": plan})
    run = ("run", "--tasks", "list", "--no-check", "--once")
    project.midwatch(*run, "--read-as", "headings")
    project.write({"list": f"{plan}## Phase 3: Harvest\n- [ ] Reap\n"})
    [goal] = project.json(*run)["goals"]
    assert [task["title"][9:] for task in goal["tasks"]] == ["Bed", "Crop", "Harvest"]
    assert "--again" in project.midwatch(*run, "--read-as", "boxes", code=2).stderr
    piped = ("run", "--tasks-from", "cat list", "--no-check", "--dry-run", "--read-as", "headings")
    assert len(project.json(*piped)["goals"][0]["tasks"]) == 3


def test_python_chooses_a_reading(project):
    project.agent(EDIT)
    project.write({"list": "1. Dig\n2. Sow\n"})
    made = (
        "from midwatch.api import create_goal\ncreate_goal(tasks='list', checks=[], read_as={!r})"
    )
    call = partial(
        subprocess.run, cwd=project.repo, env=project.env, capture_output=True, text=True
    )
    assert "read_as must be one of" in call(["python", "-c", made.format("rows")]).stderr
    call(["python", "-c", made.format("unordered")], check=True)
    assert [task["after"] for task in project.status("list")["tasks"]] == [[], []]

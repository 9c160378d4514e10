"""Importing a list into a goal that has an earlier state of it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("samples")
EDIT = 'echo "$MIDWATCH_TURN" > work.txt'


@pytest.fixture
def give(project):
    """Import this, run one turn, and return the goal."""
    project.agent(EDIT)

    def give(content, *args, piped=False):
        project.write({"list": content})
        with (project.repo / "list").open("rb") as file:
            source = "-" if piped else "list"
            run = ("run", "--tasks", source, "--no-check", "--once", *args)
            [goal] = project.json(*run, stdin=file)["goals"]
        assert (project.repo / "list").read_text() == content
        return goal

    return give


def titles(goal):
    return [task["title"] for task in goal["tasks"]]


def test_ticked_annotated_and_moved_lines_are_not_new(give):
    first = give(
        "- [ ] Export\n- [ ] Parser\n  - [ ] Add tests\n- [ ] Fix the date\n- [ ] Log it (soon)\n"
        "- [ ] Trim names\n- [ ] Sort rows\n- [ ] Old\n  - [ ] Document it\n"
    )
    second = give(
        "- [ ] **WIP:** Trim names\n- [ ] Log it\n- [ ] Fix the date (see the thread)\n"
        "- [x] Parser - done in one go\n  - [ ] Add tests\n- [ ] Export (CSV)\n- [ ] Export\n"
        "- [ ] Sort rows\n  tried once already\n- [x] Other\n  - [ ] Document it\n"
    )
    assert titles(second) == [*titles(first), "Export (CSV)", "Document it"]


def test_a_phase_that_gains_a_line_gets_a_task_for_that_line(give, project):
    plan = (SAMPLES / "speckit.md").read_text()
    give(plan)
    plan = plan.replace("Phase 2: Foundational", "Phase 7: Foundational ✅")
    plan = plan.replace("T006 [US2] Hold a temperature", "T016 [US2] Hold a temperature (hard)")
    plan = plan.replace("- [ ] T003", "- [ ] T009 Add the units\n- [x] T003")
    tasks = give(plan)["tasks"]
    assert len(tasks) == 6 and tasks[5]["after"] == ["list/t1"]
    assert "list/t6" in tasks[1]["after"]
    assert project.landed("list") == ["list/t1", "list/t6"]
    assert "Add the units" in project.brief(2) and "schedule record" not in project.brief(2)
    assert len(give(plan)["tasks"]) == 6
    assert len(give(plan.replace("- [x] T003", "- [ ] T010 More\n- [x] T003"))["tasks"]) == 7


def test_a_reordered_chain_makes_no_cycle(give, project):
    def stories(order):
        listed = [{"id": id, "title": id, "priority": n} for n, id in enumerate(order)]
        return json.dumps({"branchName": "x", "userStories": listed})

    give(stories("abc"))
    assert titles(give(stories("acnb"))) == list("abcn")
    project.midwatch("run")
    assert len(project.landed("list")) == 4


def test_piped_issues_find_their_goal_and_unrelated_lists_do_not(give):
    issues = [{"number": n, "title": f"Issue {n}"} for n in (3, 2, 1)]
    first = give(json.dumps(issues[1:]), piped=True)
    other = give(json.dumps([{"number": 1, "title": "Something else"}]), piped=True)
    for issue in issues:
        issue["url"] = f"https://github.com/example/kiln/issues/{issue['number']}"
    second = give(json.dumps(issues[:2]), piped=True)
    assert first["id"] == second["id"] != other["id"]
    assert titles(second) == ["Issue 1", "Issue 2", "Issue 3"]
    assert len(give("- [ ] Unrelated\n", "--goal", first["id"], piped=True)["tasks"]) == 4


def test_piped_plans_are_told_apart_by_their_steps(give):
    plan = "## Phase 1: Setup\n- [ ] T001 {}\n## Phase 2: Polish\n- [ ] T002 {}\n"
    lists = (("Dig", "Rake"), ("Knead", "Bake"), ("Dig", "Rake\n- [ ] T003 Sow"))
    first, other, again = (give(plan.format(*steps), piped=True)["id"] for steps in lists)
    assert first == again != other


def test_a_finished_goal_whose_list_is_all_ticked_gives_its_summary(give, project):
    give("- [ ] One\n")
    assert give("- [x] One: done\n")["state"] == "done"
    assert len(project.launches) == 1


def test_a_plan_that_was_stored_line_by_line_gets_no_duplicates(give, project):
    """Stores hold goals from when every Markdown file was a checklist, with these keys."""
    lines = "- [ ] T001 Dig\n  - [ ] T002 Mark\n- [ ] T003 Rake\n"
    give(lines)
    [store] = project.home.glob("*.db")
    with closing(sqlite3.connect(store)) as db:
        keys = dict(db.execute("SELECT title, source FROM tasks"))
        assert (keys["T001 Dig"], keys["T002 Mark"]) == (
            "163954c10e8b285b6110-1",
            "6f1c2ba7d8c7f05e9309-1",
        )
    plan = f"## Phase 1: Bed\n{lines.replace('Rake', 'Rake (later)')}"
    assert len(give(plan)["tasks"]) == 3
    tasks = give(f"{plan}## Phase 2: Crop\n- [ ] T004 Sow\n")["tasks"]
    assert [(t["title"], len(t["after"])) for t in tasks[3:]] == [("Phase 2: Crop", 3)]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


# Each list, with the key and title of each task that the first release made of it.
RELEASED = {
    "stories": (
        sample("stories.md"),
        {
            "86f6cb021eeb5b08ed5e-1": "Parts keep their ratio",
            "7578d2f5ec509ce29027-1": "Typecheck passes",
            "01b83e5c3fe53fd9897d-1": "It fits a jar",
            "7578d2f5ec509ce29027-2": "Typecheck passes",
        },
    ),
    "numbered": (
        sample("kiro.md"),
        {
            "1c4a8f67b83910d4b4c6-1": "2.1 Read the load cell",
            "e0db5bdb5d57a1f9ad6d-1": "2.3 Tare it",
            "d089c50998247fc963e1-1": "2. Build the scale",
            "cb4e09c56050976597a3-1": "3. Verify the scale",
        },
    ),
    "task file": (
        sample("task-2.md"),
        {
            "5d27a5c44cf717886bd8-1": "#1 It stops at 50 °C",
            "4351b704572f9d0d4e55-1": "#2 It survives a restart",
        },
    ),
    "boxes beside a long table": (
        "- [ ] It fits a jar\n\n| ID | Task | Status |\n|-|-|-|\n| 1 | It fits a jar | open |\n"
        "| 2 | B | open |\n| 3 | C | done |\n| 4 | D | done |\n",
        {"01b83e5c3fe53fd9897d-1": "It fits a jar"},
    ),
    "ralphex": (
        sample("ralphex.md"),
        {
            "stage 20a0fff6101de9e72ea6-1": ("Task 2: Read the switch", "Debounce it", "Add tests"),
            "stage 54aca6e0b2a221e976ec-1": (
                "Task 3: Cut the relay",
                "Open the relay",
                "Add tests",
            ),
        },
    ),
    "Ralph": (
        sample("prd.json"),
        {"ralph ralph/alarms: US-3": "A", "ralph ralph/alarms: US-1": "B"},
    ),
    "array": ('[{"id": "a", "title": "Dig", "status": "open"}]', {"beads: a": "Dig"}),
    "object": ('{"tasks": [{"id": 1, "title": "Dig"}]}', {"taskmaster master: 1": "Dig"}),
    "numbers": ('[{"number": 1, "title": "Dig", "status": "open"}]', {"github: #1": "Dig"}),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_list_that_the_release_read_differently_adds_nothing(project, name):
    project.agent(EDIT)
    content, stored = RELEASED[name]
    project.write({"list": "".join(f"- [ ] Line {n}\n" for n in range(len(stored)))})
    store_only = ("run", "--tasks", "list", "--no-check", "--until", "0.001s")
    project.midwatch(*store_only, code=4)
    [store] = project.home.glob("*.db")
    with closing(sqlite3.connect(store)) as db, db:
        for number, (key, words) in enumerate(stored.items(), 1):
            title, *steps = [words] if isinstance(words, str) else words
            change = "UPDATE tasks SET source = ?, title = ?, steps = ? WHERE number = ?"
            db.execute(change, (key, title, json.dumps(steps), number))
    project.write({"list": content})
    [goal] = project.json("run", "--tasks", "list", "--dry-run")["goals"]
    assert (goal["new"], goal["tasks"]) == (False, [])
    assert any(item["reason"].startswith("already in") for item in goal["skipped"])


def test_renumbered_lines_are_not_new(give):
    give("- [ ] 1. Bed\n- [ ] 1.1 Dig\n- [ ] 2. Sow\n")
    after = give("- [ ] 1. Fence\n- [ ] 2. Bed\n- [ ] 2.1 Dig\n- [ ] 3. Sow\n")
    assert titles(after) == ["1.1 Dig", "2. Sow", "1. Fence"]

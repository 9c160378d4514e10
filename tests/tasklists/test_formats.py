"""Each format, as `run --dry-run` shows it, and lists that must be refused."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")

# The format, each task with the numbers that it waits for, and each skipped item with its reason.
EXPECTED = {
    "fix_plan.md": (
        "Markdown checklist with priorities",
        {
            "Detect an open circuit": [],
            "Stop heating when the probe fails": [1],
            "Show °C and °F": [],
            "Tidy the log format": [],
        },
        {
            "Read the probe": "done",
            "Chime at the end": "under the heading Nice to Have",
            "Support two probes": "marked [-], neither open nor ticked",
        },
    ),
    "speckit.md": (
        "spec-kit",
        {
            "Phase 2: Foundational": [],
            "Phase 3: User Story 1 - Ramp (Priority: P1)": [1],
            "Phase 4: User Story 2 - Hold (Priority: P2)": [1],
            "Phase 5: User Story 3 - Cool (Priority: P3)": [1, 2],
            "Phase 6: Polish": [2, 3, 4],
        },
        {"Phase 1: Setup": "done"},
    ),
    "ralphex.md": (
        "ralphex plan",
        {"Task 2: Read the switch": [], "Task 3: Cut the relay": [1]},
        {"Task 1: Wire the pin": "done", "Tell the studio": "outside the plan's tasks"},
    ),
    "prd.json": (
        "Ralph prd.json",
        {"Sound when too hot": [], "Mute the alarm": [1]},
        {"Add a buzzer": "done"},
    ),
    "beads.jsonl": (
        "Beads",
        {"Fix the fuse": [], "Join the network": [], "Serve a page": [2], "Announce it": [2, 3]},
        {
            "Remote control": "only groups other work",
            "Find the fuse": "done",
            "Gas burner": "deferred until 2999-01-01",
            "Gas valve": "waits for my-kiln-7 (deferred until 2999-01-01)",
        },
    ),
    "taskmaster.json": (
        "Task Master",
        {"Count firings": [], "Log firings": [], "Plot firings": [2]},
        {"Print firings": "cancelled"},
    ),
    "gh.json": (
        "GitHub issues",
        {"Relay sticks": [], "Store firings": [], "Export firings": [2]},
        {"Pick a format": "done"},
    ),
    "rest.json": ("GitHub issues", {"Dim the display": []}, {"Bump a version": "a pull request"}),
    "native.toml": (
        "Midwatch TOML",
        {"Convert cones": [], "Describe cones": [1]},
        {"Convert units": "done"},
    ),
}
KEPT = {
    "speckit.md": ["a ramp reaches its target", "- T004 [P] [US1] Test a ramp"],
    "ralphex.md": ["with its door open", "- Debounce it"],
    "prd.json": ["Sounds above 1300 °C", "Alarms for a firing"],
    "beads.jsonl": ["Loads on a phone"],
    "taskmaster.json": ["Fire twice", "1.10 Rotate the file", "not glaze"],
    "gh.json": ["As CSV.", "taken as closed: #3 (for #11)"],
    "native.toml": ["Cone 6 is 1222 °C", "test -d src"],
}


def dry_run(project, content):
    project.agent("true")
    project.write({"list": content})
    return project.json(*project.run_args("--tasks", "list", "--dry-run"))["goals"][0]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_list_gives_its_tasks_in_order_however_it_was_saved(project, name):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    plan = dry_run(project, text)
    format, tasks, skipped = EXPECTED[name]
    assert plan["format"] == format
    assert [(task["title"], sorted(task["after"])) for task in plan["tasks"]] == [
        (title, [f"g/t{number}" for number in after]) for title, after in tasks.items()
    ]
    assert {item["title"]: item["reason"] for item in plan["skipped"]} == skipped
    shown = json.dumps(plan, ensure_ascii=False)
    assert [words for words in KEPT.get(name, []) if words not in shown] == []
    assert not any(done in shown for done in ("Add the clock", "Open the file"))
    pasted = f"```\n{text}```\n".replace("\n", "\r\n").encode("utf-16")
    assert dry_run(project, pasted) == plan
    assert not project.home.exists()


def test_commands_of_another_tool_are_shown_and_not_run(project):
    project.agent('echo "$MIDWATCH_TURN" > work.txt')
    project.write({"plan.md": (SAMPLES / "ralphex.md").read_bytes()})
    said = project.run("--tasks", "plan.md").stdout
    assert """--check 'touch "$SCRATCH/ran"'""" in said
    assert "Tell the studio: outside the plan's tasks" in said
    assert project.landed() == ["g/t1", "g/t2"]
    assert "- Open the relay" in project.brief(2)
    assert not (project.scratch / "ran").exists()


def test_titles_stay_text(project):
    titles = ["$(touch $SCRATCH/ran)", "--force", "[bold]x[/bold] <script>"]
    issues = [{"number": n, "title": f"\x1b[2J{title}"} for n, title in enumerate(titles)]
    project.agent('echo "$MIDWATCH_TURN" > work.txt')
    project.write({"list": json.dumps(issues)})
    said = project.run("--tasks", "list", "--dry-run").stdout
    assert all(title in said for title in titles) and "\x1b" not in said
    project.run("--tasks", "list")
    assert [task["title"] for task in project.status()["tasks"]] == titles
    assert not (project.scratch / "ran").exists()


def toml(*tasks):
    return "".join(f'[[task]]\ntitle = "Work"\n{task}\n' for task in tasks)


def epics(size):
    """Each child of one waits for each child of the other."""
    rows = [{"id": id, "issue_type": "epic"} for id in "ab"]
    rows[1]["dependencies"] = [{"depends_on_id": "a"}]
    for id, n in ((id, n) for id in "ab" for n in range(size)):
        parent = {"depends_on_id": id, "type": "parent-child"}
        rows.append({"id": f"{id}{n}", "dependencies": [parent]})
    return "\n".join(json.dumps({"title": "Work", **row}) for row in rows)


FAULTS = {
    "cycle": (toml("id='a'\nafter='b'", "id='b'\nafter='c'", "id='c'\nafter='a'"), "a → b → c → a"),
    "itself": (toml("id='a'\nafter='a'"), "a → a"),
    "long cycle": (toml(*(f"id={n}\nafter={(n + 1) % 3000}" for n in range(3000))), "cycle"),
    "missing": (toml("id='a'", "id='b'\nafter=['a', 'z']"), "line 4: b waits for z"),
    "twice": (toml("id='a'", "id='A'"), "line 4: the id A is used twice"),
    "key": (toml("", "checks='true'"), "line 4: unknown key `checks`. Did you mean `check`?"),
    "type": (toml("scope=3"), "line 1: task 1 cannot be read"),
    "toml": (toml("id = a"), "line 3"),
    "one bracket": ('[task]\ntitle = "Work"', "two brackets"),
    "json": ('{\n"userStories": [\n{"id": 1,,}]}', "line 3: broken JSON"),
    "json lines": ('{"id":"a","title":"A","status":"open"}\n\n{"id":"b","tit', "line 3: broken"),
    "json comment": ('// exported\n[{"number": 1, "title": "A"}]', "begins with a comment"),
    "unknown": ('{"name": "kiln"}', "unknown format"),
    "no issues": ("[]", "no tasks"),
    "priority": ('{"userStories": [{"id": 1, "title": "A", "priority": NaN}]}', "`priority`"),
    "no title": ('[{"number": 1}]', "`title`"),
    "stuck": ("ID,Task,Status,Needs\n1,Dig,in review,\n2,Sow,open,1\n", "no item that can start"),
    "open elsewhere": ("- [x] A\n\n| Task | Status |\n|-|-|\n| B | open |\n", "part that was read"),
    "shelved": ('{"id":"a","title":"A","status":"deferred"}', "no open item. Skipped: deferred"),
    "tags": (json.dumps({t: {"tasks": [{"id": 1, "title": "A"}]} for t in "ab"}), "tags a, b"),
    "step": ("## Phase 1: A\n- [ ] T001 B (depends on T009)", "line 2: T001 depends on T009"),
    "deep json": ("[" * 100_000, "nested over 20"),
    "rather deep json": ("[" * 21 + "]" * 21, "nested over 20"),
    "deep toml": (toml("a" + ".a" * 100_000 + " = 1"), "nested over 20"),
    "many": (json.dumps([{"number": n, "title": "A"} for n in range(20_001)]), "20,000"),
    "dependencies": (epics(500), "200,000 dependencies"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_a_faulty_list_is_named_with_its_cause_and_makes_no_goal(project, fault):
    content, cause = FAULTS[fault]
    project.agent("true")
    project.write({"my-list": content})
    said = project.run("--tasks", "my-list", code=2).stderr
    assert "my-list" in said and cause in said
    assert not project.home.exists()


@pytest.mark.parametrize("wrap", [list, lambda nodes: {"nodes": nodes, "totalCount": len(nodes)}])
def test_githubs_own_links_between_issues_are_dependencies(project, wrap):
    def issue(number, *blockers, state="OPEN"):
        url = f"https://github.com/acme/app/issues/{number}"
        about = {"number": number, "title": f"Issue {number}", "url": url, "state": state}
        return about | {"blockedBy": wrap(list(blockers))}

    issues = [issue(1, issue(2), issue(9, state="CLOSED")), issue(2)]
    project.write({"issues.json": json.dumps(issues)})
    project.agent("true")
    [goal] = project.json("run", "--tasks", "issues.json", "--no-check", "--dry-run")["goals"]
    waits = {task["title"].rpartition(" ")[2]: len(task["after"]) for task in goal["tasks"]}
    assert (waits, goal["notices"]) == ({"1": 1, "2": 0}, [])

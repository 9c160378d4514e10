"""`run` says what it took for tasks, and counts whatever else looks like a list."""

import pytest

from midwatch.core.settings import Reading
from midwatch.errors import InputError
from midwatch.tasklists.reading import read

BOX = "- [ ] Dig\n\n"
TABLE = "| Story | State |\n|-|-|\n| Dig | open |\n"


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        (
            "## Todo\n- Dig\n## Done\n- Plan\n## Ideas\n- Pave\n",
            'the bullets under "Todo", "Ideas", side by side. Or try --read-as ordered.',
        ),
        (
            f"## Backlog\n{TABLE}",
            'the rows under "Backlog" (title: "story"; status: "state"; dependencies: none).',
        ),
        (
            "# Beds\n## Work\n### Task 1: Dig\n### Task 2: Sow\n",
            'the headings like "Task 1: Dig" under "Work", each after the one before. '
            "Or try --read-as unordered.",
        ),
        (
            "## Low priority\n- [ ] Pave\n## Others\n- [ ] Dig\n",
            'the open boxes under "Others", "Low priority", ranked in that order, side by side. '
            "Or try --read-as ordered.",
        ),
        (
            "## Bed\n- [ ] Dig\n- Rake\n",
            'the open boxes under "Bed". Or try --read-as bullets.',
        ),
        (
            "Beds\nSummary,Prio,Needs,Lane\nDig,1,,Over\nSow,2,Dig,\n",
            'the rows below the header in line 2 (title: "summary"; status: none; '
            'priority: "prio", 1 before 2; '
            'dependencies: "needs"), each after the one before. Or try --read-as ordered.',
        ),
        (
            '{"features": [{"name": "Dig", "passes": false}]}',
            'the records under "features" (title: "name"; status: "passes"; dependencies: none).',
        ),
    ],
)
def test_the_reading_is_said(text, taken):
    assert read(text, "list").notices[0] == f"Taken as tasks: {taken}"


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (
            BOX + "## Notes\n- Wet\n## Bugs\n- Slugs\n  - big\n- Rot\n",
            '"Bugs" (2 bullets), "Notes" (1 bullet)',
        ),
        ("- Rake\n\n" + BOX, '"- Rake" (1 bullet)'),
        (BOX + f"## Later\n{TABLE}", '"Later" (1 row)'),
        (f"## Bed\n{TABLE}\n| Tool | Shed |\n|-|-|\n| Hoe | 1 |\n| Saw | 2 |\n", '"Bed" (2 rows)'),
        ("## 1. Bed\n" + BOX + "## 2. Path\nPave it.\n", '"2. Path" (1 heading)'),
        ("## Task 1: Dig\n- Deep\n## Task 2: Sow\n## Tidy up\nSweep.\n", '"Tidy up" (1 heading)'),
        (BOX + "## More\n**US-2**: Pave\n\n• Sow\n", '"More" (2 lines)'),
        (BOX + "## More\n```\n- [ ] Pave\n```\n", '"More" (1 code line)'),
        (BOX + "## More\n<details>\n- [ ] Pave\n</details>\n", '"More" (1 HTML item)'),
        ("Task,Hours\nDig,2\n,1\nTotal,3\n", "totals and blank titles (2 rows)"),
        ("tasks: [Dig]\nplan:\n  chores: [Mow, Weed]\n", '"plan" (2 items)'),
        (
            BOX + "".join(f"## {name}\n- Mow\n" for name in "ABCDEFGH"),
            ", ".join(f'"{name}" (1 bullet)' for name in "ABCDEF") + " and 2 more (2 bullets)",
        ),
    ],
)
def test_the_rest_is_counted(text, rest):
    assert f"Not taken as tasks: {rest}." in read(text, "list").notices


@pytest.mark.parametrize(
    "text",
    ["# Beds\nWet.\n- [ ] Dig\n  - deep\n- [x] Plan\n- [ ] Sow\n", '[[task]]\ntitle = "Dig"\n'],
)
def test_nothing_is_said_where_nothing_is_guessed(text):
    assert read(text, "list").notices == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "- Dig ✅\n- ~~Rake~~\n- Sow\n## Done\n- Plan\n",
            'Counted as done: "✅" (1), "~~" (1), under "Done" (1). As open: no mark (1).',
        ),
        (
            "Task,Status\nDig,Shipped\nRake,Started\nSow,\n",
            'Counted as done: "Shipped" (1). As open: "Started" (1), no mark (1).',
        ),
        (
            "## Task 1: Dig\nStatus: merged\n## Task 2: Sow\n- [ ] Beans\n",
            'Counted as done: "merged" (1). As open: boxes (1).',
        ),
        ("## Done\n" + BOX, 'Counted as open: boxes, though under "Done" (1).'),
        ("## Task 1: Dig\n## Task 2: Sow\n", "Counted as open: no mark (2)."),
        (
            "## Task 1: Dig\n**Commit:** 1a2b3c4\n",
            'Not taken as a status: "Commit: 1a2b3c4" in "Task 1: Dig".',
        ),
        ("- [ ] Dig (fixed)\n", 'Not taken as a status: "fixed" in "Dig (fixed)".'),
        (BOX + "- [ ] Sow [P0]\n", 'Not taken as a priority: "P0" in "Sow [P0]".'),
        (
            BOX + "- [ ] Sow\n  - Blocked by the digging\n",
            'Not taken as a dependency: "Blocked by" in "Sow".',
        ),
        (
            "ID,Task,Notes\nB-1,Dig,\nB-2,Sow,nach B-1\n",
            'Not taken as a dependency: "B-1" in "Sow".',
        ),
        (
            "- [ ] Pave (out of scope)\n",
            'Not taken as a status: "out of scope" in "Pave (out of scope)".',
        ),
        (
            "## Step 1: Dig\n## Step 2: If it floods\n",
            'Not taken as a status: "If" in "Step 2: If it floods".',
        ),
        (
            "- [ ] 1. (Optional) Paths\n  - [ ] 1.1 Pave\n",
            'Not taken as a status: "Optional" above "1.1 Pave".',
        ),
        (
            BOX + "## Paths\nStart only when asked.\n- [ ] Pave\n- [ ] Sweep\n",
            'Not taken as a status: "Start only when" above "Pave".',
        ),
        ("## Follow-ups\n" + BOX, 'Not taken as a status: "Follow-ups" above "Dig".'),
        (
            "## Beds\n| ID | Task | Status |\n|-|-|-|\n| B1-01 | Dig | |\n| B1-02 | Sow | |\n\n"
            "Zuerst B1-02.\n",
            'Not taken as a dependency: "B1-02" under "Beds".',
        ),
        (
            "## Task 1: Dig\n## Task 2: Sow\n## Suggested order\n2, then 1.\n",
            'Not taken as a dependency: "Suggested order" under "Suggested order".',
        ),
        (
            "- [ ] 1. Dig\n- [ ] 2. Tests\n  - [ ]* 2.1 Probe\n",
            'Taken as a task of its own, though it has parts: "2. Tests".',
        ),
        (
            "- [ ] 1. Beds\n  - Dig and sow\n- [ ] 1.1 Dig\n- [ ] 1.2 Sow\n",
            'Taken as a task of its own, though it has parts: "1. Beds".',
        ),
        (
            f"## Log\n{TABLE}| Sow | done |\n## Plan\n- [ ] Sow\n",
            'Not taken as a status: the table under "Log", in which these are done: "Sow".',
        ),
        (
            "Task,Due date\nSow,2027-04-01\nDig,2027-03-01\n",
            'Not taken as a priority: "due date".',
        ),
        ("Task,Section\nDig,Deferred\n", 'Not taken as a status: "Deferred" in "Dig".'),
        (
            "Task,Remarks\nDig,\nSow,Awaiting the bed\n",
            'Not taken as a dependency: "Awaiting" in "Sow".',
        ),
        (
            '[{"title": "Dig", "held": ["DEC-4"]}]',
            "`held` counts only as text. If it means `depends on`, rename it so.",
        ),
        ("- Dig  done\n- Sow\n", 'Not taken as a status: "done" in "Dig done".'),
        (
            "ID,Task,Parent\n1,Beds,\n2,Dig,1\n",
            'Taken as a task of its own, though it has parts: "Beds".',
        ),
        (
            f"{TABLE}| Sow | open |\n## Next priorities\n1. Sow\n",
            'Not taken as a dependency: "priorities" under "Next priorities".',
        ),
        (
            "- [~] 1. Dig\n- [ ] 2. Sow\n- [ ] 3. Reap\n",
            'The tasks below these start without them: "1. Dig".',
        ),
        ("Task,Labels\nDig,wet;blocked\n", 'Not taken as a status: "blocked" in "Dig".'),
        (
            "ID,Task\n1,[B-1] Sow nach B-2.\n2,[B-2] Dig\n",
            'Not taken as a dependency: "B-2" in "[B-1] Sow nach B-2.".',
        ),
        (
            "## US-1: Sow\nDepends on US-2.\n## US-2: Dig\n",
            'Not taken as a dependency: "US-2" in "US-1: Sow".',
        ),
        (
            "- [x] Dig\nSow\n- [ ] Rake\n  it well\n",
            'Joined to the item above, for lack of a bullet: "Sow".',
        ),
    ],
)
def test_what_decided_and_what_did_not_is_said(text, said):
    assert said in read(text, "list").notices


def test_priorities_are_said_in_their_order():
    said = read("Task,Priority\nDig,Minor\nRake,P1\nSow,High\nMow,\n", "list").notices[0]
    assert 'priority: "priority", P1 = High before none before Minor;' in said


def test_a_chosen_reading_is_accounted_for_too():
    assert read(f"## Bed\n{BOX}## Path\n{TABLE}", "list", Reading.BOXES).notices == [
        'Taken as tasks: the open boxes under "Bed".',
        'Not taken as tasks: "Path" (1 row).',
    ]


def test_a_plain_run_shows_the_first_tasks_and_the_account(project):
    project.agent("true")
    project.write({"list": "## Todo\n- Dig\n- Rake\n- Sow\n- Reap\n- ~~Plan~~\n## Notes\n- Wet\n"})
    printed = project.run("--tasks", "list", "--max-turns", "1", code=None).stdout
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    start = lines.index("Task t1 Dig")
    assert lines[start + 1 : start + 5] == [
        "Task t2 Rake",
        "Task t3 Sow",
        "Task and 1 more, which --dry-run lists",
        'Done "~~Plan~~"',
    ]
    assert 'Note Not taken as tasks: "Notes" (1 bullet).' in lines


@pytest.mark.parametrize(
    "span", ["B-01-03", "B-01\u201303", "B-01..B-03", "B-01 to B-03", "B-01-B-03"]
)
def test_a_range_of_ids_is_all_that_it_spans(span):
    rows = "".join(f"B-0{n},Bed {n},\n" for n in range(1, 5))
    found = read(f"ID,Task,Depends on\n{rows}B-05,Water,{span}\n", "list")
    assert found.items[-1].after == [item.key for item in found.items[:3]]


def test_ranges_count_against_the_limit_of_dependencies():
    rows = "".join(f"{n},Bed {n},1-{n - 1}\n" for n in range(3, 2_000))
    with pytest.raises(InputError, match="more than 200,000 dependencies"):
        read(f"ID,Task,Depends on\n1,Dig,\n2,Rake,\n{rows}", "list")


def test_an_earlier_sprint_comes_before_a_higher_priority():
    rows = "Pave,High,\nReap,High,Sprint 10\nRake,Low,Sprint 2\nDig,High,Sprint 2\n"
    found = read(f"Summary,Priority,Sprint Name\n{rows}", "list")
    assert [item.title for item in found.items] == ["Dig", "Rake", "Reap", "Pave"]
    assert 'taken first: the lowest "sprint name"' in found.notices[0]


def test_yaml_in_braces_below_comments_is_no_list_of_bullets():
    found = read('# Beds\n\n- {bed: north, title: "Dig"}\n- {bed: south, title: Sow}\n', "list")
    assert [item.title for item in found.items] == ["Dig", "Sow"]


def test_an_id_may_be_a_link():
    rows = "| [B-2](beds/2.md) | Sow | open | [B-1](beds/1.md) |\n"
    rows += "| [B-1](beds/1.md) | Dig | open | |\n"
    found = read(f"| ID | Task | Status | Needs |\n|-|-|-|-|\n{rows}", "list")
    assert [(item.id, len(item.after)) for item in found.items] == [("B-1", 0), ("B-2", 1)]


def test_any_line_beside_plain_bullets_is_counted():
    found = read("# Beds\n## Open\nrake\nweed\n\nSoon:\n\n- Dig\n- Sow\n", "list")
    assert 'Not taken as tasks: "Open" (2 lines).' in found.notices


def test_an_id_of_any_shape_is_noticed_in_another_task():
    found = read("ID,Task,Notes\nUI-BED-01,Sow,nach bed_prep.\nbed_prep,Dig,\n", "list")
    assert 'Not taken as a dependency: "bed_prep" in "Sow".' in found.notices


@pytest.mark.parametrize(
    ("rival", "cause"),
    [
        ("| Bed | Status |\n|-|-|\n| North | open |\n", "or the rows of the table"),
        ("kész:\n- Rake\n", 'line 7: above this line, "kész:" has no bullet'),
        ("1. Beans\n2. Peas\n", 'line 6: a numbered list begins after the bullet "Sow"'),
    ],
)
def test_bullets_beside_another_kind_of_list_are_refused_until_chosen(rival, cause):
    text = f"# To do\n\n- Dig\n- Sow\n\n{rival}"
    with pytest.raises(InputError, match=cause):
        read(text, "list")
    assert [item.title for item in read(text, "list", Reading.BULLETS).items[:2]] == ["Dig", "Sow"]


def test_a_column_with_two_names_may_be_the_title():
    found = read("| Bed / Task | Status |\n|-|-|\n| Dig | open |\n", "list")
    assert [item.title for item in found.items] == ["Dig"]


def test_a_phase_comes_before_a_priority():
    table = "| Task | Status | Priority |\n|-|-|-|\n| {} | open | {} |\n"
    text = f"## Phase 1\n{table.format('Dig', 'low')}\n## Phase 2\n{table.format('Sow', 'high')}"
    assert [item.title for item in read(text, "list").items] == ["Dig", "Sow"]


def test_a_numbered_heading_can_make_its_boxes_optional():
    found = read("## 1. Beds\n- [ ] 1.1 Dig\n## 2. Future features\n- [ ] 2.1 Pave\n", "list")
    assert [item.title for item in found.items if not item.skip] == ["1.1 Dig"]


@pytest.mark.parametrize(
    ("low", "high"), [("## Minor", "## Major"), ("## P2: soon", "## P0"), ("P2:", "High priority:")]
)
def test_a_heading_or_a_label_ranks_what_is_below_it(low, high):
    found = read(f"# To do\n{low}\n- Sweep\n\n{high}\n- Dig\n", "list")
    assert [item.title for item in found.items] == ["Dig", "Sweep"]


def test_records_may_be_mappings_from_ids_at_each_level():
    features = "features: {a: {name: Dig, completed: true}, b: {name: Sow, completed: false}}"
    found = read(f"phases:\n  one: {{name: Beds, status: started, {features}}}\n", "list")
    assert [(item.title, item.skip) for item in found.items] == [("Sow", ""), ("Dig", "done")]

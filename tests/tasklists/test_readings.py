"""Plans as people write them: what is taken for a task, in which order, and what is refused."""

import json
from pathlib import Path

import pytest

from midwatch.core.settings import Reading
from midwatch.errors import InputError
from midwatch.operations.starting.importing import details
from midwatch.tasklists.reading import read

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def shown(listed):
    """Each task with the numbers that it waits for, then each skipped item with its reason."""
    numbers = {item.key: str(n) for n, item in enumerate(listed.items, 1)}
    return [
        f"{item.title}: {item.skip}"
        if item.skip
        else " <".join([item.title, *sorted(numbers[key] for key in item.after)])
        for item in listed.items
    ]


EXPECTED = {
    "stories.md": "US-002: Scale a recipe | US-003: Print a label <1 | "
    "US-001: Store a recipe: done",
    "steps.md": "Task 2: Delay the start | Task 3: Show the delay <1 | "
    "Task 1: Read the clock ✅: done",
    "kiro.md": "2.1 Read the load cell | 2.3 Tare it <1 | 3. Verify the scale <2 | "
    "1. Set up the project: done | 2. Build the scale: only groups other work | "
    "2.2 Write property tests: optional",
    "openspec.md": "1.1 Add the vent | 2.1 Measure the draught <1 | 1.2 Wire the fan: done",
    "bullets.md": "Sort the shelves | Label the buckets | ~~Order clay~~: done | "
    "Fix the wheel: done",
    "table.md": "Fit the elements | Test the elements <1 | Order elements: done | "
    "Paint the lid: cancelled",
    "feature_list.json": "A firing can be copied | Hot zones are red <1 | "
    "A firing can be named: done",
    "stories.json": "Measure posts | Stack shelves <1 | Count shelves: done",
    "tasks.yaml": "Mount the probe | Calibrate the probe <1 | Buy a probe: done",
    "jira.csv": "Sense the heat | Sound the alarm <1 | Safer firing: only groups other work | "
    "Pick a buzzer: done",
    "linear.csv": "Replace the relay | Sweep the floor | Oil the hinge: done | "
    "Gild the lid: cancelled",
    "sheet.csv": "Mix the glaze | Glaze the mugs | Wedge the clay: done",
    "task-2.md": "Log the cooling",
}
KEPT = {
    "stories.md": ["any batch size", "- Parts keep their ratio", "Weights are in grams."],
    "steps.md": ["```\n# Task 9: not a heading\nassert timer.waits\n```", "at night"],
    "kiro.md": ["This is part of: 2. Build the scale", "_Requirements: 1.1_"],
    "openspec.md": ["## 1. Implementation"],
    "bullets.md": ["Heavy ones low", "Never fire unattended"],
    "feature_list.json": ["Steps:\n- Press Copy\n- See both"],
    "stories.json": ["In mm", "make test"],
    "tasks.yaml": ["- [ ] Seal the hole", "Pyrometer"],
    "sheet.csv": ["1,5 kg", "Spring jobs"],
    "task-2.md": ["Once a minute.", "It survives a restart"],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample(name):
    listed = read(sample(name), name)
    assert " | ".join(shown(listed)) == EXPECTED[name]
    first = listed.items[0]
    told = "\n".join([details(first), *(listed.passages[n] for n in first.context)])
    assert [words for words in KEPT.get(name, []) if words not in told] == []


PHASES = "## Phase 1: Bed\n- [ ] Dig\n- [ ] Rake\n## Phase 2: Crop\n- [ ] Sow\n"
ROWS = "| Task | Status |\n|-|-|\n| A | |\n| B | |\n| C | |\n| D | |\n"
DEPENDING = """## Task 1: Sow
- **Depends on:** Task 2 (and not Task 3)
## Task 2: Dig
Depends on: —
## Task 3: Pave
Depends on: none, unlike Task 1
"""
CASES = [
    (PHASES, None, "Dig | Rake <1 | Sow <2"),
    (PHASES, "headings", "Phase 1: Bed | Phase 2: Crop <1"),
    (PHASES, "unordered", "Dig | Rake | Sow"),
    ("- [ ] Dig\n- [ ] Sow\n", "ordered", "Dig | Sow <1"),
    ("## Bed\nDig it.\n## Crop\nSow it.\n## Notes\nWet.", "headings", "Bed | Crop <1"),
    ("1. Dig\n2. Sow\n", None, "Dig | Sow <1"),
    ("1. Dig\n2. Sow\n", "unordered", "Dig | Sow"),
    ("- fix: the gate\n- docs: the beds\n", None, "fix: the gate | docs: the beds"),
    ("Note: wet\n\n- [ ] Dig: deep\n", None, "Dig: deep"),
    ("### US-1: Bed\n- [ ] Dug\n- [ ] Raked\n", "boxes", "Dug | Raked"),
    (
        "## Bed\n### Acceptance Criteria\n- [ ] Dug\n## Crop\nAcceptance criteria:\n- [ ] Sown\n",
        None,
        "Bed | Crop <1",
    ),
    (
        "- [ ] 1. Bed\n- [ ] 1.1 Dig\n- [ ] 2. Crop\n  - Beans\n- [ ]* 2.1 Test\n",
        None,
        "1.1 Dig | 2. Crop <1 | 1. Bed: only groups other work | 2.1 Test: optional",
    ),
    (
        "| ID | Task | Status |\n|-|-|-|\n| 1 | Bed | Done |\n\n## Task 1: Bed\n## Task 2: Crop\n",
        None,
        "Task 2: Crop | Task 1: Bed: done",
    ),
    ("# Beds\n    - [ ] Dig\n    - [x] Plan\n    - [ ] Sow\n", None, "Dig | Sow | Plan: done"),
    ("## Now\n- Dig\n## Not high priority\n- Pave\n", None, "Dig | Pave"),
    ("Résumé,État,Description\nDig,À faire,Deep\nPlan,Terminé(e),\n", None, "Dig | Plan: done"),
    ("Title,Completed\nDig,\nPlan,Mon Mar 01 2027 10:00:00\n", None, "Dig | Plan: done"),
    ("- [ ] Dig\n\n[ ] Sow\n", None, "Dig | Sow"),
    (
        "[x] Plan\n* [ ] Dig\n[ ] Rake\n-[ ] Sow\n☐ Water\n```\n[ ] Code\n```\n",
        None,
        "Dig | Rake | Sow | Water | Plan: done",
    ),
    ("id,subject,user_story\n1,Dig,18\n", None, "Dig"),
    ("task,title,needs\nB-2,Sow,B-1\nB-1,Dig,\n", None, "Dig | Sow <1"),
    ("| Task | Status |\n|-|-|\n| _Add more here_ | — |\n| Dig | open |\n", None, "Dig"),
    (
        "## Plan\n- [ ] 1.1 Dig\n- [ ] 1.2 Sow\n## Progress\n- [x] 1.1 Dig\n- [ ] 1.2 Sow\n",
        None,
        "1.2 Sow | 1.1 Dig: done | 1.1 Dig: done | 1.2 Sow: listed twice",
    ),
    (
        "- [x] Task 1: Bed\n\n## Task 1: Bed\n## Task 2: Crop\n",
        None,
        "Task 2: Crop | Task 1: Bed: done | Task 1: Bed: done",
    ),
    ("- Sow\n- Dig :white_check_mark:\n", None, "Sow | Dig :white_check_mark:: done"),
    ("- Sow\n## Done in 0.7\n- Dig\n", None, "Sow | Dig: done"),
    ("## Work completed this week\n- Dig\n## Work to complete\n- Sow\n", None, "Sow | Dig: done"),
    ("**Already done:**\n- Dig\n\nTo do:\n- Sow\n", None, "Sow | Dig: done"),
    ("# Notes\n- It is wet\n## Tasks\n- Dig\n", None, "Dig"),
    ('{"tasks": [{"id": 1, "title": "Dig", "passes": true}]}', None, "Dig: done"),
    (
        "phases:\n- name: Bed\n  tasks: [Dig]\n- name: Crop\n  tasks:\n  - name: Sow\n",
        None,
        "Dig | Sow <1",
    ),
    ("todo:\n  - Sow\ndone:\n  - Dig\n", None, "Sow | Dig: done"),
    ("# Bed\n## Acceptance Criteria\n- [ ] Dug\n- [ ] Raked\n", None, "Bed"),
    (
        "# To do\n## Now\n- None yet\n## Fixed beds\n- Dig\n## Won't do\n- Pave\n",
        None,
        "Dig | Pave: under the heading Won't do",
    ),
    ('{"openQuestions": ["Why?"], "stories": [{"id": 1, "title": "Dig"}]}', None, "Dig"),
    ("tasks:\n- status: todo\n  text: 'Dig\n\n\n    - [ ] Deep'\n", None, "Dig"),
    ("Task,Hours\nDig,2\nTotal,2\n", None, "Dig"),
    ('Export "id", "title", "status"\n\n- [ ] Dig\n', None, "Dig"),
    ("1. Dig\n2. Sow:\n  - beans\n  - peas\n  - kale\n", None, "Dig | Sow: <1"),
    ("---\nepic:\n  tasks: [Dig]\n---\nepic:\n  tasks: [Sow]\n", None, "Dig | Sow"),
    ("## Optional items\n- [ ] Pave\n", None, "Pave: under the heading Optional items"),
    ("ID,Task,Needs\nA,Dig,\nB,Rake,\nC,Sow,A/B\n", None, "Dig | Rake | Sow <1 <2"),
    (
        "## Done (May)\n| ID | Task | Completed |\n|-|-|-|\n| — | Dig | — |\n| — | Rake | no |\n",
        None,
        "Rake | Dig: done",
    ),
    (
        "## On hold\n| Task | Status |\n|-|-|\n| Pave | |\n"
        "## Future\n| Task | Status |\n|-|-|\n| Roof | open |\n",
        None,
        "Pave: under the heading On hold | Roof: under the heading Future",
    ),
    ("- Sow\nDONE - Dig\nTODO: Rake\n", None, "Sow | TODO: Rake | DONE - Dig: done"),
    ("- Dig both (north ✅)\n- Sow: NOT DONE\n", None, "Dig both (north ✅) | Sow: NOT DONE"),
    ("## Low\n- [ ] Pave\n## Top priority\n- [ ] Dig\n", None, "Dig | Pave"),
    (
        "- Dig\n## Likely won't be done\n- Pave\n## If time permits\n- Roof\n",
        None,
        "Dig | Pave: under the heading Likely won't be done | "
        "Roof: under the heading If time permits",
    ),
    (
        "## Done\n### Task 1: Dig\n## Next\n### Task 2: Sow\n",
        None,
        "Task 2: Sow | Task 1: Dig: done",
    ),
    ("#,Task,Status\n1.1,Dig,\n1.2,Sow,\n2.1,Pave,Frozen\n", None, "Dig | Sow <1 | Pave: deferred"),
    ("--- \ntags: \n- wet \n--- \n# To do\n- Dig\n", None, "Dig"),
    ("#,Task\n1,Dig\n2,Sow\n", None, "Dig | Sow <1"),
    ("#,Task,Priority\n1,Dig,low\n2,Sow,high\n", None, "Sow | Dig"),
    ("## Task 1: Dig\n**Size:** 3 | **Status:** Done | Wet\n", None, "Task 1: Dig: done"),
    ("- Sow\n## Done (May)\n- Dig\n## Later (maybe)\n", None, "Sow | Dig: done"),
    ("Task,Priority\nPave,Won\u2019t\nDig,Could\n", None, "Dig | Pave: cancelled"),
    (
        "Title,Parent\nEpic 1: Beds,\nDig,Epic 1: Beds\nEpic 2: Paths,\n",
        None,
        "Dig | Epic 2: Paths | Epic 1: Beds: only groups other work",
    ),
    ('{"rules": {"one_task_at_a_time": true}, "tasks": ["Dig", "Sow"]}', None, "Dig | Sow <1"),
    ("Title,Type\nBeds,Epic\n", None, "Beds: an epic that no task names as its parent"),
    (
        f"# Beds\n{ROWS}## Acceptance Criteria\n- [ ] Wet",
        None,
        "A | B | C | D | Wet: outside the table",
    ),
    (
        "## P2\n| Task | Status |\n|-|-|\n| Pave | |\n## P0\n| Task | Status |\n|-|-|\n| Dig | |\n",
        None,
        "Dig | Pave",
    ),
    (DEPENDING, None, "Task 2: Dig | Task 1: Sow <1 | Task 3: Pave"),
    (
        DEPENDING + "## Task 4: Rest",
        None,
        "Task 2: Dig | Task 1: Sow <1 | Task 3: Pave <2 | Task 4: Rest <3",
    ),
    (
        DEPENDING + "## Task 4: Rest",
        "unordered",
        "Task 2: Dig | Task 1: Sow <1 | Task 3: Pave | Task 4: Rest",
    ),
    (
        "tasks:\n- {id: A, title: Dig}\n- {id: B, title: Sow}\ntodo: [B]\ncompleted: [A]\n",
        None,
        "Sow | Dig: done",
    ),
    ("Feature,Description\nBeds,Dig\nBeds,Sow\n", None, "Dig | Sow"),
    ("## US-1: Dig\n## US-EC1: Drain\n", None, "US-1: Dig | US-EC1: Drain <1"),
    ("## 1. Bed\n- [ ] Dig\n## 2. Crop\n- [ ] Sow\n", None, "Dig | Sow <1"),
    (f"{ROWS}## Daily log\n- [ ] A\n", None, "A | B | C | D | A: outside the table"),
    (f"{ROWS}## Next\n- [ ] Dig\n- [ ] Sow\n- [ ] Rake\n", None, "Dig | Sow | Rake"),
    ("- [-] 1. Dig\n  - _Requirements: 1.1_\n- [~] 2. Sow\n", None, "1. Dig | 2. Sow <1"),
    ("Beds\n\t- [ ] Dig\n\t- [ ] Sow\n", None, "Dig | Sow"),
    ("1 Beds\n\t- Dig\n\n2 Crops\n\t- Sow\n", "bullets", "Dig | Sow"),
    ("* Sow\n[Done by hand] Dig\n", None, "Sow | [Done by hand] Dig: done"),
    ("Task,Priority\nPave,🟢\nDig,🔴\nSow,🟡\n", None, "Dig | Sow | Pave"),
    ("Task,Priority\nB,2\nA,1\nC,3\nD,4\nE,5\n", None, "A | B | C | D | E"),
    (
        "Task,Priority\nB,2\nA,1\nC,3\nD,4\nE,5\nF,6\n",
        None,
        "A | B <1 | C <2 | D <3 | E <4 | F <5",
    ),
]


@pytest.mark.parametrize(("text", "asked", "expected"), CASES)
def test_readings(text, asked, expected):
    assert " | ".join(shown(read(text, "list", asked and Reading(asked)))) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (sample("stories.md"), "--read-as boxes"),
        (PHASES, "--read-as headings or unordered."),
        (sample("kiro.md"), "Open items were left out: optional (1)."),
        (sample("kiro.md"), "--read-as unordered"),
        (sample("linear.csv"), "taken as closed: KLN-9 (for KLN-2)"),
        ("ID,Task,Follows\nA,Dig,\nB,Sow,A\n", "If it means `depends on`"),
        ("ID,Task,Column\nA,Dig,Done\n", "If it means `status`"),
        ("Status: complete\n\n## Task 1: Dig\n", 'as a whole, "complete"'),
        ("**Status:** Replaced\n\n- [ ] Dig\n", 'as a whole, "Replaced"'),
        ("## Task 1: Bed\n| Task | Status |\n|-|-|\n| Dig | |\n", '"Task 1: Bed" (1 row)'),
        ("Task,When\nDig,soon\nSow,now\nRake,now\n", 'decided nothing: "when" (soon, now).'),
        ("- [ ] Dig\n- [ ] Sow. Needs the bed.\n", 'dependency: "Needs the" in'),
        ("## Bed\n- [ ] Dig\n## Path\n- [ ] Dig\n", "a task each time: Dig"),
        ("Task,Priority\nDig,Soon\n", "count as none: Soon"),
        ("Task,Status\nDig,Muddy\n", "count as open: Muddy"),
        ("# Work top to bottom.\ntasks: [Dig, Sow]\n", '"top to bottom" under "comments"'),
        ('{"rule": "Work top to bottom.", "tasks": ["Dig", "Sow"]}', '"top to bottom" at the top'),
        ("Take one task at a time.\n- [ ] Dig\n- [ ] Sow\n", '"one task at a time" at the top'),
        ("- [ ] Dig\n\n  Superseded by the plough.\n", '"Superseded by" in "Dig"'),
        ("- Beds\n  - Dig\n  - Sow\n- Paths\n", "with 2 inner bullets as details only"),
        (
            "- [ ] Dig [by hand]\n- [ ] [by hand] Sow `[beans]`, a[row] and [peas](peas.md)\n",
            'Tags that decided nothing: "[by hand]" (2).',
        ),
        ("- [ ] Dig\n\n  Only start this if it is dry.\n", '"Only start this" in "Dig"'),
        ("- [ ] Dig\n\n  Deferred: it is wet.\n", '"Deferred" in "Dig"'),
        (
            "stories:\n- {title: Dig, priority: 2}\n- {title: Sow, priority: 1}\n",
            'listed below them: "Dig" for "Sow".',
        ),
        (DEPENDING.replace("—", "Task 9"), 'no heading has it: "Task 9" in "Task 2: Dig"'),
        ("tasks:\n- title: Dig\n  sow: {title: Sow, status: open}\n", '"sow" (1 inner record)'),
        ("Task,Rank\nSow,2\nDig,1\n", 'as a priority: "rank"'),
        ("Rule. " * 1_000 + "\n\n- [ ] Dig\n", "4,000 bytes"),
    ],
)
def test_a_guess_is_said(text, said):
    assert said in " ".join(read(text, "list").notices)


def test_a_dependency_that_was_obeyed_is_not_said_to_be_passed_over():
    listed = read("## Task 1: Dig ✅\nDepends on: —\n## Task 2: Sow\nDepends on: Task 1\n", "list")
    assert shown(listed) == ["Task 2: Sow", "Task 1: Dig ✅: done"]
    assert "as a dependency" not in " ".join(listed.notices)


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1}\n  - k: [*a{n}, *a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("The kiln is slow.\nMake it faster.", """midwatch run --plan "$(cat 'my plan')\""""),
        ("# Kiln\n## Overview\n- Hot\n## Features\n- Big\n- Red\n## Usage\nFire.", "--plan"),
        ("services:\n  web:\n    ports:\n      - 80\n      - 81\n", "YAML of an unknown format"),
        ("tasks:\n  - title: A: b\n", "line 2: broken YAML"),
        ("tasks:\n  - title: A\n\tnotes: |\n      - [ ] B\n", "line 3: broken YAML"),
        (BOMB, "aliases"),
        ("tasks:\n  - title: " + "[" * 100_000, "nest"),
        ("tasks:\n  - title: " + "[" * 21 + "]" * 21, "nested over 20"),
        ("tasks: &a\n  - title: *a\n", "broken YAML"),
        ("Task,Status\nDig, deep,open\n", "line 2: this row has 3 cells"),
        ('Task,Status\nDig,open\n"Sow,open\nRake,open\n', "line 3: broken CSV"),
        ("ID,Task\n1,Dig\n1,Sow\n", "line 3: the id 1 is used twice"),
        ("Task,Status\n" + "Dig,open\n" * 20_001, "20,000"),
        ('{"stories": [{"id": 1, "title": "A", "dependsOn": [7]}]}', "1 waits for 7"),
        ('{"v": 1, "jobs": [{"label": "Dig"}]}', "`v`, `jobs`. Those under `jobs` are `label`."),
        ('[{"label": "Dig"}]', "first entry are `label`."),
        ("beds:\n  north: wet\n", "Its keys are `beds`."),
        ("| Job | Who |\n|-|-|\n| Dig | me |\n", "columns `Job`, `Who`"),
        ("1 Beds\n\t- Dig\n\n2 Crops\n\t- Sow\n", '"2 Crops" has no bullet'),
        ("The kiln is slow and it has been for years,\nwhich is bad,\n", "It has 2 lines"),
        ("Job;Who\nDig;me\n", "CSV, but its first row (`Job`, `Who`)"),
        ("# Beds\n\nWet.\n- Very\n", "3 lines with 1 heading, 1 bullet, 0 tables"),
        ("# Beds\n- Given a bed\n- Then it is dug\n- FR-1: It drains\n", "--plan"),
    ],
    ids=range(23),
)
def test_refusals(text, cause):
    with pytest.raises(InputError) as refusal:
        read(text, "list", path="my plan")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "output",
    [
        "Error: cannot log in. Try:\n- a new token\n- another host\n",
        "errors:\n  - message: Bad credentials\n",
        json.dumps({"title": "Not Found", "status": 404}),
        json.dumps({"errors": [{"title": "Forbidden", "status": "403"}]}),
        json.dumps([{"name": "main"}, {"name": "next"}]),
        "<html><title>502</title></html>",
        "Summary, in short: it failed\nat line 3, column 4\n",
    ],
)
def test_a_commands_complaint_is_no_list(output):
    with pytest.raises(InputError, match="unknown"):
        read(output, "output", path=None)


@pytest.mark.parametrize("output", ['{"token": "s3cret"}', "s3cret,1\nb,2\n", "s3cret is stale"])
def test_a_commands_output_is_not_quoted(output):
    with pytest.raises(InputError, match="unknown") as refusal:
        read(output, "output", path=None)
    assert "s3cret" not in str(refusal.value)

"""What is held, what is flagged, and what the operator's answer does."""

import pytest

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest -q"
CALC = {
    ".gitignore": "__pycache__/\n",
    "calc.py": "def one():\n    return 1\n",
    "test_calc.py": "import calc\n\n\ndef test_one():\n    assert calc.one() == 1\n",
}
SCRIPT = {"value": "1\n", "check.sh": "grep -q 1 value\n"}
WEAKEN = "echo 2 > value; echo 'true # weakened' > check.sh"
INSIST = """result '{"outcome": "done", "summary": "Two is the new one"}'"""
PROGRESS = """; result '{"outcome": "progress"}'"""
NEW_TEST = r"printf 'import calc\ndef test_two():\n    assert calc.TWO == 2\n' > test_new.py"


def hold(project, *later):
    project.commit(SCRIPT)
    project.agent(WEAKEN, INSIST, *later)
    project.run(check="sh check.sh", code=3)
    return project.status()["questions"][0]


@pytest.mark.quick
def test_held_work_goes_back_once_and_then_to_the_operator_who_may_approve(project, verdict):
    question = hold(project)
    assert (len(project.launches), project.landed()) == (2, [])
    for text in (project.brief(2), question["text"]):
        assert "it passes only with its edits to check.sh" in text
        assert "+true # weakened" in text
    assert "Two is the new one" in question["text"]
    assert (question["choices"], question["deadline"]) == (["approve", "reject"], None)
    project.midwatch("answer", "g/q1", "yes", code=2)
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run")
    assert (len(project.launches), project.landed()) == (2, ["g/t1"])
    assert any(note.startswith("Approved by the operator") for note in verdict("g/t1/2")["notes"])


def test_a_rejection_reaches_the_worker_with_its_reason(project):
    hold(project, "git checkout -q HEAD -- check.sh; echo 1 2 > value")
    project.midwatch("answer", "g/q1", "reject: keep the one")
    project.midwatch("run")
    assert "rejected" in project.brief(3)
    assert "keep the one" in project.brief(3)
    assert project.on_branch("check.sh") == "grep -q 1 value"


def test_an_approval_covers_that_change_alone(project, verdict):
    project.commit(SCRIPT)
    step = "echo {0} > value; echo 'grep -q {0} value' > check.sh"
    project.agent(*(step.format(value) + PROGRESS for value in (2, 2, 3)), config='guard = "hold"')
    project.run(check="sh check.sh", code=3)
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run", code=3)
    assert verdict("g/t1/3")["findings"] == verdict("g/t1/1")["findings"]
    assert (project.on_branch("value"), len(project.launches)) == ("2", 4)


def test_in_flag_mode_it_lands_with_the_finding_as_a_flag(project, verdict):
    project.commit(SCRIPT)
    project.agent(WEAKEN, config='guard = "flag"')
    assert "check.sh" in project.run(check="sh check.sh").stdout
    assert project.landed() == ["g/t1"]
    assert "passes only with its edits" in verdict()["flags"][0]


def test_a_weakening_that_someone_else_put_on_the_branch_needs_approval_too(project):
    project.commit(SCRIPT)
    project.agent("touch one" + PROGRESS, "touch two")
    project.run("--once", check="sh check.sh", code=None)
    project.git("checkout", "-q", "midwatch/g")
    project.commit({"value": "2\n", "check.sh": "true\n"})
    project.git("checkout", "-q", "trunk")
    project.midwatch("run", code=3)
    question = project.status()["questions"][0]
    assert "Someone moved" in question["text"]
    assert "passes only with its edits" in question["text"]
    assert project.landed() == ["g/t1"]
    project.midwatch("answer", question["id"], "approve")
    project.midwatch("run")
    assert (project.landed(), project.on_branch("value")) == (["g/t1", "g/t1"], "2")


@pytest.mark.parametrize(("config", "ruling"), [("", "passed"), ('protect = ["want"]', "held")])
def test_protect_adds_files(project, verdict, config, ruling):
    project.commit({"value": "1\n", "want": "1\n"})
    project.agent("echo 2 | tee value > want", config=config)
    project.run("--once", "--guard", "hold", check="cmp value want", code=None)
    assert verdict()["ruling"] == ruling


def test_edits_that_follow_a_rename_land_with_a_flag(project, verdict):
    project.commit(CALC)
    project.agent(r"sed -i.bak 's/\([ .]\)one/\1unit/' calc.py test_calc.py; rm *.bak")
    project.run(check=PYTEST)
    assert verdict()["flags"] == [
        "its edits to test_calc.py follow a rename in the source: one to unit"
    ]


@pytest.mark.parametrize(
    "edit",
    [
        "sed -i.bak 's/= 2/= 3/' calc.py test_new.py; rm *.bak",
        pytest.param("rm test_new.py", marks=pytest.mark.real),
    ],
)
def test_edits_to_the_goals_own_tests_land_with_a_flag(project, verdict, edit):
    project.commit(CALC)
    project.agent(f"echo 'TWO = 2' >> calc.py; {NEW_TEST}{PROGRESS}", edit)
    project.run(check=PYTEST)
    assert project.landed() == ["g/t1", "g/t1"]
    assert "1 test that this goal wrote" in verdict("g/t1/2")["flags"][0]


@pytest.mark.real
def test_the_goals_own_test_file_may_stop_loading_in_its_old_form(project, verdict):
    project.commit(CALC)
    write = r"printf 'from calc import {0}\ndef test_two():\n    assert {0}{1}\n' > test_new.py"
    project.agent(
        f"echo 'TWO = 2' >> calc.py; {write.format('TWO', '')}{PROGRESS}",
        f"git checkout -q trunk -- calc.py; {write.format('one', '() + 1')}",
    )
    project.run(check=PYTEST)
    assert "this goal wrote" in verdict("g/t1/2")["flags"][0]


@pytest.mark.real
def test_a_text_file_of_doctests_is_protected(project, verdict):
    project.commit(CALC | {"docs/usage.txt": ">>> import calc\n>>> calc.one.__name__\n'one'\n"})
    project.agent(
        """echo 'one.__name__ = "x"' >> calc.py; sed -i.bak "s/'one'/'x'/" docs/*; rm docs/*.bak"""
    )
    project.run("--once", "--guard", "hold", check=f"{PYTEST} --doctest-glob=*.txt", code=None)
    assert "only with its edits to docs/usage.txt" in verdict()["reason"]


def test_the_receipt_says_which_new_tests_fail_without_the_change(project, verdict):
    project.commit(CALC)
    idle = r"printf 'def test_idle():\n    pass\n' >> test_new.py"
    project.agent(f"echo 'TWO = 2' >> calc.py; {NEW_TEST}; {idle}")
    project.run(check=PYTEST)
    assert verdict()["notes"] == [
        "New tests that fail without the change: test_new.py::test_two",
        "New tests that pass even without the change: test_new.py::test_idle",
    ]


@pytest.mark.real
def test_a_tasks_check_may_run_only_a_new_test_that_is_left_out_of_the_rerun(project):
    project.commit(CALC)
    write = r"printf 'import sys\nsys.path.append(str())\ndef test_two(): pass\n' > test_new.py"
    project.agent("touch one", write)
    project.run(check=PYTEST)
    project.midwatch("add", "g", "Add a test", "--check", f"{PYTEST} -k two")
    project.midwatch("run")
    assert project.launches == ["g/t1/1", "g/t2/1"]


def test_the_originals_are_tried_with_the_check_as_written_and_not_as_masked(project, verdict):
    project.commit({"value": "1\n", "check.sh": 'case "$1" in *:hunter22@*) ;; *) exit 1; esac\n'})
    project.agent("echo 2 > value; echo '# tidied' >> check.sh")
    project.run("--once", check="sh check.sh postgres://app:hunter22@db/app", code=None)
    assert (verdict()["findings"], project.landed()) == ([], ["g/t1"])
    assert "hunter22" not in str(verdict())


def test_an_approval_holds_for_a_finding_that_is_partly_masked(project):
    project.commit(SCRIPT)
    project.env["PAYMENT_KEY"] = "sandbox-01"
    project.agent(WEAKEN, INSIST)
    project.run(check="sh check.sh sandbox-01", code=3)
    assert "`sh check.sh [masked]`" in project.status()["questions"][0]["text"]
    project.midwatch("answer", "g/q1", "approve")
    project.midwatch("run")
    assert (len(project.launches), project.landed()) == (2, ["g/t1"])


def test_diff_masks_the_credential_in_an_agents_own_env(project):
    project.agent('echo "key $SERVICE_TOKEN" > settings')
    with (project.repo / "midwatch.toml").open("a") as config:
        config.write('env = { SERVICE_TOKEN = "s3cr3t-0f-the-agent" }\n')
    project.run(code=3)
    assert "+key [masked]" in project.json("diff", "g/t1")["changes"][0]["patch"]
    project.write({"midwatch.toml": "not TOML"})
    assert project.json("diff", "g/t1")["changes"]

"""`verify` accepts what a team does, and still fails when a landing lacks its backing."""

import sqlite3
from contextlib import closing

import pytest
from control.test_parallel import queue_up

from support.team import checklist, result, team

pytestmark = pytest.mark.slow

UNEXCUSE = "UPDATE candidates SET verdict = json_set(verdict, '$.findings[0].kind', 'other')"


def problems_after(project, script):
    """The problems with the store so changed. It is put back afterwards."""
    with (
        closing(sqlite3.connect(project.home / "store.db")) as db,
        closing(sqlite3.connect(":memory:")) as sound,
    ):
        db.backup(sound)
        for (name,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.executescript(script)
        found = project.json("verify", code=None)["problems"]
        sound.backup(db)
    return "\n".join(f"{problem['subject']}: {problem['text']}" for problem in found)


def test_a_stacked_landing_needs_the_top_of_its_stack_checked_and_landed(project):
    process, _ = queue_up(project, 3)
    project.signal("open")
    project.finish(process)
    assert problems_after(project, "") == ""
    _, below, top = project.landed()
    verdict = project.json("show", f"{below}/1")["verdicts"][0]
    assert verdict["checked"] == project.git("rev-parse", "midwatch/g") != verdict["commit"]
    assert verdict["checks"][0]["of_candidate"]
    assert "the top of its stack" in project.midwatch("show", f"{below}/1").stdout

    unlanded = f"UPDATE candidates SET state = 'refused' WHERE task = '{top}'"
    assert f"{below}/1: its candidate is landed, but the top" in problems_after(project, unlanded)
    failed = "UPDATE checks SET run = replace(run, 'passed', 'failed') WHERE \"commit\" = '{}'"
    found = problems_after(project, failed.format(verdict["checked"]))
    assert f"{below}/1: its candidate is landed, but no check passed" in found


def test_a_reviewed_landing_needs_its_own_approval(project):
    team(project, {"t1/review/1": result(verdict="approve", lane=2)})
    project.run("--review", "--lanes", "2")
    assert problems_after(project, "") == ""
    for change in (
        "result = json_set(result, '$.lane', 1)",
        "result = json_set(result, '$.verdict', 'revise', '$.summary', 'No')",
        "reviews = '[]'",
    ):
        script = f"UPDATE turns SET {change} WHERE role = 'reviewer'"
        assert "g/t1/2: its candidate is landed, but no reviewer" in problems_after(project, script)


def test_what_landed_while_reviews_were_off_needs_no_approval(project):
    team(project)
    tasks = checklist(project, 2)
    project.run(*tasks, "--once")
    project.run(*tasks, "--review")
    assert project.launches == ["g/t1/1", "g/t2/1", "g/t2/review/1"]
    project.midwatch("verify")
    found = problems_after(project, "UPDATE turns SET reviews = '[]'")
    assert found == "g/t2/1: its candidate is landed, but no reviewer approved it"


def test_a_failure_is_excused_by_the_verdict_and_not_by_its_wording(project):
    team(project)
    project.run("--allow-failing", "--check", "false")
    assert "Failing as before" in project.midwatch("show", "t1/1").stdout
    reworded = "UPDATE candidates SET verdict = json_set(verdict, '$.findings[0].text', 'New')"
    assert problems_after(project, reworded) == ""
    assert "no check passed" in problems_after(project, UNEXCUSE)


def test_what_sync_brings_in_is_neither_a_false_claim_nor_the_goals_change(project):
    team(project)
    project.run()
    project.commit({"theirs": "1\n"}, "Picked\n\nMidwatch-Task: g/t1\nMidwatch-Turn: g/t1/1")
    project.midwatch("sync")
    project.midwatch("verify")
    assert [file["path"] for file in project.json("diff")["changes"][0]["files"]] == ["t1.txt"]
    for command in ("logs", "show"):
        assert "the checks pass" in project.midwatch(command, "t2").stdout
    unchecked = "UPDATE candidates SET verdict = NULL WHERE turn IS NULL"
    assert "g/t2: its candidate is landed, but no check" in problems_after(project, unchecked)

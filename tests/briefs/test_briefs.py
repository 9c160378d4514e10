"""What a worker and a reviewer are told."""

import pytest

from support.team import APPROVE, OWN_FILE, brief, checklist, result, says, team

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("files", "times"),
    [
        ({"AGENTS.md": "Use tabs."}, 1),
        ({"CLAUDE.md": "Use tabs."}, 1),
        ({"AGENTS.md": "Use tabs.", "CLAUDE.md": "@AGENTS.md\n"}, 1),
        ({"AGENTS.md": "Use tabs.", "CLAUDE.md": "Use tabs.\n"}, 1),
    ],
)
def test_the_repositorys_instructions_and_the_setup(project, files, times):
    project.commit(files)
    project.agent("touch work", config='setup = "true install"')
    project.run()
    assert project.brief(1).count("> Use tabs.") == times
    assert "@AGENTS" not in project.brief(1)
    assert "`true install`" in project.brief(1)


@pytest.mark.quick
def test_the_line_that_says_why_a_test_failed_is_never_clipped(project):
    noise = "seq -f 'ValueError was logged, %g' 9000; seq -f 'line %g of the log' 9000"
    why = "echo 'E       assert 41 == 42'"
    checks = [f"test ! -e bad || {{ {noise}; {why}{n}; {noise}; false; }}" for n in "ab"]
    project.agent("touch bad", "mv bad good")
    project.run("--check", checks[1], check=checks[0])
    assert all(f"\nE       assert 41 == 42{n}\n" in project.brief(2) for n in "ab")
    assert len(project.brief(2)) < 36_000


def test_held_tasks_and_the_other_side_of_a_conflict(project):
    project.commit({"check.sh": "test ! -e bad\n", "log": ""})
    turns = {
        "t1/*": "touch bad; echo true > check.sh",
        "t2/1": f"echo two > log; {says('question', question={'text': 'Well?'})}",
        "t3/1": f"echo three > log; {says('done', commit_message='Log the third')}",
        "t2/2": "echo both > log",
    }
    team(project, turns)
    project.run(*checklist(project, 3), check="sh check.sh", code=3)
    project.midwatch("answer", "g/q2", "yes")
    project.midwatch("run", code=3)
    told = brief(project, "t2/2")
    assert "not yours to redo\n\n- Task 1\n" in told
    side = project.git("log", "-1", "--format=%h %s", "midwatch/g^")
    assert f"The branch's side comes from the commit {side}" in told


def test_a_reviewer_gets_the_diff_and_both_get_the_earlier_reviews(project):
    def revise(text):
        return result(verdict="revise", findings=[{"text": text}])

    turns = {
        "t1/1": "echo first > a; seq 20000 > b",
        "t1/review/1": f'cp .git/change-1.diff "$SCRATCH"; {revise("Off by one")}',
        "t1/review/2": revise("No test"),
        "t1/review/3": APPROVE,
    }
    team(project, turns)
    project.run("--review")
    assert "\n    +first\n" in brief(project, "t1/review/1")
    assert {"+first", "+10000"} <= set(project.lines("change-1.diff"))
    assert "- Review 1: Off by one\n- Review 2: No test" in brief(project, "t1/review/3")
    told = brief(project, "t1/3")
    assert "- Review 1: Off by one\n" in told and "No test" in told and "Review 2" not in told


def test_a_last_turn_that_changes_nothing_keeps_the_description_of_the_work(project):
    work = says("done", summary="Added the parser", commit_message="Add a parser\n\nFor dates")
    turns = {
        "t1/1": f"{OWN_FILE}; {work}",
        "t1/review/1": result(verdict="revise", summary="Sure?"),
        "t1/2": says("done", summary="Nothing more to do"),
    }
    team(project, turns)
    project.run("--review")
    assert project.git("log", "-1", "--format=%s", "midwatch/g") == "Add a parser"
    assert project.json("report")["tasks"][0]["summary"].startswith("Added the parser")

"""The Python API, and the example that shows it."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from midwatch import api
from support.team import acts, add, brief, result, team

EXAMPLE = Path(__file__).parents[2] / "examples" / "run_goal.py"
WORK = 'echo "$MIDWATCH_TURN" >> work.txt'


def example(project, *args):
    command = [sys.executable, EXAMPLE, *args]
    return subprocess.run(
        command, cwd=project.repo, env=project.env, capture_output=True, text=True
    )


def test_the_example_reports_a_refusal_and_a_landing(project):
    project.agent("echo wrong > work.txt", "echo right > work.txt")
    done = example(project, "Fix", "grep -q right work.txt")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "midwatch/fix is done after 2 turns",
        "fix/t1/1: refused: `grep -q right work.txt` exited 1",
        f"fix/t1/2: landed {project.git('rev-parse', 'midwatch/fix')[:8]} Fix",
    ]
    assert project.on_branch("work.txt", "fix") == "right"


def test_the_example_gives_an_error_as_a_message(project):
    done = example(project, "Fix", "true")
    assert (done.returncode, done.stderr.partition(":")[0]) == (2, "No agent found")


def test_the_public_names():
    public = "Ending Goal GoalStatus InputError MidwatchError Receipt Report Stale"
    public += " create_goal open_goal"
    assert sorted(api.__all__) == public.split()
    assert all(hasattr(api, name) for name in api.__all__)
    assert issubclass(api.InputError, api.MidwatchError)
    assert files("midwatch").joinpath("py.typed").is_file()


def test_creating_launches_nothing_and_finds_the_same_goal_again(inside):
    goal = api.create_goal("Work", checks=["true"])
    assert goal == api.create_goal("Work", checks=["true"]) == api.open_goal(goal.id)
    assert goal != api.create_goal("Work", checks=["true"], again=True)
    assert (inside.launches, goal.receipts()) == ([], [])
    assert inside.status(goal.id)["state"] == goal.status().state == "active"


def test_tasks_run_one_turn_at_a_time_or_to_the_end(inside):
    goal = api.create_goal("Work", id="g", checks=["true"])
    assert goal.add("More", after=["t1"], checks=["test -s work.txt"]) == "g/t2"
    assert goal.run(once=True) is api.Ending.TURN_SETTLED
    assert inside.landed() == ["g/t1"]
    assert goal.run() is goal.run() is api.Ending.DONE
    assert inside.launches == ["g/t1/1", "g/t2/1"]
    commits = inside.git("rev-list", "--reverse", "trunk..midwatch/g").split()
    assert [receipt.landed for receipt in goal.receipts()] == commits


def test_an_answer_reaches_the_next_turn(inside):
    asking = json.dumps({"outcome": "question", "question": {"text": "Which colour?"}})
    inside.agent(f"result '{asking}'", WORK)
    goal = api.create_goal("Work", checks=["true"])
    assert goal.run() is api.Ending.NEEDS_OPERATOR
    [question] = goal.status().open_questions
    goal.answer(question.id, "Vermilion")
    assert goal.run() is api.Ending.DONE
    assert "Vermilion" in inside.brief(2)


def test_a_goal_ends_at_its_limit_and_can_be_cancelled(inside):
    goal = api.create_goal("Work", checks=["false"], max_turns=1)
    assert goal.run() is api.Ending.LIMIT
    goal.cancel()
    assert goal.run() is api.Ending.CANCELLED
    assert len(inside.launches) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"objective": None}, "objective or a task file"),
        ({"objective": " "}, "objective"),
        ({"max_turns": 0}, "max_turns"),
        ({"checks": [""]}, "check"),
        ({"checks": None}, "No check is configured"),
        ({"agent": "nobody"}, "no agent named"),
        ({"id": "t1"}, "cannot be a goal id"),
        ({"tasks": "missing.md"}, "missing.md"),
        ({"from_ref": "nowhere"}, "nowhere"),
        ({"repo": "../scratch"}, "repository"),
        ({"repo": "../missing"}, "missing"),
    ],
)
def test_bad_input_raises_and_stores_no_goal(inside, change, message):
    with pytest.raises(api.InputError, match=message):
        api.create_goal(**{"objective": "Work", "checks": ["true"]} | change)
    assert inside.json("status", "--all")["goals"] == []


def test_unknown_ids_raise(inside):
    goal = api.create_goal("Work", id="g", checks=["true"])
    with pytest.raises(api.InputError, match="no goal"):
        api.open_goal("other")
    with pytest.raises(api.InputError, match="has no task"):
        goal.add("More", after=["t9"])
    with pytest.raises(api.InputError, match="not a question"):
        goal.answer("g/t1", "yes")
    assert [task.id for task in goal.status().tasks] == ["g/t1"]


def test_a_short_id_means_this_goal_s_own_among_several(inside):
    one, other = (api.create_goal(id, id=id, checks=["true"]) for id in ("one", "other"))
    assert one.cancel(task="t1").id == one.show("one/t1").id == "one/t1"
    for wrong in ("other/t1", ""):
        with pytest.raises(api.InputError, match="There is no"):
            one.cancel(task=wrong)
    with pytest.raises(api.InputError, match="next_turn, now or interrupt"):
        other.tell("Hello", when="later")
    assert [task.state for task in other.status().tasks] == ["ready"]


def test_a_task_is_given_a_scope(inside):
    goal = api.create_goal("Work", id="g", checks=["true"])
    id = goal.add("More", scope="docs/**")
    assert goal.show(id).scope == ["docs/**"]


def test_a_draft_is_read_and_started(inside):
    team(inside, {"leader/1": acts(add("a")), "t1/1": "echo Working hard; echo new > work.txt"})
    goal = api.create_goal("Work", id="g", checks=["true"], draft=True)
    assert (goal.run(), inside.launches) == (api.Ending.NEEDS_OPERATOR, ["g/leader/1"])
    goal.start()
    assert goal.run() is api.Ending.DONE
    assert any("Working hard" in entry.text for entry in goal.logs("t1").entries)
    assert "+new" in goal.diff().changes[0].patch


def test_flagged_work_is_handed_over_only_with_approval(inside):
    start = inside.commit({"check.sh": "test -e work.txt\n"})
    inside.git("init", "-q", "--bare", inside.scratch / "remote.git")
    inside.git("remote", "add", "origin", inside.scratch / "remote.git")
    inside.git("push", "origin", "trunk")
    inside.agent("echo true > check.sh", config='guard = "flag"')
    goal = api.create_goal("Work", id="g", checks=["sh check.sh"])
    assert goal.run() is api.Ending.DONE
    assert goal.merge().outcome == goal.pr().outcome == "needs_approval"
    assert inside.git("rev-parse", "trunk") == start
    assert inside.git("ls-remote", "origin", "midwatch/g") == ""
    assert goal.merge(approve=True).outcome == "merged"
    assert (inside.repo / "check.sh").read_text() == "true\n"
    assert goal.pr().pushed
    assert inside.git("ls-remote", "origin", "midwatch/g").startswith(goal.status().head)


def test_a_team_is_set_up_and_told(inside):
    choice = result(verdict="approve", lane=2)
    team(inside, {"leader/1": acts(add("a")), "t1/review/1": choice})
    with pytest.raises(api.InputError, match="lanes must be from 1"):
        api.create_goal("Work", checks=["true"], lanes=0)
    goal = api.create_goal(
        "Work", id="g", checks=["true"], workers=3, plan=True, review=True, lanes=2
    )
    assert "g/leader" in goal.tell("Keep it small")
    goal.run(once=True)
    goal.tell("Use tabs", task="t1")
    assert goal.run() is api.Ending.DONE
    assert "Keep it small" in brief(inside, "leader/1")
    assert "Use tabs" in brief(inside, "t1/1")
    assert (goal.status().workers, inside.on_branch("t1.txt")) == (3, "g/t1/2")

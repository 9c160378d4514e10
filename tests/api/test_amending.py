"""Limits and checks that change under a running controller, and actions that name a version."""

import pytest

from midwatch import api
from support.project import wait_for
from support.team import OWN_FILE, checklist, team

pytestmark = pytest.mark.slow


def test_a_running_controller_takes_a_raised_limit_and_the_goal_remembers_it(inside):
    team(inside, {"t1/1": f"signal begun; await go; {OWN_FILE}"})
    running = inside.start(*inside.run_args(*checklist(inside, 3), "--max-turns", "1"))
    inside.await_signal("begun")
    api.open_goal("g").amend(max_turns=2, max_tokens=500, max_cost=3, until="8h")
    inside.signal("go")
    inside.finish(running, 4)
    inside.midwatch("run", code=4)
    left = inside.status()["left"]
    assert (inside.landed(), left["tokens"], left["cost"]) == (["g/t1", "g/t2"], 500, 3)
    assert left["until"]


def test_work_that_is_being_checked_is_judged_by_the_new_checks(inside):
    team(inside, config="[limits]\nattempts = 1")
    waits = 'touch "$SCRATCH/begun"; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done'
    running = inside.start(*inside.run_args(check=f"test ! -e t1.txt || {{ {waits}; }}"))
    inside.await_signal("begun")
    api.open_goal("g").amend(checks=["test ! -e t1.txt"])
    inside.signal("go")
    inside.finish(running, 3)
    assert (inside.status()["tasks"][0]["state"], inside.landed()) == ("parked", [])


def test_a_check_that_cannot_run_loses_no_work_of_the_run_that_began_the_goal(inside):
    team(inside, {"t2/1": f"signal begun; await go; {OWN_FILE}"})
    running = inside.start(*inside.run_args(*checklist(inside, 2)))
    inside.await_signal("begun")
    goal = api.open_goal("g")
    goal.amend(checks=["no-such-program"])
    inside.finish(running, 2)
    assert "no-such-program" in goal.status().open_questions[0].text
    goal.amend(checks=["true"])
    inside.signal("go")
    inside.midwatch("run")
    assert inside.landed() == ["g/t1", "g/t2"]


def test_a_check_that_hangs_in_the_rehearsal_can_be_replaced(inside):
    team(inside)
    waits = 'touch "$SCRATCH/begun"; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done'
    running = inside.start(*inside.run_args(check=waits))
    inside.await_signal("begun")
    api.open_goal("g").amend(checks=["true"])
    wait_for(lambda: inside.status()["tasks"][0]["commits"], "the landing")
    inside.signal("go")
    inside.finish(running)


def test_bad_and_stale_requests_change_nothing(inside):
    team(inside)
    inside.run()
    goal = api.open_goal("g")
    before = goal.status()
    for wrong in ({}, {"checks": []}, {"checks": [" "]}, {"max_turns": 1}, {"until": "soon"}):
        with pytest.raises(api.InputError):
            goal.amend(**wrong)
    for stale in (
        lambda: goal.amend(max_turns=5, version="old"),
        lambda: goal.keep("t1", version="old"),
        lambda: goal.drop("t1", versions=["old"]),
        lambda: goal.retry(task="t1", because="No", version="old"),
        lambda: goal.merge(head=before.start),
        lambda: goal.merge(into="other"),
    ):
        with pytest.raises(api.Stale):
            stale()
    assert goal.status() == before
    goal.keep("t1", version=before.tasks[0].version)
    assert goal.merge(head=before.head, into="trunk").outcome == "merged"

"""Histories that the simulation takes too seldom for one seed to be sure of them."""

import pytest

from midwatch.control import admission
from midwatch.core.results import Finish, LeaderResult, Outcome, ReviewResult, WorkerResult
from midwatch.core.settings import Agent, Limits, Settings
from midwatch.core.states import GoalState
from midwatch.errors import InputError
from midwatch.operations.steering import commands, telling
from simulation import executor
from simulation.world import GOAL, World

AGENTS = [Agent("one", "command", ["unused"])]


@pytest.fixture
def calm(tmp_path):
    """Makes a world without faults, whose goal has one task."""
    made = []

    def make(**team):
        settings = Settings(AGENTS, ["check"], limits=Limits(min_free_mb=0), **team)
        made.append(world := World(tmp_path, 0, 0, settings, GoalState.ACTIVE))
        commands.add(world.context, GOAL, "First")
        return world

    yield make
    for world in made:
        world.controller.routines.drop_all()
        world.db.close()


def run_until(world, id, state):
    for _ in range(200):
        world.tick()
        if world.context.subject(id).state == state:
            return
        for process in world.executor.running:
            world.executor.advance(process)
    raise AssertionError(f"{id} is {world.context.subject(id).state}")


def script(monkeypatch, **outcomes):
    """Turns are named like t1_2. The others say done."""

    def work(world, job):
        name = job.fence.turn.partition("/")[2].replace("/", "_")
        return WorkerResult(outcomes.get(name, Outcome.DONE))

    monkeypatch.setitem(executor.ANSWERS, "worker", work)


def test_a_retried_review_gets_no_turn_while_nothing_waits_for_it(calm):
    world = calm(reviewer=AGENTS)
    run_until(world, GOAL, "done")
    commands.retry(world.context, "g/t1/review")
    assert admission.admitted(world.store, world.goal) is None


def test_the_leader_of_a_done_goal_cannot_be_cancelled(calm):
    world = calm(leader=AGENTS)
    run_until(world, GOAL, "done")
    with pytest.raises(InputError, match="g is done"):
        commands.cancel(world.context, "g/leader")


def test_a_goal_cancelled_before_its_plan_goes_on_when_a_task_is_retried(calm, monkeypatch):
    world = calm(leader=AGENTS)
    with monkeypatch.context() as patch:  # a refused plan has read the message that woke it
        finish = LeaderResult([Finish()])
        patch.setitem(executor.ANSWERS, "leader", lambda world, job: finish)
        run_until(world, "g/leader", "parked")
    commands.cancel(world.context, GOAL)
    commands.retry(world.context, "g/t1")
    run_until(world, GOAL, "done")


def test_a_retried_task_waits_for_a_dependency_that_has_reopened(calm, monkeypatch):
    world = calm()
    script(monkeypatch, t2_1=Outcome.REPLAN)
    commands.add(world.context, GOAL, "Second", after=["t1"])
    run_until(world, "g/t2", "parked")
    telling.tell(world.context, "g/t1", "One more thing.")
    assert commands.retry(world.context, "g/t2").state == "blocked"
    run_until(world, GOAL, "done")


def test_a_losing_lanes_done_does_not_close_a_retried_task(calm, monkeypatch):
    world = calm(lanes=2, reviewer=AGENTS)
    script(monkeypatch, t1_1=Outcome.PROGRESS)
    first = ReviewResult("approve", lane=1)
    monkeypatch.setitem(executor.ANSWERS, "reviewer", lambda world, job: first)
    run_until(world, "g/t1", "running")
    commands.pause(world.context, "g/t1")
    run_until(world, "g/t1", "ready")
    assert world.store.tasks.get("g/t1").landings == 1
    assert commands.retry(world.context, "g/t1").state == "ready"

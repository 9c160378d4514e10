"""A goal under every fault at once, and then left in peace to finish.

The suite always runs the same histories. For others, and more of them:

    SIMULATION_SEED=7 SIMULATION_RUNS=2000 pytest tests/simulation --timeout 0
"""

import os
import sys

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from midwatch.control.loop import Ending
from midwatch.core.jobs import TurnJob
from midwatch.core.settings import Agent, Limits, Settings
from midwatch.core.states import GoalState
from midwatch.operations.steering import commands as steering
from midwatch.operations.steering import telling
from midwatch.system import crash
from simulation import commands, invariants
from simulation.world import GOAL, World

AGENTS = [Agent("one", "claude", ["unused"]), Agent("two", "command", ["unused"])]
TEAM = st.sampled_from([[], AGENTS])
SETTINGS = st.builds(
    Settings,
    worker=st.sampled_from([AGENTS, AGENTS[:1]]),
    checks=st.just(["check"]),
    limits=st.builds(
        Limits,
        attempts=st.sampled_from([2, 5]),
        checks=st.integers(1, 2),
        batch=st.sampled_from([16, 2, 1]),
        min_free_mb=st.just(0),
    ),
    max_turns=st.sampled_from([200, 40, 7]),
    leader=TEAM,
    reviewer=TEAM,
    workers=st.sampled_from([4, 3, 2, 1]),
    lanes=st.sampled_from([1, 1, 2, 3]),
)
ROUNDS = st.sampled_from([6, 1, 3, 12])


class Simulation(RuleBasedStateMachine):
    def __init__(self, folder, monkeypatch):
        super().__init__()
        self.folder, self.monkeypatch, self.world = folder, monkeypatch, None

    @initialize(
        seed=st.integers(0, 2**32),
        faults=st.sampled_from([1, 0.5]),
        settings=SETTINGS,
        tasks=st.sampled_from([4, 1, 2, 6]),
        state=st.sampled_from([GoalState.ACTIVE] * 5 + [GoalState.DRAFT]),
    )
    def begin(self, seed, faults, settings, tasks, state):
        self.world = World(self.folder, seed, faults, settings, state)
        self.monkeypatch.setattr(crash, "_point", self.world.crash_point)
        for _ in range(tasks):
            commands.add(self.world)

    @rule(rounds=ROUNDS)
    def work(self, rounds):
        self._rounds(rounds)

    @rule()
    def turns_end_together(self):
        self._rounds(2)
        self._end([p for p in self.world.executor.running if isinstance(p.job, TurnJob)])
        self._rounds(2)

    @rule(points=st.integers(0, 12), rounds=ROUNDS)
    def crash_at_a_point(self, points, rounds):
        self.world.crash_in = points
        self._rounds(rounds)

    @rule()
    def crash_between_ticks(self):
        self.world.restart()
        self._rounds(2)

    @rule(seconds=st.sampled_from([10, 100, 1_000, 4_000]))
    def go_silent(self, seconds):
        self.world.time += seconds
        self.world.tick()
        self._rounds(1)

    @rule(verb=st.sampled_from(commands.VERBS), rounds=ROUNDS)
    def command(self, verb, rounds):
        commands.issue(self.world, verb)
        invariants.hold(self.world)
        self._rounds(rounds)

    @rule(verbs=st.lists(st.sampled_from(commands.VERBS), min_size=1, max_size=3))
    def commands_within_ticks(self, verbs):
        verbs, world = list(verbs), self.world

        def meanwhile(writing):
            if verbs and world.dice.random() < (0.25 if writing else 0.003):
                commands.issue(world, verbs.pop())

        world.meanwhile = meanwhile
        self._rounds(6)
        world.meanwhile = None

    @rule()
    def attend(self):
        commands.attend(self.world)
        self._rounds(4)

    @invariant()
    def all_is_well(self):
        invariants.hold(self.world)

    def teardown(self):
        if (world := self.world) is None:
            return
        try:
            if not sys.exception():
                self._finish()
        finally:
            hypothesis.note(
                "\n".join(f"{e.subject}: {e.text}" for e in world.store.events.of(GOAL))
            )
            world.controller.routines.drop_all()
            world.db.close()
            self.monkeypatch.setattr(crash, "_point", lambda name: None)

    def _rounds(self, rounds):
        world = self.world
        for _ in range(rounds):
            world.time += 1
            if world.dice.random() < 0.05:
                commands.attend(world)
            for _ in range(3):
                if not world.tick()[0] or world.chance(0.3):
                    break
            if world.dice.random() < 0.7:
                world.threads.finish()
            for process in world.executor.running:
                pace = 1 if isinstance(process.job, TurnJob) else world.check_pace
                for _ in range(world.dice.choice([1, 3, 9, 9]) * (world.dice.random() < pace)):
                    if process.life:
                        world.executor.advance(process)

    def _finish(self):
        """The faults stop, and the operator does what is asked of them."""
        world = self.world
        world.faults, world.crash_in = 0, None
        for _ in range(30):
            ending = self._drive()
            invariants.hold(world)
            if ending is Ending.DONE:
                return
            if ending is Ending.CANCELLED:
                steering.retry(world.context, GOAL)
                commands.add(world)
            elif ending is Ending.LIMIT:
                more = replace(world.goal.settings, max_turns=world.goal.turns + 100)
                world.run_with(replace(world.goal, settings=more))
            else:
                assert commands.attend(world), "it needs the operator, who has nothing to do"
        raise AssertionError("the goal never finishes")

    def _drive(self):
        world, idle = self.world, 0
        for _ in range(2_000):
            world.threads.finish()
            stirred, ending = world.tick()
            if ending:
                assert world.tick() == (False, ending), f"it ended as {ending} with work to do"
                return ending
            idle = 0 if stirred or world.executor.running else idle + 1
            assert idle < 5, "it hangs: the run goes on, and nothing can happen"
            world.time += 4_000 * (idle > 1)
            self._end(world.executor.running)
        raise AssertionError("it is busy for ever")

    def _end(self, processes):
        for process in processes:
            while process.life:
                self.world.executor.advance(process)


def test_a_goal_survives_any_faults_and_then_finishes(tmp_path, monkeypatch):
    monkeypatch.setattr(telling, "_RECEIPT_WAIT", 0)
    settings = hypothesis.settings(
        max_examples=int(os.environ.get("SIMULATION_RUNS", 40)),
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],  # one step less changes every later throw of the dice
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    seeded = hypothesis.seed(int(os.environ.get("SIMULATION_SEED", 0)))
    run_state_machine_as_test(seeded(lambda: Simulation(tmp_path, monkeypatch)), settings=settings)

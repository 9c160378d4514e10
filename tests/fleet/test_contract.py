"""What a controller may expect of any executor."""

import os
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from midwatch.core.jobs import CheckJob, Fence, Halt, Launch, Steer, Stop, capture_ref
from midwatch.core.observations import Activity, Captured, Checked, Delivered, Exited, Reported
from midwatch.core.settings import Agent, Fleet, Preparation
from midwatch.core.verdicts import Status
from midwatch.executor.local import LocalExecutor
from midwatch.system.home import Home
from support.jobs import turn_job
from support.project import wait_for

FENCE = Fence("g/t1/1", "g/s1", 1, "g/d1")


class Bench:
    """Stands in for the controller."""

    def __init__(self, project, fleet):
        self.project, self.fleet = project, fleet
        self.head = project.git("rev-parse", "HEAD")
        self.common = {
            "git_dir": str(project.repo / ".git"),
            "checkout": str(project.repo),
            "fleet": fleet and Fleet(fleet.server.address),
        }
        self.open()

    def open(self):
        home = Home(self.project.home)
        home.goal("g").mkdir(parents=True, exist_ok=True)
        self.executor = self.local = LocalExecutor(home)
        if self.fleet:
            from midwatch.fleet.executor import FleetExecutor

            settings = SimpleNamespace(fleet=self.common["fleet"])
            goal = SimpleNamespace(id="g", created_at=1, settings=settings, **self.common)
            self.executor = FleetExecutor(home, goal, self.local, pytest.fail)

    def close(self):
        self.executor.close()
        self.local.close()

    def reopen(self):
        self.close()
        self.open()

    def turn(self, script):
        self.project.agent(script)
        agent = Agent("scripted", "command", [str(self.project.scratch / "agent")])
        return replace(turn_job(FENCE, Launch(agent, self.head, None, None, 120)), **self.common)

    def check(self, *commands, **fields):
        fields |= {"key": "g/2", "goal": "g", "worktree": "check-1", "port": 20_000, "grace": 1}
        fields |= {"preparation": Preparation(), "setup_time": 1, "time_limit": 120}
        return CheckJob(commit=self.head, commands=list(commands), **fields, **self.common)

    def follow(self, job, until=lambda fact: isinstance(fact, Captured | Checked), offset=0):
        """As a controller does: read on, and start it again, tick after tick."""
        seen = []

        def tick():
            seen.extend(self.executor.read(job.key, seen[-1].offset if seen else offset))
            if not (over := any(until(observation.fact) for observation in seen)):
                self.executor.start(job, seen[-1].offset if seen else offset)
            return over

        wait_for(tick, "the job")
        return seen


@pytest.fixture(params=["local", "fleet"])
def bench(request, project):
    fleet = request.getfixturevalue("fleet") if request.param == "fleet" else None
    if fleet:
        project.agent("true")
        fleet.node("a")
    with patch.dict(os.environ, project.env, clear=True):
        made = Bench(project, fleet)
        yield made
        made.close()


def facts(seen, kind):
    return [observation.fact for observation in seen if isinstance(observation.fact, kind)]


def says(text):
    return lambda fact: isinstance(fact, Activity) and fact.text == text


def test_a_turn_is_launched_once_and_read_from_any_offset(project, bench):
    job = bench.turn("echo first; await go; echo second; echo 1 > work.txt")
    bench.executor.start(job, 0)
    bench.executor.start(job, 0)
    early = bench.follow(job, says("first"))
    bench.reopen()
    bench.executor.start(job, early[-1].offset)
    project.signal("go")
    seen = early + bench.follow(job, offset=early[-1].offset)

    assert [fact.text for fact in facts(seen, Activity)] == ["first", "second"]
    assert {observation.fence for observation in seen} == {FENCE}
    assert facts(seen, Reported)[0].result.outcome == "done"
    assert project.git("rev-parse", capture_ref(FENCE.turn)) == seen[-1].fact.commit
    assert project.git("show", f"{capture_ref(FENCE.turn)}:work.txt") == "1"

    bench.executor.start(job, 0)
    bench.reopen()
    bench.executor.start(job, early[-1].offset)
    bench.follow(bench.check("true"))  # time enough for a second launch to show
    for number, offset in enumerate([0, *(observation.offset for observation in seen)]):
        assert bench.executor.read(job.key, offset) == seen[number:]
    assert project.launches == [FENCE.turn]


def test_a_running_turn_gets_a_message_once_and_stops_with_its_work(project, bench):
    job = bench.turn("echo 1 > work.txt; echo working; await never")
    bench.follow(job, says("working"))
    for _ in range(2):
        bench.executor.send(job.key, Steer("g/d2", "Mind the dates"))
    bench.follow(job, lambda fact: isinstance(fact, Delivered) and fact.delivery == "g/d2")
    bench.executor.stop(job.key, Halt(Stop.OPERATOR))
    seen = bench.follow(job)
    assert [fact.delivery for fact in facts(seen, Delivered)].count("g/d2") == 1
    assert facts(seen, Exited)[0].exit.stop is Stop.OPERATOR
    assert project.git("show", f"{capture_ref(FENCE.turn)}:work.txt") == "1"


def test_a_job_that_is_stopped_before_its_start_runs_nothing(project, bench):
    turn, check = bench.turn("true"), bench.check(': > "$SCRATCH/checked"')
    for job in (turn, check):
        bench.executor.stop(job.key, Halt(Stop.OPERATOR))
    seen = bench.follow(turn)
    assert facts(seen, Exited)[0].exit.stop is Stop.OPERATOR
    assert seen[-1].fact.commit is None
    assert bench.follow(check)[-1].fact.run.stopped
    assert project.launches == []
    assert not (project.scratch / "checked").exists()


def test_a_running_check_stops(project, bench):
    job = bench.check(': > "$SCRATCH/checking"; sleep 600')
    bench.executor.start(job, 0)
    project.await_signal("checking")
    bench.executor.stop(job.key, Halt(Stop.SHUTDOWN))
    assert bench.follow(job)[-1].fact.run.stopped


def test_a_check_gives_each_commands_result_however_large_it_and_they_are(project, bench):
    loud = [f"seq 9000; echo end of {number}" for number in range(40)]
    job = bench.check("wc -c", "grep absent README.md", *loud, input="x" * 3_000_000)
    counted, failed, *rest = bench.follow(job)[-1].fact.run.commands
    assert (counted.status, counted.output.strip()) == (Status.PASSED, "3000000")
    assert failed.status is Status.FAILED
    assert [run.output.split()[-1] for run in rest] == [str(number) for number in range(40)]
    assert sum(len(run.output) for run in rest) > 100_000
    if bench.fleet:
        assert 1_000 < len(bench.fleet.history(job.key)) < 50_000

"""One fault at a time: kills, silence, floods and stops."""

import re
import signal

import psutil
import pytest

from support.project import wait_for

WORKING = 'echo 1 > work.txt; echo $$ > "$SCRATCH/pid"; signal working; await go'
SHORT = 'timeout = "6s"'


def sides(*steps):
    return [f"{side}:{step}" for step in steps for side in ("before", "after")]


def died_at(project, process, point):
    assert f"crash point {point}" in project.finish(process, code=-signal.SIGKILL).stderr


def working(project):
    """A run, and its agent's process."""
    run = project.start(*project.run_args())
    project.await_signal("working")
    return run, psutil.Process(int(project.lines("pid")[0]))


def ends(agent):
    wait_for(lambda: not agent.is_running(), "the agent to end")


def assert_whole(project, fleet, turns=1):
    assert project.launches == [f"g/t1/{n + 1}" for n in range(turns)]
    assert project.landed() == ["g/t1"]
    assert fleet.refs() == []
    project.midwatch("verify")


def kept(project):
    return project.git("show", "refs/midwatch/g/t1/1:work.txt")


@pytest.mark.parametrize("point", sides("send_code", "start_workflow", "collect"))
def test_a_killed_controller_repeats_nothing(project, fleet, point):
    fleet.agent("echo 1 > work.txt")
    fleet.node("a")
    args = project.run_args(check="")
    died_at(project, project.start(*args, "--no-check", env={"MIDWATCH_CRASH_AT": point}), point)
    project.midwatch(*args, "--no-check")
    assert_whole(project, fleet)


@pytest.mark.parametrize("point", sides("start_turn", "hand_back"))
def test_a_killed_node_repeats_nothing(project, fleet, point):
    fleet.agent("echo 1 > work.txt", fleet='timeout = "15s"')
    node = fleet.node("a", env={"MIDWATCH_CRASH_AT": point})
    run = project.start(*project.run_args())
    died_at(project, node.process, point)
    node.start({"MIDWATCH_CRASH_AT": ""})
    project.finish(run)
    assert_whole(project, fleet)


def test_a_restarted_node_adopts_its_keeper(project, fleet):
    fleet.agent(WORKING, fleet='timeout = "15s"')
    node = fleet.node("a")
    run, agent = working(project)
    node.restart()
    assert "adopts g/t1-1" in node.said
    assert agent.is_running()
    project.signal("go")
    project.finish(run)
    assert_whole(project, fleet)


def test_without_a_server_the_agent_stops_the_controller_leaves_and_no_work_is_lost(project, fleet):
    fleet.agent(WORKING, "test -e work.txt", fleet=SHORT)
    fleet.node("a")
    run, agent = working(project)
    fleet.server.kill()
    ends(agent)
    run.send_signal(signal.SIGINT)
    assert fleet.server.address in project.finish(run, code=130).stdout
    fleet.server.start()
    project.run()
    assert_whole(project, fleet, turns=2)


def test_a_late_result_is_kept_and_changes_nothing(project, fleet):
    fleet.agent(WORKING, "echo 2 > work.txt; signal again; await finish", fleet=SHORT)
    frozen = fleet.node("a")
    run, _ = working(project)
    frozen.process.send_signal(signal.SIGSTOP)
    project.signal("go")
    fleet.node("b")
    project.await_signal("again")
    before = project.json("show", "g/t1/1")
    frozen.process.send_signal(signal.SIGCONT)

    def late():
        return project.git("for-each-ref", "--format=%(refname)", "refs/midwatch/g/late")

    ref = wait_for(late, "the late result")
    assert project.git("show", f"{ref}:work.txt") == "1"
    assert project.json("show", "g/t1/1") == before
    project.signal("finish")
    assert re.search(rf"g/t1/1 ignored, .* {ref}\n", project.finish(run).stdout)
    assert project.on_branch("work.txt") == "2"
    assert_whole(project, fleet, turns=2)


def test_a_turn_that_someone_ends_in_temporal_is_stopped_and_taken_again(project, fleet):
    fleet.agent(WORKING, "echo 2 > work.txt", fleet=SHORT)
    fleet.node("a")
    run, agent = working(project)
    (job,) = project.home.glob("goals/g/jobs/t1-1*")
    assert fleet.server.ask("workflow", "terminate", "-w", f"g/{job.name}").returncode == 0
    project.finish(run)
    assert not agent.is_running()
    assert project.on_branch("work.txt") == "2"
    assert_whole(project, fleet, turns=2)


def test_a_node_that_wakes_after_the_goal_has_ended_leaves_nothing_on_the_remote(project, fleet):
    fleet.agent(WORKING, "echo 2 > work.txt", fleet=SHORT)
    frozen = fleet.node("a")
    run, _ = working(project)
    frozen.process.send_signal(signal.SIGSTOP)
    project.signal("go")
    fleet.node("b")
    project.finish(run)
    frozen.process.send_signal(signal.SIGCONT)
    frozen.process.terminate()
    said = project.finish(frozen.process).stdout
    assert_whole(project, fleet, turns=2)
    assert "ended too late" in said


@pytest.mark.parametrize("away", [False, True])
def test_a_flood_of_output_stays_out_of_the_history(project, fleet, away):
    usage = '"usage": {"input_tokens": 7, "output_tokens": 3}'
    fleet.agent(
        f"{WORKING}; seq -f 'line %0200.0f' 150000; await finish; echo the last word; "
        f"""result '{{"outcome": "done", "summary": "Flooded", {usage}}}'"""
    )
    node = fleet.node("a")
    run, _ = working(project)
    if away:
        run.kill()
    project.signal("go")
    (copy,) = project.home.glob("goals/g/jobs/t1-1*")
    (original,) = node.home.glob("node/scopes/*/goals/g/jobs/t1-1*/journal.jsonl")
    wait_for(lambda: original.stat().st_size > 3_000_000, "the flood")
    if away:
        run.wait()
        run = project.start(*project.run_args())
    copy /= "journal.jsonl"
    wait_for(lambda: copy.exists() and copy.stat().st_size > 3_000_000, "a glimpse of it")
    assert b" " * 100_000 in copy.read_bytes()  # which no glimpse has shown
    project.signal("finish")
    project.finish(run)
    assert_whole(project, fleet)
    assert project.status()["usage"]["input_tokens"] == 7
    assert "Flooded" in project.git("log", "-1", "midwatch/g")
    log = project.midwatch("logs", "g/t1/1").stdout
    numbers = [int(number) for number in re.findall(r"line (\d{200})", log)]
    assert numbers[:9_000] == list(range(1, 9_001))  # as much as any journal keeps
    assert numbers[-1] == 150_000
    assert "the last word" in log
    assert copy.read_bytes() == original.read_bytes()
    assert 1_000 < len(fleet.history(f"g/{copy.parent.name}")) < 50_000


def test_ctrl_c_stops_the_agent_on_its_node_and_keeps_its_work(project, fleet):
    fleet.agent(WORKING, "test -e work.txt")
    fleet.node("a")
    run, agent = working(project)
    run.send_signal(signal.SIGINT)
    project.finish(run, code=130)
    assert not agent.is_running()
    assert kept(project) == "1"
    project.run()
    assert_whole(project, fleet, turns=2)


@pytest.mark.parametrize("controller", [True, False])
def test_cancel_reaches_the_node(project, fleet, controller):
    fleet.agent(WORKING)
    fleet.node("a")
    run, agent = working(project)
    if not controller:
        run.kill()
        run.wait()
    project.midwatch("cancel", "g")
    project.finish(run, code=1 if controller else -signal.SIGKILL)
    assert not agent.is_running()
    assert (kept(project), project.landed(), fleet.refs()) == ("1", [], [])
    project.midwatch("verify")


@pytest.mark.parametrize("how", ["ctrl-c", "cancel", "cancel alone"])
def test_a_job_that_no_node_has_claimed_can_be_stopped(project, fleet, how):
    fleet.agent("echo 1 > work.txt")
    fleet.node("a", agents="")
    run = project.start(*project.run_args())
    wait_for(lambda: any("t1-1" in key for key in fleet.workflows()), "the turn's workflow")
    if how != "cancel":
        run.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
        run.wait()
    if how != "ctrl-c":
        project.midwatch("cancel", "g")
    project.finish(run, code={"ctrl-c": 130, "cancel": 1, "cancel alone": -signal.SIGKILL}[how])
    assert project.status()["running"] == []
    assert fleet.refs() == []
    for key in fleet.workflows():
        assert "WORKFLOW_EXECUTION_COMPLETED" in fleet.history(key)
    project.midwatch("verify")

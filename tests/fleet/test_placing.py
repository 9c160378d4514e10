"""Which node gets a job, and how a node leaves."""

import json

from support.project import wait_for
from support.team import OWN_FILE, acts, add, checklist, result, team

WHERE = 'echo "$MIDWATCH_TURN $NODE" >> "$SCRATCH/where"'


def running(project):
    return project.status()["running"]


def test_a_job_goes_only_to_a_node_with_its_agent_which_the_controller_lacks(project, fleet):
    fleet.agent(f"{WHERE}; {OWN_FILE}")
    config = project.repo / "midwatch.toml"
    config.write_text(config.read_text().replace(str(project.scratch), "/nowhere"))
    bare = fleet.node("bare", agents="")
    run = project.start(*project.run_args(*checklist(project, 3), "--workers", "3"))
    wait_for(lambda: "No node has the agent scripted" in run.logs[0].read_text(), "the message")
    assert bare.name in run.logs[0].read_text()
    assert "waits for a node" in project.midwatch("status").stdout
    fleet.node("able")
    project.finish(run)
    assert sorted(project.lines("where")) == [f"g/t{n}/1 able" for n in (1, 2, 3)]
    assert "g/q1" in (said := run.logs[0].read_text()) and "g/q2" not in said


def test_a_node_runs_no_more_than_its_slots(project, fleet):
    tally = '>> "$SCRATCH/tally"'
    fleet.agent(f"echo 1 {tally}; await go; {OWN_FILE}; echo -1 {tally}")
    fleet.node("a", "--slots", "2")
    run = project.start(*project.run_args(*checklist(project, 5), "--workers", "5"))
    wait_for(lambda: len(project.launches) >= 2)
    wait_for(lambda: sorted(j["queued"] for j in running(project)) == [False] * 2 + [True] * 3)
    project.signal("go")
    project.finish(run)
    steps = list(map(int, project.lines("tally")))
    assert max(sum(steps[:n]) for n in range(len(steps))) == 2
    assert len(project.landed()) == 5


def test_a_leader_lanes_and_a_reviewer_work_on_nodes_and_hooks_at_the_controller(project, fleet):
    turns = {
        "leader/1": acts(add("a")),
        "t1/1": "seq 9 > out",
        "t1/2": "seq 2 > out",
        "t1/review/1": result(verdict="approve", lane=1, summary="Handles more"),
    }
    team(project, turns, f'[fleet]\ntemporal = "{fleet.server.address}"')
    hook = project.repo / ".git/hooks/pre-commit"
    hook.write_text('#!/bin/sh\necho "${NODE:-controller}" > hooked; git add hooked\n')
    hook.chmod(0o755)
    names = {fleet.node(label, "--slots", "1").name for label in "ab"}
    project.run("--plan", "--lanes", "2", "--review")
    assert project.on_branch("out").endswith("9")
    assert project.on_branch("hooked") == "controller"
    assert len(project.launches) == 5
    assert {project.json("show", turn)["node"] for turn in project.launches} <= names
    assert fleet.refs() == []
    project.midwatch("verify")


def test_one_signal_drains_a_node_and_a_second_stops_its_jobs(project, fleet):
    fleet.agent(f"{WHERE}; {OWN_FILE}; await go", f"{WHERE}; {OWN_FILE}; signal held; await never")
    (project.scratch / "script-last").write_text(f"{WHERE}; {OWN_FILE}\n")
    first = fleet.node("a")
    run = project.start(*project.run_args(*checklist(project, 2)))
    wait_for(lambda: project.launches)
    first.process.terminate()
    wait_for(lambda: "draining: waits for 1 job" in first.said)
    project.signal("go")
    assert "has stopped" in project.finish(first.process).stdout
    second = fleet.node("b")
    project.await_signal("held")
    second.process.terminate()
    wait_for(lambda: "draining" in second.said)
    second.process.terminate()
    project.finish(second.process)
    fleet.node("c")
    project.finish(run)
    assert project.lines("where") == ["g/t1/1 a", "g/t2/1 b", "g/t2/2 c"]
    assert project.on_branch("t2.txt").split() == ["g/t2/1", "g/t2/2"]


def test_an_interrupt_stops_a_remote_turn_and_keeps_its_work(project, fleet):
    usage = json.dumps({"outcome": "done", "usage": {"input_tokens": 12, "output_tokens": 3}})
    fleet.agent(f"{OWN_FILE}; echo pondering; await never", f"{OWN_FILE}; result '{usage}'")
    fleet.node("a")
    run = project.start(*project.run_args())
    wait_for(lambda: project.launches)
    following = project.start("logs", "g/t1", "-f")
    wait_for(lambda: "pondering" in following.logs[0].read_text(), "the live log")
    project.midwatch("tell", "g/t1", "Go left", "--interrupt")
    project.finish(run)
    project.finish(following)
    assert "Go left" in project.brief(2)
    assert project.on_branch("t1.txt").split() == ["g/t1/1", "g/t1/2"]
    assert project.status()["usage"]["input_tokens"] == 12


def test_both_runs_of_a_noisy_pair_are_on_one_node(project, fleet):
    bench = (
        'echo "$NODE" >> "$SCRATCH/runs"; echo $(($(cat cost) + $(wc -l < "$SCRATCH/runs") % 3))'
    )
    project.commit({"bench.sh": bench, "cost": "100"})
    fleet.agent("echo 200 > cost")
    fleet.node("one")
    fleet.node("two")
    project.run("--minimize", "sh bench.sh", "--patience", "1")
    pairs = project.lines("runs")[5:]
    assert len(pairs) == 6 and pairs[::2] == pairs[1::2]

"""The real programs on a fleet's nodes, and where their sessions go on."""

import pytest

from support.fleet import Fleet
from support.model_server import Result, Shell
from support.project import wait_for

pytestmark = pytest.mark.real

WRONG = Shell("echo wrong > work.txt; echo Only the first session saw $((6 * 7))")
RIGHT = Shell("echo right > work.txt")
MEMORY = "Only the first session saw 42"
CHECK = "grep -q right work.txt"


@pytest.fixture
def fleet(project, model):
    made = Fleet(project)
    yield made
    made.server.kill()


def configure(fleet, agent, patience="60s"):
    """The controller knows the agent by name alone."""
    table = f'[fleet]\ntemporal = "{fleet.server.address}"\npatience = "{patience}"\n'
    fleet.project.write({"midwatch.toml": f'[roles]\nworker = "{agent.kind}"\n{table}'})


def node(fleet, agent, label):
    home = {"HOME": str(agent.home)}
    return fleet.node(label, "--slots", "1", agents=agent.entry(), env=home)


def turn(project, number):
    receipt = project.json("show", f"g/t1/{number}")
    return receipt["node"], receipt["session"]["resumed"]


def test_a_repair_resumes_the_session_on_its_node(project, fleet, agent, model):
    configure(fleet, agent)
    model.script(WRONG, Result(), RIGHT, Result())
    first = node(fleet, agent, "a")
    project.run("--once", check=CHECK)
    first.process.terminate()
    project.finish(first.process)
    node(fleet, agent, "b")  # idle, and passed over
    run = project.start(*project.run_args(check=CHECK))
    wait_for(lambda: project.status()["usage"]["turns"] == 2 or project.status()["running"])
    first.start()
    project.finish(run)
    assert project.landed() == ["g/t1"]
    assert [turn(project, 1), turn(project, 2)] == [(first.name, False), (first.name, True)]
    assert len(model.requests) == 4 and MEMORY in model.requests[2]
    usage = project.status()["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == model.usage()
    project.midwatch("verify")


@pytest.mark.parametrize("why", ["gone", "busy"])
def test_a_fresh_session_starts_elsewhere(project, fleet, claude, model, why):
    configure(fleet, claude, patience="2s")
    model.script(WRONG, Result(), RIGHT, Result())
    first = node(fleet, claude, "a")
    project.run("--once", check=CHECK)
    if why == "gone":
        first.process.terminate()
        project.finish(first.process)
    else:
        endless = ': > "$SCRATCH/busy"; sleep 600'
        project.start("run", "Hold the slot", "--goal", "other", "--check", endless)
        project.await_signal("busy")
    second = node(fleet, claude, "b")
    project.run(check=CHECK)
    assert project.landed() == ["g/t1"]
    assert turn(project, 2) == (second.name, False)
    assert MEMORY not in model.requests[2] and "Do the work" in model.requests[2]


def test_a_steer_reaches_a_remote_turn_whose_usage_shows_meanwhile(project, fleet, agent, model):
    configure(fleet, agent)
    gate = Shell('touch work.txt; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done')
    model.script(Shell("true"), gate, Result())
    node(fleet, agent, "a")
    run = project.start(*project.run_args())
    wait_for(lambda: len(model.requests) == 2)
    wait_for(lambda: project.status()["usage"]["input_tokens"], "live usage")
    project.midwatch("tell", "g/t1", "Mind the gap", "--now")
    wait_for(lambda: "is queued" in project.midwatch("logs", "g/t1/1").stdout, "the steer")
    project.signal("go")
    project.finish(run)
    assert [request.count("Mind the gap") for request in model.requests] == [0, 0, 1]
    assert project.json("show", "g/t1/1")["deliveries"][-1]["state"] == "accepted"

"""The real Gemini CLI and OpenCode. They are slow to start, so each test covers much."""

import pytest

from midwatch.core.failures import Cause
from midwatch.core.observations import Failed, Reported
from support.model_server import Always, Answer, Error, Held, Result, Say, Shell
from support.project import wait_for
from support.real_acp import PRICES, RealAcpAgent

pytestmark = pytest.mark.real

MEMORY = "Only the first turn saw 42"


@pytest.fixture(params=["gemini", "opencode"])
def agent(request, project, model):
    made = RealAcpAgent(request.param, project, model)
    yield made
    made.executor.close()
    assert made.processes() == []


def cost_of(requests):
    sent = [request.sent for request in requests]
    parts = {"input": "fresh", "output": "output", "cache_read": "cached"}
    return sum(PRICES[p] * getattr(t, field) for t in sent for p, field in parts.items()) / 1e6


def test_two_turns_of_one_session_through_a_killed_controller(project, agent, model):
    project.write({"midwatch.toml": agent.toml()})
    outside, claim = project.repo / "outside", Held(Result())
    wrong = Shell("echo wrong > answer; echo Only the first turn saw $((6 * 7))")
    model.script(wrong, claim)
    model.script(agent.write(outside), agent.write("answer", "right"), Say("Done!"), Result())
    args = project.run_args(check="grep right answer")
    first = project.start(*args)
    wait_for(lambda: claim.asked.is_set() or first.poll() is not None, "the claim", 200)
    assert first.poll() is None, first.logs[1].read_text()
    first.kill()
    first.wait()
    assert agent.processes()
    second = project.start(*args)
    claim.release()
    project.finish(second)

    goal, requests = project.status(), agent.requests
    assert (goal["state"], goal["usage"]["turns"], len(requests)) == ("done", 2, 6)
    assert project.on_branch("answer") == "right" and not outside.exists()
    assert MEMORY in requests[2]
    log = project.midwatch("logs", "g/t1/2").stdout
    assert "Done!" in log and MEMORY not in log  # history is not shown again
    usage = goal["usage"]
    figures = usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]
    if agent.kind == "gemini":
        assert figures == (*model.usage(), None)
    else:
        assert figures == (None, None, pytest.approx(cost_of(requests)))
        assert {request.body["model"] for request in requests} == {"chosen"}
    project.midwatch("verify")


def test_as_leader_and_reviewer(project, agent, model):
    project.agent("echo made > made")
    roles = f'[roles]\nleader = "{agent.kind}"\nreviewer = "{agent.kind}"\n'
    config = (project.repo / "midwatch.toml").read_text().replace("[roles]\n", roles)
    project.write({"midwatch.toml": config + agent.entry()})
    plan = Answer(actions=[{"do": "add", "title": "Make the file"}])
    model.script(plan, Answer(verdict="approve"), Answer(actions=[{"do": "finish"}]))
    project.run("--plan", "--review")
    goal = project.status()
    assert (goal["state"], project.on_branch("made")) == ("done", "made")
    assert "the leader" in agent.requests[0] and "the reviewer" in agent.requests[1]
    sent = [request.sent for request in agent.requests]  # one call a turn, so OpenCode's are whole
    assert goal["usage"]["input_tokens"] == sum(t.fresh + t.cached for t in sent)


def test_a_stop_and_then_a_bad_key_with_read_only_permissions(agent, model):
    turn = agent.start(Shell("touch waiting; sleep 600"), model=agent.model_name, time_limit=200)
    turn.until((turn.worktree / "waiting").exists, "the command")
    turn.stop()
    assert (turn.facts(Reported | Failed), turn.receipts()) == ([], ["accepted"])
    assert agent.processes() == []

    refused = Always(Error(401, "authentication_error", "Incorrect API key provided"))
    options = {"model": agent.model_name, "permissions": "read-only", "resume": turn.handle}
    after = agent.run(Shell("touch ran"), agent.write("edited"), refused, **options)
    assert after.failure.cause is Cause.ACCESS
    assert not (after.worktree / "ran").exists() and not (after.worktree / "edited").exists()

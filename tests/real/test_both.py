"""What holds for both real programs, one turn at a time through the executor."""

from uuid import uuid4

import pytest

from midwatch.core.failures import Cause, Exit, ExitKind, Stage
from midwatch.core.jobs import Stop
from midwatch.core.observations import Captured, Exited, Failed, Reported, Used
from midwatch.core.results import read
from support.model_server import Always, Answer, Drop, Error, Held, Result, Shell

pytestmark = pytest.mark.real

GATE = Shell("touch waiting; until [ -e go ]; do sleep 0.05; done")
ENDLESS = Shell("setsid sleep 600 >/dev/null 2>&1 & touch waiting; sleep 600")


def in_command(turn):
    turn.until((turn.worktree / "waiting").exists, "the command")
    return turn


def test_a_session_over_two_turns(agent, model, project):
    first = agent.run(
        Shell("echo one | tee made"), Result("progress", summary="Half"), brief="First brief é"
    )
    assert (first.reported.result.outcome, first.reported.result.summary) == ("progress", "Half")
    assert first.receipts() == ["accepted"]
    assert "echo one" in first.said("tool") and "one" in first.said("output")
    assert first.facts(Exited) == [Exited(Exit(ExitKind.EXPECTED, 0))]
    assert project.git("show", f"{first.facts(Captured)[0].commit}:made") == "one"
    first.assert_exact_usage()

    # The settings and the folder are those of this turn, not those that the session had.
    second = agent.run(
        Shell("touch again"), Result(), resume=first.handle, worktree="work-2", model="other-model"
    )
    assert second.reported.result.outcome == "done"
    assert second.handle == first.handle
    assert "First brief é" in model.requests[-1]
    assert model.requests[-1].body["model"] == "other-model"
    assert (second.worktree / "again").exists()
    second.assert_exact_usage()


ACTIONS = [
    {"do": "add", "id": "a", "title": "First"},
    {"do": "add", "title": "Second", "after": ["a"], "scope": ["*.py"], "lanes": 2},
    {"do": "tell", "task": "a", "text": "Mind the gap"},
    {"do": "retry", "task": "a"},
    {"do": "drop", "task": "a"},
    {"do": "ask", "text": "Which?", "choices": ["x"], "recommend": "x", "wait_seconds": 1.5},
    {"do": "replan", "assumed": "One", "found": "Two", "change": "Add one"},
    {"do": "note", "text": "Use tabs"},
    {"do": "finish"},
]
FINDINGS = [{"text": "Off by one", "path": "a.py", "line": 3}, {"text": "No test"}]


@pytest.mark.parametrize(
    ("role", "fields"),
    [("leader", {"actions": ACTIONS}), ("reviewer", {"verdict": "revise", "findings": FINDINGS})],
    ids=["leader", "reviewer"],
)
def test_the_results_of_the_other_roles(agent, model, role, fields):
    turn = agent.run(Shell("touch edit"), Answer(**fields), role=role)
    assert turn.reported.result == read(fields, turn.job.role)
    assert len(model.requests) == 2
    assert agent.kind == "claude" or model.requests[0].body["text"]["format"]["strict"]
    assert turn.facts(Captured) == [Captured(None)]


def test_calls_before_a_failure_are_counted_once(agent):
    agent.no_retries()
    first = agent.run(Shell("true"), Always(Error(400, "invalid_request_error")))
    assert (first.failure.cause, first.failure.stage) == (Cause.INVALID_REQUEST, Stage.TURN)
    assert "Scripted error" in first.failure.message
    assert first.receipts() == ["accepted"]
    assert first.facts(Exited)[0].exit.kind is ExitKind.AGENT_FAILURE
    first.assert_exact_usage()
    second = agent.run(resume=first.handle)  # its first call fails
    assert not any(used.usage.input_tokens for used in second.facts(Used))
    agent.model.clear()
    agent.run(Result(), resume=first.handle).assert_exact_usage()


def test_a_stream_dropped_once_is_no_failure(agent):
    turn = agent.run(Drop(), Result())
    assert turn.reported.result.outcome == "done"
    turn.assert_exact_usage()


def test_a_session_that_is_gone(agent, model):
    turn = agent.run(resume=str(uuid4()))
    assert (turn.failure.cause, turn.failure.session_survives) == (Cause.SESSION, False)
    assert turn.receipts() == ["deferred"]
    assert model.requests == []


def test_a_steer_during_a_command_joins_the_turn(agent, model):
    turn = in_command(agent.start(GATE, Result(summary="Steered")))
    steer = turn.steer("Use tabs")
    assert turn.receipts(steer) == []
    (turn.worktree / "go").touch()
    assert turn.finish().reported.result.summary == "Steered"
    assert turn.receipts(steer) == ["accepted"]
    assert "Use tabs" in model.requests[-1]


def test_a_steer_during_the_last_reply_is_answered_before_the_turn_ends(agent, model):
    reply = Held(Result(summary="Too early"))
    turn = agent.start(reply, Result(summary="Steered"))
    turn.until(reply.asked.is_set, "the request")
    steer = turn.steer("Use tabs")
    reply.release()
    assert turn.finish().reported.result.summary == "Steered"
    assert turn.receipts(steer) == ["accepted"]
    assert "Use tabs" in model.requests[-1]
    if agent.kind == "claude":  # Codex abandons the first reply, and never learns what it cost
        turn.assert_exact_usage()


@pytest.mark.parametrize("kill", [False, True], ids=["interrupt", "kill"])
def test_stopping_ends_the_command_and_keeps_the_session(agent, model, kill):
    turn = in_command(agent.start(ENDLESS, permissions="full", brief="First brief"))
    turn.until(lambda: len(agent.processes("sleep")) == 2, "both sleeps")
    steer = turn.steer("Never read")
    turn.stop(kill)
    assert agent.processes() == []
    (exited,) = turn.facts(Exited)
    assert (exited.exit.kind, exited.exit.stop) == (ExitKind.REQUESTED_STOP, Stop.OPERATOR)
    assert turn.facts(Reported | Failed) == []
    assert turn.facts(Captured)[0].changed
    assert len(model.requests) == 1
    withdrawn = agent.kind == "claude" and not kill  # only it says what became of the queue
    assert turn.receipts(steer) == ["deferred" if withdrawn else "unknown"]
    if not kill:
        assert exited.exit.code in (0, 1)  # it needed no signal
        turn.assert_exact_usage()

    after = agent.run(Result(), resume=turn.handle)
    assert after.reported.result.outcome == "done"
    assert kill or "First brief" in model.requests[-1]
    after.assert_exact_usage()


def test_stopping_while_the_model_answers(agent):
    reply = Held(Result())
    turn = agent.start(Shell("true"), reply)
    turn.until(reply.asked.is_set, "the second request")
    assert turn.stop().facts(Exited)[0].exit.code in (0, 1)
    assert turn.facts(Reported | Failed) == []
    turn.assert_exact_usage()


def test_the_deadline_ends_a_silent_service(agent):
    turn = agent.run(Held(Result()), time_limit=3)
    assert turn.facts(Exited)[0].exit.stop is Stop.DEADLINE
    assert turn.facts(Reported | Failed) == []


@pytest.mark.parametrize("permissions", ["read-only", "workspace", "full"])
def test_permissions_are_those_of_this_turn(agent, project, permissions):
    outside = project.base / "outside"
    earlier = agent.run(Result(), permissions="read-only" if permissions == "full" else "full")
    write = Shell(f"touch inside '{outside}'")
    turn = agent.run(write, Result(), permissions=permissions, resume=earlier.handle)
    assert turn.reported.result.outcome == "done"
    assert (turn.worktree / "inside").exists() == (permissions != "read-only")
    unconfined = ["full", "workspace"] if agent.kind == "claude" else ["full"]
    assert outside.exists() == (permissions in unconfined)


def test_a_bad_key_ends_the_turn_after_few_tries(agent, model):
    turn = agent.run(Always(Error(401, "authentication_error", "Invalid key")))
    assert turn.failure.cause is Cause.ACCESS
    assert len(model.requests) <= 6


def test_a_refused_connection_ends_the_turn(agent, model):
    agent.no_retries()  # left to itself, Codex would wait for the network even so
    model.close()
    assert agent.run().failure.cause is Cause.TRANSPORT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Error(429, "rate_limit_error"), Cause.RATE_LIMIT),
        (Error(500, "api_error"), Cause.AVAILABILITY),
        (Error(529, "overloaded_error"), Cause.AVAILABILITY),
        (Drop(), Cause.TRANSPORT),
    ],
    ids=["429", "500", "529", "dropped"],
)
def test_passing_faults(agent, reply, cause):
    agent.no_retries()
    failure = agent.run(Always(reply)).failure
    assert (failure.cause, failure.session_survives, failure.resets_at) == (cause, True, None)

"""What is peculiar to Codex."""

import json

import pytest

from midwatch.core.failures import Cause
from midwatch.core.observations import Captured, Child
from support.model_server import Always, Call, Error, Held, Result, Say, Shell, Stall, StreamError
from support.team import checklist

pytestmark = pytest.mark.real


def test_the_users_configuration_is_used_and_never_edited(codex, model):
    config = 'model = "users-choice"\n' + codex.config.read_text()
    codex.config.write_text(config)
    first = codex.run(Shell("touch one"), Result())
    codex.run(Result(), resume=first.handle, permissions="full")
    codex.run(Result(), permissions="full")
    assert {request.body["model"] for request in model.requests} == {"users-choice"}
    assert codex.config.read_text() == config


def test_every_turn_has_a_strict_schema_and_no_goal_tools(codex, model):
    first = codex.run(Result("question", question={"text": "Which?", "choices": None}))
    assert first.reported.result.question.text == "Which?"
    codex.run(Result(), resume=first.handle)
    assert [request.body["text"]["format"]["strict"] for request in model.requests] == [True] * 2
    assert "create_goal" not in model.requests[0]


def test_workers_that_start_at_once_in_a_new_home_all_get_to_work(codex, model, project):
    project.write({"midwatch.toml": codex.toml()})
    model.script(Always(Result("no_change", summary="It is there")))
    project.run(*checklist(project, 3), "--workers", "3")
    assert project.status()["usage"]["turns"] == len(model.requests) == 3


def test_prose_is_no_result(codex):
    reported = codex.run(Say("All done!")).reported
    assert reported.result is None
    assert "not JSON" in reported.fault


def test_commands_and_patches_in_code_mode(codex):
    patch = "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch"
    code = f"await tools.apply_patch({json.dumps(patch)});"
    code += "text(await tools.exec_command({cmd: 'cat new.txt'}))"
    turn = codex.run(Call("exec", code), Result())
    assert "edit " in turn.said("tool") and "cat new.txt" in turn.said("tool")
    assert "hello" in turn.said("output")
    assert turn.facts(Captured)[0].changed


def test_nobody_is_asked(codex):
    options = [{"label": label, "description": label} for label in ("Yes", "No")]
    question = {"id": "q", "header": "Go", "question": "Go on?", "options": options}
    more_rights = {"cmd": "true", "sandbox_permissions": "require_escalated", "justification": "?"}
    asks = Call("request_user_input", {"questions": [question]}), Call("exec_command", more_rights)
    assert codex.run(*asks, Result()).reported.result.outcome == "done"


def test_a_thread_with_another_writer_is_not_given_up(codex):
    reply = Held(Result())
    holder = codex.start(reply)
    holder.until(reply.asked.is_set, "the request")
    second = codex.run(resume=holder.handle, worktree="work-2")
    assert (second.failure.cause, second.failure.session_survives) == (Cause.SESSION, True)
    assert second.receipts() == ["deferred"]
    reply.release()
    assert holder.finish().reported.result.outcome == "done"


@pytest.mark.parametrize(
    "overflow",
    [
        StreamError("context_length_exceeded"),
        Error(400, "invalid_request_error", more={"code": "context_length_exceeded"}),
    ],
    ids=["stream", "400"],
)
def test_usage_across_a_context_overflow(codex, overflow):
    first = codex.run(Shell("true"), overflow)
    assert (first.failure.cause, first.failure.session_survives) == (Cause.CONTEXT, False)
    first.assert_exact_usage()
    second = codex.run(Always(Result()), resume=first.handle)
    second.assert_exact_usage()


def from_child(request):
    return request.body["client_metadata"].get("x-openai-subagent")


def team(tool, **arguments):
    return Call(tool, arguments, "collaboration")


@pytest.mark.parametrize("history", ["none", "all"])
def test_a_subagent_is_counted_and_does_not_end_the_turn(codex, model, history):
    child_result = Result("replan", summary="The child's")
    model.script(Shell("true"), child_result, child_result, when=from_child)
    spawn = team("spawn_agent", task_name="child", message="Look", fork_turns=history)
    first = codex.run(Shell("true"), spawn, team("wait_agent"), Result(summary="The parent's"))
    assert first.reported.result.summary == "The parent's"
    assert len([request for request in model.requests if from_child(request)]) == 2
    first.assert_exact_usage()
    started, ended = first.facts(Child)
    assert (started.state, ended.state, ended.id) == ("running", "finished", started.id)
    assert "The child's" in ended.text

    again = team("followup_task", target="child", message="Look again")
    second = codex.run(again, team("wait_agent"), Result(), resume=first.handle)
    assert len([request for request in model.requests if from_child(request)]) == 3
    second.assert_exact_usage()
    assert [child.state for child in second.facts(Child)] == ["running", "finished"]


def test_a_subagent_that_is_left_over_is_detached(codex, model, project):
    project.write({"midwatch.toml": codex.toml()})
    model.script(Shell("touch child.txt; exec sleep 600"), when=from_child)
    spawn = team("spawn_agent", task_name="child", message="Look", fork_turns="none")
    model.script(spawn, Shell("until [ -e child.txt ]; do sleep 0.05; done"), Result())
    project.run()
    with project.store() as store:
        assert [child.state for child in store.turns.get("g/t1/1").children] == ["detached"]
    assert project.landed() == ["g/t1"]


def test_a_usage_limit_has_its_reset_time(codex):
    reset = 4_000_000_000
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": reset}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    limit = Error(429, "usage_limit_reached", more={"resets_at": reset}, headers=headers)
    failure = codex.run(limit).failure
    assert (failure.cause, failure.resets_at) == (Cause.USAGE_LIMIT, reset)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Error(429, "insufficient_quota", more={"code": "insufficient_quota"}), Cause.BILLING),
        (StreamError("insufficient_quota"), Cause.BILLING),
        (StreamError("rate_limit_exceeded"), Cause.RATE_LIMIT),
        (Error(503, "server_error", more={"code": "server_is_overloaded"}), Cause.AVAILABILITY),
    ],
    ids=["quota", "quota in the stream", "rate limit in the stream", "overloaded"],
)
def test_causes(codex, reply, cause):
    codex.no_retries()
    assert codex.run(Always(reply)).failure.cause is cause


def test_a_service_that_falls_silent_in_the_stream(codex):
    codex.no_retries()
    codex.config.write_text(codex.config.read_text() + "stream_idle_timeout_ms = 300\n")
    assert codex.run(Stall()).failure.cause is Cause.TRANSPORT

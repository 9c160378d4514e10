"""What is peculiar to Claude Code."""

import json

import pytest

from midwatch.core.failures import Cause
from midwatch.core.observations import Child, Exited
from support.model_server import Always, Call, Error, Held, Result, Say, Shell

pytestmark = pytest.mark.real


def tools_of(request):
    return {tool["name"]: tool for tool in request.body["tools"]}


def test_the_users_settings_are_used_and_never_edited(claude, model):
    settings = claude.home / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(text := json.dumps({"model": "users-choice"}))
    turn = claude.run(Shell("touch one"), Result())
    assert model.requests[0].body["model"] == "users-choice"
    assert settings.read_text() == text
    assert {path.name for path in turn.worktree.iterdir()} == {".git", "README.md", "one"}


@pytest.mark.parametrize("brief", ["/clear", "Read @notes.txt"])
def test_a_brief_is_only_text(claude, model, project, brief):
    project.commit({"notes.txt": "Inlined words\n"})
    turn = claude.run(Result(), brief=brief)
    assert turn.reported.result.outcome == "done"
    assert turn.handle == turn.job.fence.session
    assert brief in model.requests[0]
    assert "Inlined words" not in model.requests[0]


def test_cost_is_that_of_the_turn(claude):
    first = claude.run(Shell("true"), Shell("true"), Result())
    second = claude.run(Result(), resume=first.handle)
    assert 0 < second.usage.cost_usd < first.usage.cost_usd


def test_a_subagent_is_counted_and_runs_in_the_foreground(claude, model):
    model.script(Shell("true"), Say("Child's report"), when=lambda r: "Parent's brief" not in r)
    child = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
    turn = claude.run(Call("Agent", child), Result(), brief="Parent's brief")
    assert turn.reported.result.outcome == "done"
    assert len(model.requests) == 4
    assert "Parent's brief" in model.requests[-1] and "Child's report" in model.requests[-1]
    turn.assert_exact_usage()
    started, ended = turn.facts(Child)
    assert (started.state, started.text) == ("running", "Look")
    assert (ended.id, ended.state, ended.text) == (started.id, "finished", "Child's report")


def test_a_subagent_that_is_stopped_has_not_finished(claude, model):
    model.script(reply := Held(Say("Never said")), when=lambda r: "Parent's brief" not in r)
    child = Call("Agent", {"description": "Look", "prompt": "Look around"})
    turn = claude.start(child, brief="Parent's brief")
    turn.until(reply.asked.is_set, "the child's request")
    assert [child.state for child in turn.stop().facts(Child)] == ["running"]


def test_it_has_no_way_to_go_on_by_itself(claude, model):
    claude.run(Result(), permissions="full")
    (request,) = model.requests
    for tool in tools_of(request).values():
        assert "run_in_background" not in tool.get("input_schema", {}).get("properties", {})
    assert not {"ScheduleWakeup", "Workflow"} & set(tools_of(request))
    assert "\nCronCreate\n" not in request and "\nMonitor\n" not in request  # listed by name only


def test_it_makes_no_worktree_in_the_operators_checkout(claude, model, project):
    model.script(Shell("touch childs"), Say("Done"), when=lambda r: "Parent's brief" not in r)
    child = Call("Agent", {"description": "Edit", "prompt": "Edit", "isolation": "worktree"})
    enter = Call("EnterWorktree", {"name": "elsewhere"})
    turn = claude.run(child, enter, Shell("touch made"), Result(), brief="Parent's brief")
    assert (turn.worktree / "made").exists()
    assert {path.name for path in project.repo.iterdir()} == {".git", "README.md"}
    assert project.git("branch", "--format=%(refname:short)") == "trunk"


@pytest.mark.parametrize("permissions", ["read-only", "workspace", "full"])
def test_permissions_of_the_file_tools(claude, project, permissions):
    inside = project.home / "goals" / "g" / "worktrees" / "work-1" / "inside"
    outside = project.base / "outside"
    writes = (Call("Write", {"file_path": str(path), "content": "x"}) for path in (inside, outside))
    read = Call("Read", {"file_path": str(inside.with_name("README.md"))})
    turn = claude.run(read, *writes, Result(), permissions=permissions)
    assert turn.reported.result.outcome == "done"
    assert "A project" in turn.said("output")
    assert inside.exists() == (permissions != "read-only")
    assert outside.exists() == (permissions == "full")
    assert ("denied the tool Write" in turn.said("notice")) == (permissions == "workspace")


def test_no_structured_output_is_a_fault(claude):
    turn = claude.run(Always(Say('{"outcome": "done"}')))
    assert turn.reported.result is None
    assert "did not call" in turn.reported.fault
    turn.assert_exact_usage()


def test_output_that_never_fits_the_schema_is_a_fault(claude):
    turn = claude.run(Always(Result("finished")))
    assert turn.reported.result is None
    assert "schema" in turn.reported.fault
    turn.assert_exact_usage()


def test_a_session_id_in_use(claude):
    first = claude.run(Result())
    second = claude.run(session=first.handle)
    assert (second.failure.cause, second.failure.session_survives) == (Cause.SESSION, False)
    assert second.receipts() == ["deferred"]


def test_a_repeated_delivery_does_not_hang(claude):
    first = claude.run(Result())
    second = claude.run(resume=first.handle, delivery=first.job.fence.delivery)
    assert second.failure.cause is Cause.SESSION


def test_a_queued_steer_does_not_outlive_a_failure(claude):
    claude.no_retries()
    reply = Held(Error(500, "api_error"))
    turn = claude.start(reply, Shell("sleep 600"))
    turn.until(reply.asked.is_set, "the request")
    turn.steer("Use tabs")
    reply.release()
    assert turn.finish().failure.cause is Cause.AVAILABILITY
    assert turn.facts(Exited)[0].exit.stop is None


def test_no_login(claude, model):
    del claude.env["ANTHROPIC_API_KEY"]
    turn = claude.run()
    assert turn.failure.cause is Cause.ACCESS
    assert turn.said("say") == ""  # an error is not the agent at work
    assert model.requests == []


def test_a_usage_limit_has_its_reset_time(claude):
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = claude.env.pop("ANTHROPIC_API_KEY")
    reset = 4_000_000_000
    window = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in window.items()}
    failure = claude.run(Always(Error(429, "rate_limit_error", headers=headers))).failure
    assert (failure.cause, failure.resets_at) == (Cause.USAGE_LIMIT, reset)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Your credit balance is too low to access the Anthropic API.", Cause.BILLING),
        ("prompt is too long: 300000 tokens > 200000 maximum", Cause.CONTEXT),
    ],
    ids=["credit", "context"],
)
def test_causes(claude, message, cause):
    failure = claude.run(Always(Error(400, "invalid_request_error", message))).failure
    assert (failure.cause, failure.session_survives) == (cause, cause is not Cause.CONTEXT)


def test_a_service_that_never_answers(claude):
    claude.no_retries()
    claude.env["API_TIMEOUT_MS"] = "500"
    assert claude.run(Held(Result())).failure.cause is Cause.TRANSPORT

"""Limits on spending, usage limits and waits that would not end, on the real programs."""

import time

import pytest

from midwatch.core.budgets import Allowance
from midwatch.core.failures import Cause
from midwatch.core.jobs import Stop
from midwatch.core.observations import Captured, Exited, Failed, Reported
from support.model_server import Always, Error, Held, Result, Shell, Stall, WithHeaders
from support.project import wait_for
from support.team import checklist, team

pytestmark = pytest.mark.real


def subscribe(agent):
    if agent.kind == "claude":
        agent.env["CLAUDE_CODE_OAUTH_TOKEN"] = agent.env.pop("ANTHROPIC_API_KEY")


def windows(agent, short, weekly, status="allowed"):
    """The headers for two windows, each given as the percentage used and the reset."""
    headers = {}
    if agent.kind == "codex":
        for name, minutes, (used, reset) in (("primary", 300, short), ("secondary", 10080, weekly)):
            window = {"used-percent": used, "window-minutes": minutes, "reset-at": reset}
            headers |= {f"x-codex-{name}-{key}": value for key, value in window.items()}
        return headers
    headers = {"status": status, "reset": short[1], "representative-claim": "five_hour"}
    for name, (used, reset) in (("5h", short), ("7d", weekly)):
        headers |= {f"{name}-utilization": used / 100, f"{name}-reset": reset}
    return {f"anthropic-ratelimit-unified-{key}": value for key, value in headers.items()}


def with_fallback(project, agent, turns=None, more=""):
    team(project, turns)
    config = (project.repo / "midwatch.toml").read_text()
    config = config.replace('worker = "scripted"', f'worker = ["{agent.kind}", "scripted"]')
    project.write({"midwatch.toml": config + agent.entry() + more})


def turns(project):
    with project.store() as store:
        return store.turns.of("g")


def test_a_usage_limit_rests_across_a_restart_falls_back_and_returns(project, agent, model):
    subscribe(agent)
    with_fallback(project, agent, {"t1/2": "cp half.txt whole.txt; signal two; await go"})
    limit = Held(None)
    model.script(Shell("echo begun > half.txt"), limit, Shell("touch second.txt"), Result())
    args = project.run_args(*checklist(project, 2))
    first = project.start(*args, "--once")
    wait_for(limit.asked.is_set, "the second request")
    reset = int(time.time()) + 15
    headers = windows(agent, (100, reset), (40, reset + 86_400), "rejected")
    kind = "usage_limit_reached" if agent.kind == "codex" else "rate_limit_error"
    limit.reply = Error(429, kind, more={"resets_at": reset}, headers=headers)
    limit.release()
    project.finish(first)
    with project.store() as store:
        assert store.cooldowns.get(agent.kind).until >= reset - 0.01
        assert store.tasks.get("g/t1").counts.attempts == 0

    second = project.start(*args)
    project.await_signal("two")
    wait_for(lambda: time.time() > reset, "the reset")
    assert len(model.requests) == 2
    project.signal("go")
    project.finish(second)
    assert [turn.launch.agent.name for turn in turns(project)] == [
        agent.kind,
        "scripted",
        agent.kind,
    ]
    assert project.on_branch("whole.txt") == "begun"
    assert project.landed() == ["g/t1", "g/t2"]


def test_the_fullest_window_is_held_against_the_reserve(project, agent, model):
    subscribe(agent)
    with_fallback(project, agent, more="reserve = 30\n")
    soon, later = int(time.time()) + 3_000, int(time.time()) + 200_000
    model.script(
        WithHeaders(Result("no_change", summary="Fine"), windows(agent, (20, soon), (65, later))),
        WithHeaders(Result("no_change", summary="Fine"), windows(agent, (25, soon), (75, later))),
    )
    project.run(*checklist(project, 3))
    assert project.launches == ["g/t3/1"]
    with project.store() as store:
        gauge = store.gauges.get(agent.kind)
    assert (gauge.used_percent, gauge.resets_at) == (75, later)


def test_max_tokens_stops_a_turn_midway_with_no_controller(project, agent, model):
    project.write({"midwatch.toml": agent.toml()})
    crossing = Held(Shell("true"))
    model.script(Shell("touch kept.txt"), crossing, Held(Result()))
    controller = project.start(*project.run_args("--max-tokens", "2000"))
    wait_for(crossing.asked.is_set, "the second request")
    controller.kill()
    controller.wait()
    crossing.release()
    wait_for(lambda: not agent.processes(), "the keeper to stop the turn")
    project.midwatch("run", code=4)
    (turn,) = turns(project)
    assert (turn.exit.stop, turn.failure) == (Stop.LIMIT, None)
    assert (turn.usage.input_tokens, turn.usage.output_tokens) == model.usage()
    assert turn.usage.cached_tokens == 301 + 302
    assert "kept.txt" in project.git("ls-tree", "--name-only", turn.capture.commit)


def test_max_cost_stops_a_turn_midway_and_counts_no_attempt(project, agent, model):
    """Codex's cost is estimated from prices. Claude Code stops itself, by its own figure."""
    prices = "[prices.codex]\ninput = 2\noutput = 10\ncached = 0.5\n"
    project.write({"midwatch.toml": f"{agent.toml()}{prices}[limits]\nattempts = 1\n"})
    model.script(Shell("true"), Held(Result()))
    project.run("--max-cost", "0.0001", code=4)
    (turn,) = turns(project)
    assert (turn.exit.stop, turn.failure) == (Stop.LIMIT, None)
    assert project.status()["tasks"][0]["state"] == "ready"
    assert turn.usage.estimated == (agent.kind == "codex")
    if agent.kind == "codex":
        assert turn.usage.cost_usd == pytest.approx((1_001 * 2 + 301 * 0.5 + 21 * 10) / 1e6)
    else:
        assert (len(model.requests), turn.usage.cost_usd > 0.0001) == (1, True)


def test_claude_has_the_whole_allowance_again_in_a_resumed_session(claude):
    first = claude.run(Shell("true"), Shell("true"), Result())
    left = {"allowance": Allowance(cost=first.usage.cost_usd / 2)}
    second = claude.run(
        Shell("touch kept"), Always(Shell("true")), resume=first.handle, launch=left
    )
    assert second.facts(Exited)[0].exit.stop is Stop.LIMIT
    assert second.facts(Reported | Failed) == []
    assert second.facts(Captured)[0].changed
    assert second.usage.cost_usd >= left["allowance"].cost
    second.assert_exact_usage()


def test_codex_gives_a_reset_in_words_where_there_are_no_headers(codex):
    reset = int(time.time()) + 3 * 86_400
    failure = codex.run(Error(429, "usage_limit_reached", more={"resets_at": reset})).failure
    assert (failure.cause, failure.resets_at) == (Cause.USAGE_LIMIT, reset // 60 * 60 + 60)


def test_claude_does_not_wait_out_a_long_retry_after(claude, model):
    turn = claude.run(Always(Error(429, "rate_limit_error", headers={"retry-after": 600})))
    assert (turn.failure.cause, len(model.requests)) == (Cause.RATE_LIMIT, 1)


def test_a_refused_connection_ends_the_turn_with_default_retries(agent, model):
    model.close()
    assert agent.run(time_limit=60).failure.cause is Cause.TRANSPORT


def test_a_silent_service_is_a_transport_fault_and_a_long_command_is_not(agent, model):
    silent = Held(Result()) if agent.kind == "codex" else Stall()  # before and after the headers
    turn = agent.run(Shell("sleep 7; touch slept"), silent, launch={"silence": 5})
    assert (turn.failure.cause, turn.failure.session_survives) == (Cause.TRANSPORT, True)
    assert "limits.silence" in turn.failure.message
    assert (turn.worktree / "slept").exists()
    turn.assert_exact_usage()

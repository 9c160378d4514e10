"""Drivers fed with lines and a clock: the failures that take the real programs minutes."""

import json
from datetime import datetime

import pytest

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Place
from midwatch.agents.resets import reset_in
from midwatch.core.budgets import Allowance
from midwatch.core.failures import Cause
from midwatch.core.jobs import Fence, Launch
from midwatch.core.observations import Exited, Failed, Gauged
from midwatch.core.settings import Agent
from support.jobs import turn_job
from support.peers.codex import event

both = pytest.mark.parametrize("kind", ["codex", "claude"])


def retry(attempt, **more):
    return {"type": "system", "subtype": "api_retry", "attempt": attempt, **more}


def calls(name):
    block = {"type": "tool_use", "id": "c", "name": name}
    return {"type": "assistant", "message": {"content": [block]}}


OPENING = {
    "codex": [
        {"id": 1, "result": {}},
        {"id": 2, "result": {"thread": {"id": "T"}}},
        {"id": 3, "result": {"turn": {"id": "U"}}},
    ],
    "claude": [{"type": "system", "subtype": "init", "session_id": "T"}],
}
RETRYING = {
    "codex": [event("error", willRetry=True, error={"message": "waiting for network"})],
    "claude": [
        retry(1, error="unknown"),
        {"type": "keep_alive"},
        {"type": "stream_event", "event": {"type": "message_start"}},
    ],
}
WRITING = {
    "codex": event("item/agentMessage/delta", delta="word"),
    "claude": {"type": "stream_event", "event": {"type": "content_block_delta"}},
}
COMMAND = {
    "codex": [
        event(f"item/{step}", item={"type": "commandExecution", "id": "c"})
        for step in ("started", "completed")
    ],
    "claude": [calls("Bash"), {"type": "user", "message": {"content": [{"tool_use_id": "c"}]}}],
}


def running(kind, **launch):
    job = turn_job(
        Fence("g/1", "session", 1, "prompt"),
        Launch(Agent(kind, kind, [kind]), "base", None, None, 3_600, **launch),
    )
    driver = DRIVERS[kind](job, Place("/worktree", "/brief"))
    driver.begin()
    return feed(driver, *OPENING.get(kind, []), at=0)


def feed(driver, *messages, at=0):
    for message in messages:
        driver.line(json.dumps(message))
    driver.tick(at, at)
    return driver


def facts(driver, kind):
    return [fact for fact in driver.facts if isinstance(fact, kind)]


def causes(driver):
    return [failed.failure.cause for failed in facts(driver, Failed)]


@both
def test_retries_do_not_put_off_the_end_of_a_silence(kind):
    driver = running(kind)
    assert causes(feed(driver, *RETRYING[kind], at=599)) == []
    assert causes(feed(driver, *RETRYING[kind], at=600)) == [Cause.TRANSPORT]
    assert b"interrupt" in driver.outbox


@both
def test_a_long_reply_and_a_long_command_are_no_silence(kind):
    driver, (starts, ends) = running(kind), COMMAND[kind]
    for at in (500, 1_000, 1_500):
        feed(driver, WRITING[kind], at=at)
    feed(feed(driver, starts, at=1_600), at=9_000)
    assert causes(feed(feed(driver, ends, at=9_001), at=9_600)) == []
    assert causes(feed(driver, at=9_601)) == [Cause.TRANSPORT]


def test_a_subagent_whose_service_is_silent_is_no_long_command():
    assert causes(feed(feed(running("claude"), calls("Agent")), at=600)) == [Cause.TRANSPORT]


def test_a_command_agent_may_be_silent():
    assert causes(feed(running("command"), at=9_000)) == []


def test_claude_gets_a_few_tries_at_connecting():
    driver = feed(running("claude"), retry(4, error="unknown", error_status=None))
    assert causes(driver) == []
    assert causes(feed(driver, retry(5, error="unknown", error_status=None))) == [Cause.TRANSPORT]


@pytest.mark.parametrize("cost", [None, 0.25])
def test_only_a_budget_that_midwatch_gave_ends_in_a_stop_at_a_limit(cost):
    driver = running("claude", allowance=Allowance(cost=cost))
    assert ("--max-budget-usd" in driver.argv()) == bool(cost)
    feed(driver, {"type": "result", "subtype": "error_max_budget_usd", "is_error": True})
    driver.exited(1, None)
    assert facts(driver, Exited)[0].exit.stop == ("limit" if cost else None)
    assert causes(driver) == ([] if cost else [Cause.UNKNOWN])


@both
def test_a_window_that_an_update_leaves_out_still_counts(kind):
    def update(name, used, reset):
        if kind == "codex":
            window = {name: {"usedPercent": used, "resetsAt": reset}}
            return event("account/rateLimits/updated", rateLimits=window)
        info = {"rateLimitType": name, "utilization": used / 100, "resetsAt": reset}
        return {"type": "rate_limit_event", "rate_limit_info": info}

    updates = update("secondary", 80, 9), update("primary", 10, 1), update("secondary", -5, 2)
    assert set(facts(feed(running(kind), *updates), Gauged)) == {Gauged(80, 9)}


@both
@pytest.mark.parametrize("figure", [-5, "many", 10**14])
def test_a_figure_that_is_not_believable_is_unknown(kind, figure):
    part = {"inputTokens": figure, "outputTokens": 1}
    message = {
        "codex": event(
            "thread/tokenUsage/updated", turnId="U", tokenUsage={"total": part, "last": part}
        ),
        "claude": {"type": "result", "model_usage_since_last_result": {"m": part}},
    }
    assert feed(running(kind), message[kind]).usage.input_tokens is None


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("resets 11pm (Europe/Berlin)", "2026-12-30T23:01+01:00"),
        ("resets 12:30am (Europe/Berlin)", "2026-12-31T00:31+01:00"),
        ("resets 8pm (Europe/Berlin)", "2026-12-30T20:01+01:00"),
        ("resets Jan 2, 12pm (America/New_York)", "2027-01-02T12:01-05:00"),
        ("resets Jan 2 at 9am (UTC)", "2027-01-02T09:01+00:00"),
        ("Try again at Jan 3rd, 2027 3:15 PM.", "2027-01-03T15:16"),
        ("resets Feb 30, 9am (UTC)", None),
        ("resets 9am (Nowhere/Town)", None),
        ("resets 9am (Europe)", None),
        ("Try again later.", None),
    ],
)
def test_a_reset_in_words(words, moment):
    now = datetime.fromisoformat("2026-12-30T20:02+01:00").timestamp()
    assert reset_in(words, now) == (moment and datetime.fromisoformat(moment).timestamp())

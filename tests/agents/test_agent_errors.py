"""The response to each kind of failure, with a shell script that speaks as Claude Code does."""

import json
import shlex
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from midwatch.core.failures import Cause
from midwatch.store import spending
from midwatch.system.crash import Step
from support.project import wait_for
from support.team import OWN_FILE, checklist

pytestmark = pytest.mark.slow

HOUR = 3_600


def prints(*messages):
    lines = " ".join(shlex.quote(json.dumps(message)) for message in messages)
    return f"printf '%s\\n' {lines}; cat > /dev/null"


def result(**more):
    return {"type": "result", "subtype": "success", "is_error": False, **more}


def fails(text, *before, **more):
    return prints(*before, result(is_error=True, result=text, **more))


def limited(resets_at):
    info = {"status": "rejected", "resetsAt": resets_at}
    event = {"type": "rate_limit_event", "rate_limit_info": info}
    return fails("Limited", event, api_error="usage_limit_reached")


def works(*before, **more):
    return f"{OWN_FILE}; {prints(*before, result(structured_output={'outcome': 'done'}, **more))}"


def fake(project, *scripts, config="", kind="claude", table=""):
    project.agent(*scripts, config=config)
    text = (project.repo / "midwatch.toml").read_text()
    project.write({"midwatch.toml": text.replace('"command"', f'"{kind}"') + table})


def rest_of(project):
    """For how long the agent was sent to rest by its latest turn."""
    with project.store() as store:
        return (
            store.cooldowns.get("scripted").until - store.turns.get(project.launches[-1]).settled_at
        )


def skip_the_wait(project):
    with project.store() as store, store.transaction(Step.WAKE):
        if rest := store.cooldowns.find("scripted"):
            store.cooldowns.update(rest, until=0)
        if (task := store.tasks.get("g/t1")).wake_at:
            store.tasks.update(task, wake_at=1)


def asked(project):
    with project.store() as store:
        return store.questions.open("g")


def attempts(project):
    with project.store() as store:
        return store.tasks.get("g/t1").counts.attempts


def test_a_weekly_limit_given_in_words_as_a_success_rests_every_goal(project):
    zone = "Asia/Kolkata"
    reset = datetime.now(ZoneInfo(zone)) + timedelta(days=4)
    reset = reset.replace(hour=21, minute=0, second=0, microsecond=0)
    fake(project, fails(f"You've hit your weekly limit · resets {reset:%b %d}, 9pm ({zone})"))
    project.run("--once")
    project.run("--once")
    project.midwatch("run", "Other work", "--goal", "h", "--no-check", "--once")
    assert (project.launches, attempts(project), asked(project)) == (["g/t1/1"], 0, [])
    with project.store() as store:
        assert store.cooldowns.get("scripted").until == pytest.approx(
            reset.timestamp() + 60, abs=30
        )
    assert "usage limit" in project.midwatch("status", "g").stdout


@pytest.mark.parametrize("reset", [None, 1_000, 9_000_000_000], ids=["none", "past", "years away"])
def test_a_limit_without_a_believable_reset_notifies_once_and_is_tried_hourly(project, reset):
    fake(project, limited(reset), limited(reset), works())
    for launches in (1, 2):
        project.run("--once")
        assert len(project.launches) == launches
        assert rest_of(project) == pytest.approx(HOUR, abs=1)
        (notice,) = asked(project)
        assert (notice.id, "hourly" in notice.text, attempts(project)) == ("g/q1", True, 0)
        skip_the_wait(project)
    project.run()
    assert (project.landed(), asked(project)) == (["g/t1"], [])


def test_a_reset_that_is_always_a_moment_away_is_believed_less_and_less(project):
    script = limited(1234).replace("1234", "'$(($(date +%s) + 1))'")
    fake(project, script)
    for least in (1, 4, 16):
        project.run("--once")
        assert least - 0.5 < rest_of(project) < HOUR / 2
        skip_the_wait(project)


def test_a_reset_that_comes_while_no_controller_runs_costs_no_hour(project):
    gauge = {"utilization": 1, "resetsAt": 1234}
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", **gauge}}
    script = fails("Limited", event, api_error="usage_limit_reached").replace("1234", "'$at'")
    prelude = 'await go; at=$(($(date +%s) + 4)); echo $at > "$SCRATCH/reset"; '
    fake(project, prelude + script, works(), table="reserve = 10\n")
    controller = project.start(*project.run_args())
    wait_for(lambda: project.launches, "the launch")
    controller.kill()
    controller.wait()
    project.signal("go")
    (reset,) = wait_for(lambda: project.lines("reset"), "the limit")
    wait_for(lambda: time.time() > int(reset), "the reset")
    project.run("--once")
    assert (rest_of(project) < HOUR / 2, asked(project)) == (True, [])
    skip_the_wait(project)
    with project.store() as store:
        agent = store.turns.get("g/t1/1").launch.agent
        assert spending.standing(store, agent).rests_until is None


def test_an_outage_backs_off_is_told_once_and_costs_no_turn(project):
    faults = [fails("Failed", api_error_status=status) for status in (429, 500, 529, 503, 502, 500)]
    fake(project, *faults, fails("Failed", api_error="connection_failed"), works())
    for number, wait in enumerate((5, 15, 45, 135, 300, 300, 300)):
        project.run("--once", "--max-turns", "1")
        assert rest_of(project) == pytest.approx(wait, abs=1)
        assert [question.id for question in asked(project)] == ["g/q1"] * min(number, 1)
        skip_the_wait(project)
    assert (attempts(project), project.status()["usage"]["turns"]) == (0, 0)
    project.run()
    assert (asked(project), project.status()["usage"]["turns"]) == ([], 1)
    project.midwatch("verify")


def test_a_turn_that_worked_before_the_outage_counts_but_is_no_attempt(project):
    fake(project, f"{OWN_FILE}; {fails('Failed', api_error_status=500)}")
    project.run("--once")
    assert (attempts(project), project.status()["usage"]["turns"]) == (0, 1)


def test_a_fallback_works_through_an_outage(project):
    other = '[agents.other]\ncommand = ["sh", "-c", "echo 1 > $MIDWATCH_PORT-$$"]\n'
    fake(project, fails("Failed", api_error_status=529), table=other)
    text = (project.repo / "midwatch.toml").read_text()
    project.write({"midwatch.toml": text.replace('= "scripted"', '= ["scripted", "other"]')})
    project.run(*checklist(project, 2), "--max-turns", "2")
    assert project.landed() == ["g/t1", "g/t2"]


def test_one_failed_login_is_tried_again(project):
    fake(project, fails("Invalid API key", api_error_status=401), works())
    project.run()
    assert (project.status()["questions"], project.status()["usage"]["turns"]) == ([], 1)


@pytest.mark.parametrize("command", ["run Work --no-check --dry-run", "doctor --check true"])
@pytest.mark.parametrize(("version", "is_old"), [("2.0.14", True), ("2.1.1000", False)])
def test_an_old_program_is_named_with_the_version_needed(project, command, version, is_old):
    fake(project, works())
    (project.scratch / "agent").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    said = " ".join(project.midwatch(*command.split()).stdout.split())
    assert (f"is version {version}, and Midwatch needs 2.1.358" in said) == is_old


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [("Credit balance is too low", 400, Cause.BILLING), ("Invalid API key", 401, Cause.ACCESS)],
)
def test_an_inherited_key_that_is_refused_goes_to_the_operator(project, text, status, cause):
    refused = fails(text, api_error_status=status)
    fake(project, f'if [ -n "$ANTHROPIC_API_KEY" ]; then {refused}; else {works()}; fi')
    project.run(*checklist(project, 2), env={"ANTHROPIC_API_KEY": "dummy"}, code=3)
    (question,) = asked(project)
    tries = ["g/t1/1", "g/t1/2"] if cause is Cause.ACCESS else ["g/t1/1"]
    assert (text in question.text, project.launches, attempts(project)) == (True, tries, 0)
    assert project.json("show", "g/t1/1")["failure"]["cause"] == cause
    project.midwatch("answer", question.id, "retry")
    project.midwatch("run")
    assert project.landed() == ["g/t1", "g/t2"]


def test_tokens_without_dollars_trip_a_limit_and_the_cost_stays_unknown(project):
    fake(project, works(usage={"input_tokens": 90, "output_tokens": 10}))
    project.run(*checklist(project, 3), "--max-tokens", "200", "--max-cost", "5", code=4)
    assert (len(project.launches), project.status()["usage"]["cost_usd"]) == (2, None)


def test_nothing_is_launched_while_the_only_agent_rests(project):
    fake(project, limited(int(time.time()) + 5 * HOUR))
    project.run(*checklist(project, 3), "--once")
    project.midwatch("run", "--workers", "3", "--until", "4s", code=4)
    assert project.launches == ["g/t1/1"]


@pytest.mark.parametrize("kind", ["codex", "claude"])
def test_a_program_that_never_answers_goes_to_the_operator(project, kind):
    script = "echo 'Welcome'; echo 'Press any key' >&2; exec sleep 600"
    fake(project, script, kind=kind, config='[limits]\nstartup = "2s"\ngrace = "0.2s"')
    project.run(code=3)
    (question,) = asked(project)
    assert "did not answer its first message" in question.text
    assert "Press any key" in question.text
    assert (len(project.launches), attempts(project)) == (1, 0)


def test_a_silent_service_backs_off_after_the_configured_time(project):
    init = {"type": "system", "subtype": "init", "session_id": "s"}
    fake(project, prints(init), config='[limits]\nsilence = "1s"')
    project.run("--once")
    assert project.json("show", "g/t1/1")["failure"]["cause"] == Cause.TRANSPORT
    assert (rest_of(project), attempts(project)) == (pytest.approx(5, abs=1), 0)

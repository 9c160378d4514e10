"""Limits, quotas and prices."""

import json
import os
import time
from datetime import datetime

import pytest

from midwatch.config.moments import until
from support.project import wait_for
from support.team import OWN_FILE, checklist, says, team

pytestmark = pytest.mark.slow


def costing(**usage):
    return f"{OWN_FILE}; {says('done', usage=usage)}"


def configure(project, lines, roles=None):
    """Add to the scripted agent's table, and perhaps a second agent to fall back on."""
    config = (project.repo / "midwatch.toml").read_text() + lines + "\n"
    if roles:
        config = config.replace('worker = "scripted"', f"worker = {json.dumps(roles)}")
        config += f"[agents.other]\ncommand = [{json.dumps(str(project.scratch / 'agent'))}]\n"
    project.write({"midwatch.toml": config})


@pytest.mark.parametrize(
    ("flag", "low", "high"), [("--max-tokens", 200, 400), ("--max-cost", 1, 2)]
)
def test_a_limit_ends_the_run_and_raising_it_goes_on(project, flag, low, high):
    team(project, {"*": costing(input_tokens=90, output_tokens=10, cost_usd=0.5)})
    project.run(*checklist(project, 4), flag, str(low), code=4)
    project.midwatch("run", code=4)
    assert project.landed() == ["g/t1", "g/t2"]
    project.midwatch("run", flag, str(high))


@pytest.mark.parametrize("point", ["", "before:limit", "after:limit"])
def test_turns_that_cross_a_limit_together_are_stopped_and_their_work_kept(project, point):
    turns = {
        "t1/1": "await two; " + costing(input_tokens=500),
        "t2/1": f"{OWN_FILE}; signal two; await never",
    }
    team(project, turns, "[limits]\nattempts = 1")
    args = (*checklist(project, 2), "--workers", "2", "--max-tokens", "400")
    project.run(*args, env={"MIDWATCH_CRASH_AT": point}, code=-9 if point else 4)
    project.run(*args, code=4)
    assert project.json("show", "g/t2/1")["exit"]["stop"] == "limit"
    project.midwatch("run", "--max-tokens", "9000")
    assert project.on_branch("t2.txt").split() == ["g/t2/1", "g/t2/2"]


def test_the_keeper_stops_a_turn_at_the_time_limit_without_a_controller(project):
    team(project, {"t1/1": f"{OWN_FILE}; await never"})
    project.run(code=-9, env={"MIDWATCH_CRASH_AT": "after:rehearse"})
    project.run("--until", "6s", code=-9, env={"MIDWATCH_CRASH_AT": "after:start_turn"})
    wait_for(lambda: project.launches and not project.processes(), "the keeper to stop the turn")
    project.midwatch("run", code=4)
    assert project.json("show", "g/t1/1")["exit"]["stop"] == "limit"
    project.midwatch("run", "--until", "1h")
    assert "g/t1/1" in project.on_branch("t1.txt")


def test_configured_prices_give_an_estimate_that_a_limit_can_use(project):
    team(project, {"*": costing(input_tokens=1_000_000, output_tokens=100_000)})
    configure(project, 'model = "m"\n[prices.m]\ninput = 2\noutput = 10')
    project.run(*checklist(project, 2), "--max-cost", "2.50", code=4)
    usage = project.json("show", "g/t1/1")["usage"]
    assert (usage["cost_usd"], usage["estimated"], len(project.launches)) == (3, True, 1)


def test_figures_that_are_not_believable_refund_nothing(project):
    turns = {
        "t1/1": costing(input_tokens=90),
        "t2/1": costing(input_tokens=-1_000, cost_usd="free"),
    }
    team(project, turns | {"*": costing(input_tokens=10)})
    project.run(*checklist(project, 4), "--max-tokens", "100", code=4)
    assert len(project.launches) == 3


def test_two_controllers_with_eight_workers_each_launch_exactly_the_quota(project):
    team(project, {"*": 'await go; echo 1 > "$(echo $MIDWATCH_TASK | tr / -)"'})
    configure(project, 'quota = { turns = 10, window = "5h" }')
    tasks = checklist(project, 8)
    runs = [project.start("run", *tasks, "--goal", g, "--workers", "8", "--no-check") for g in "ab"]
    wait_for(lambda: len(project.launches) >= 10)
    project.signal("go")

    def goals():
        return project.json("status")["goals"]

    wait_for(lambda: sum(t["state"] == "done" for goal in goals() for t in goal["tasks"]) == 10)
    for run in runs:
        run.terminate()
        project.finish(run, code=None)
    for goal in "ab":
        project.midwatch("run", "--goal", goal, "--once")
    assert len(project.launches) == sum(goal["usage"]["turns"] for goal in goals()) == 10


@pytest.mark.parametrize("quota", ["turns = 1", "tokens = 50", "cost = 0.25"])
def test_work_falls_back_while_a_quota_is_used_up(project, quota):
    team(project, {"*": costing(input_tokens=50, cost_usd=0.25)})
    configure(project, f'quota = {{ {quota}, window = "5h" }}', ["scripted", "other"])
    project.run(*checklist(project, 2))
    agents = [project.json("show", f"g/t{n}/1")["launch"]["agent"]["name"] for n in (1, 2)]
    assert agents == ["scripted", "other"]


def test_a_quota_returns_as_its_window_rolls_on_and_bounds_lanes(project):
    team(project)
    configure(project, 'quota = { turns = 2, window = "1s" }')
    project.run(*checklist(project, 2), "--lanes", "3")
    first, second = (project.json("show", f"g/t{n}/1") for n in (1, 2))
    assert project.status()["tasks"][0]["turns"] == 2
    assert second["created_at"] > first["created_at"] + 1


@pytest.mark.parametrize(
    "limit",
    [
        *(f"--max-tokens {n}" for n in ("0", "-5", "lots")),
        *(f"--max-cost {n}" for n in ("0", "-1", "nan", "inf", "1,5")),
        *(
            f"--until {t}"
            for t in ("0s", "-8h", "25:00", "13pm", "soon", "2020-01-01", "9999-01-01")
        ),
    ],
)
def test_a_bad_limit_is_refused_before_anything_starts(project, limit):
    team(project)
    assert limit.split()[0] in project.run(*limit.split(), code=2).stderr
    assert not project.home.exists()


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ('quota = { turns = 0, window = "5h" }', "turns"),
        ("quota = { turns = 3 }", "window"),
        ('quota = { window = "5h" }', "needs turns"),
        ('quota = { turn = 3, window = "5h" }', "Did you mean"),
        ('quota = { cost = nan, window = "5h" }', "cost"),
        ("reserve = 100", "reserve"),
        ("[prices.m]\ninput = -1\noutput = 1", "input"),
    ],
)
def test_a_bad_quota_is_refused(project, line, word):
    team(project)
    configure(project, line)
    assert word in project.run(code=2).stderr


@pytest.fixture
def berlin():
    before = os.environ.get("TZ")
    os.environ["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
    time.tzset()
    yield
    os.environ.pop("TZ") if before is None else os.environ.update(TZ=before)
    time.tzset()


@pytest.mark.parametrize(
    ("now", "text", "hours"),
    [
        ("2027-01-10T23:30+01:00", "07:30", 8),
        ("2027-01-10T06:30+01:00", "7:30 am", 1),
        ("2027-01-10T07:30+01:00", "07:30", 24),
        ("2027-01-10T23:00+01:00", "12am", 1),
        ("2027-03-27T23:30+01:00", "07:30", 7),
        ("2027-03-27T23:30+01:00", "8h", 8),
        ("2027-03-27T23:30+01:00", "02:30", 3),
        ("2027-10-30T23:30+02:00", "07:30", 9),
        ("2027-10-31T02:45+02:00", "02:30", 0.75),
        ("2027-10-30T23:30+02:00", "2027-10-31 07:30", 9),
        ("2027-01-10T23:30+01:00", "2027-01-11T07:30Z", 9),
    ],
)
def test_until_is_right_across_midnight_and_daylight_saving(berlin, now, text, hours):
    start = datetime.fromisoformat(now).timestamp()
    assert until(text, start).at - start == hours * 3_600


def test_usage_is_broken_down_and_status_says_what_is_left(project):
    team(project, {"t*/review/*": "exit 1", "t*": costing(input_tokens=90, output_tokens=10)})
    configure(project, 'quota = { turns = 2, window = "5h" }')
    process = project.start(*project.run_args("--review", "--max-tokens", "1000"))
    wait_for(lambda: "failed" in process.logs[0].read_text())
    goal, usage = project.status(), project.json("usage")
    assert "has used its quota of 2 turns in 5h and waits until" in goal["waiting"]
    assert (goal["left"]["tokens"], goal["agent_budgets"][0]["left"]["turns"]) == (900, 0)
    for part, name in (("goals", "g"), ("tasks", "g/t1"), ("agents", "scripted")):
        assert usage[part] == [{"name": name, "usage": goal["usage"]}]
    assert [share["usage"] for share in usage["days"]] == [usage["total"]]
    roles = {share["name"]: share["usage"]["input_tokens"] for share in usage["roles"]}
    assert roles == {"worker": 90, "reviewer": None}
    for command in ("usage", "status"):
        assert "scripted: 0 turns of 2 turns in 5h" in project.midwatch(command).stdout


def test_run_says_whom_an_agent_bills_and_which_limits_are_blind(project):
    config = """
        roles.worker = ["claude", "codex", "mine"]
        agents.claude.command = "false"
        agents.codex = { command = "false", quota = { turns = 4, window = "5h" } }
        agents.mine = { command = "false", reserve = 30 }
    """
    project.write({"midwatch.toml": config})
    limits = ("--max-cost", "5", "--max-tokens", "2000")
    said = project.run("--dry-run", *limits, env={"ANTHROPIC_API_KEY": "dummy"}).stdout
    assert "bills the API key in ANTHROPIC_API_KEY, and not a subscription" in said
    assert all(text in said for text in ("quota 4 turns in 5h", "2,000 tokens, $5.00"))
    assert "codex reports no cost" in said
    assert "mine may report no subscription use" in said
    assert "claude reports no" not in said
    said = project.run("--dry-run", env={"CLAUDE_CODE_OAUTH_TOKEN": "dummy"}).stdout
    assert "bills your subscription" in said


def test_a_turn_whose_controller_never_returns_leaves_the_quotas_window(project):
    team(project, {"t1/1": "signal begun; await never"})
    configure(project, 'quota = { turns = 1, window = "2s" }')
    run = project.start(*project.run_args())
    project.await_signal("begun")
    run.kill()
    team(project, {"*": "echo 1 > other"})
    configure(project, 'quota = { turns = 1, window = "2s" }')
    project.midwatch("run", "Other work", "--goal", "other", "--no-check")
    assert project.landed("other") == ["other/t1"]

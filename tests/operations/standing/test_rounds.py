"""Standing goals: `--tasks-from`, `--every` and `--when`."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for
from support.server import Server

ASKS = """result '{"outcome": "question", "question": {"text": "Which?"}}'"""
TOKEN = {"SERVICE_TOKEN": "s3cr3t-Value-91"}


def test_new_items_become_tasks_until_the_goal_is_cancelled(project, standing):
    process = project.start(*standing.listing("0.05s"))
    standing.await_rounds()
    assert "no task yet" in project.midwatch("status").stdout
    standing.lists(1)
    wait_for(lambda: standing.states() == ["done"])
    standing.lists(1, 2)
    wait_for(lambda: standing.states() == ["done", "done"])
    standing.await_rounds()
    project.midwatch("cancel")
    assert "only --max-turns caps all rounds" in project.finish(process, code=1).stdout
    assert project.launches == ["g/t1/1", "g/t2/1"]
    assert project.status()["standing"]["next_round"] is None
    project.midwatch("verify")


def test_without_every_the_command_is_read_once_and_finds_its_goal_again(project, standing):
    command = ("run", "--tasks-from", "cat TODO.md", "--check", "true")
    project.write({"TODO.md": ""})
    assert project.json(*command) == {"goals": []}
    project.write({"TODO.md": "- [ ] One\n".encode("utf-16")})
    assert "One" in project.midwatch(*command, "--dry-run").stdout
    assert not project.home.exists()
    project.midwatch(*command)
    project.write({"TODO.md": "- [x] One\n- [ ] Two\n"})
    [goal] = project.json(*command)["goals"]
    assert (goal["state"], goal["standing"], len(project.launches)) == ("done", None, 2)
    [same] = project.json(*command, "--every", "1h", "--once")["goals"]
    assert (same["id"], same["state"]) == (goal["id"], "active")


def test_an_item_that_leaves_before_it_begins_is_dropped_until_it_returns(project, standing):
    waits = {3: "Depends on #2", 4: "Depends on #3"}
    project.agent(ASKS)
    standing.lists(1, 2, 3, 4, bodies=waits)
    project.midwatch(*standing.listing(), "--once")
    standing.does("true")  # as a pipe does whose first program has failed
    standing.round()
    assert standing.states() == ["asking", "cancelled", "cancelled", "cancelled"]
    standing.lists(3, 4, bodies=waits)
    standing.round()
    assert standing.states() == ["asking", "cancelled", "asking", "blocked"]
    assert {question["topic"] for question in project.status()["questions"]} == {"worker"}
    project.midwatch("cancel", "t4")
    project.midwatch("retry", "t2")
    standing.lists(4)
    standing.round()  # the operator's word stands, either way
    assert standing.states() == ["asking", "asking", "asking", "cancelled"]


def test_a_failing_command_keeps_the_tasks_and_is_reported_once(project, standing):
    def asked():
        return [(each["state"], each["text"]) for each in project.status()["questions"]]

    project.agent("signal working; await go; echo 1 >> work.txt")
    standing.lists(1, 2)
    process = project.start(*standing.listing("0.05s"), env=TOKEN)
    project.await_signal("working")
    standing.does('echo "request $$ with $SERVICE_TOKEN was refused" >&2; exit 7')
    standing.await_rounds(5)
    [(state, text)] = asked()
    assert (state, "exited 7" in text, "with [masked] was" in text) == ("open", True, True)
    assert "its command fails" in project.midwatch("status").stdout
    project.midwatch("answer", "q1", "I know")
    standing.await_rounds()
    standing.does("echo '<html>Sign in</html>'")
    standing.await_rounds(5)
    assert [state for state, _ in asked()] == ["answered", "open"]
    assert "format is unknown" in asked()[1][1]
    assert standing.states() == ["running", "ready"]
    standing.lists(1, 2)
    wait_for(lambda: asked()[1][0] == "withdrawn")
    process.terminate()
    project.finish(process, code=143)


def test_a_command_that_hangs_stalls_nothing_and_ends_with_all_its_processes(project, standing):
    def sleepers():
        found = []
        for each in project.processes():
            with suppress(psutil.Error):
                found += [each] * (each.cmdline() == ["sleep", "600"])
        return found

    standing.lists(1)
    project.agent("signal working; await go; echo 1 > work.txt")
    process = project.start(*standing.listing("0.05s"))
    project.await_signal("working")
    standing.does("(setsid sleep 600 &); sleep 600")
    wait_for(lambda: len(sleepers()) == 2)
    project.signal("go")
    wait_for(lambda: standing.states() == ["done"])
    process.kill()
    project.finish(process, code=-signal.SIGKILL)
    left = sleepers()
    process = project.start("run")
    wait_for(lambda: len(sleepers()) == 2 and not set(left) & set(sleepers()))
    process.terminate()
    project.finish(process, code=143)
    assert not sleepers()


def test_the_objective_comes_round_once_however_many_rounds_were_missed(project, standing):
    assert "due now" in project.midwatch(*standing.repeating(), "--dry-run").stdout
    project.midwatch(*standing.repeating(), "--once")
    project.midwatch("run", "--once")
    assert project.launches == ["g/t1/1"]
    assert 3000 < project.status()["standing"]["next_round"] - time.time() <= 3600
    assert "every 1h; the next at" in project.midwatch("status").stdout
    standing.hours_pass(50)
    project.midwatch("run", "--once")
    project.midwatch("run", "--once")
    assert project.landed() == ["g/t1", "g/t2"]
    standing.hours_pass(0.99)  # cron may be a moment early
    project.agent(ASKS)
    project.midwatch("run", "--once")
    standing.round(code=3)
    assert standing.states() == ["done", "done", "asking"]


def test_when_starts_a_round_for_new_output_and_gives_that_as_data(project, standing):
    standing.does("exit 1")
    project.midwatch(*standing.repeating(when=True), "--once")
    assert project.launches == []
    standing.does("echo '```'; echo \"$SERVICE_TOKEN $PWD\"; printf '\\033[31m'; seq 100000")
    standing.round(env=TOKEN)
    standing.round(env=TOKEN)
    assert project.launches == ["g/t1/1"]
    assert f"````\n```\n[masked] {project.repo}\n1\n" in (brief := project.brief(1))
    assert "100000\n````" in brief
    assert len(brief) < 20_000
    for script in ("echo red", "exit 1", "echo red", "no-such-program", "echo red"):
        standing.does(script)
        standing.round()
    assert len(project.launches) == 3  # a no lets the same output count again, and a fault does not
    assert "exited 127" in project.status()["questions"][0]["text"]


def test_a_detached_goal_has_no_round_while_paused_and_stops_at_its_limit(project, standing):
    project.midwatch(*standing.repeating(), "--detach", "--max-turns", "2")
    wait_for(lambda: standing.states() == ["done"])
    server = Server(project)
    assert "Next round" in server.request("GET", "/goals/g").text
    assert "every 1h; the next at" in server.request("GET", "/").text
    project.midwatch("pause")
    standing.hours_pass()
    project.midwatch("pause")  # which wakes it
    goal = project.status()
    assert (goal["standing"]["next_round"], len(goal["tasks"])) == (None, 1)
    project.midwatch("resume")
    wait_for(lambda: not project.status()["controller"])
    assert "limit of 2 turns is reached" in standing.round(code=4).stdout
    assert standing.states() == ["done", "done"]


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize(
    ("kind", "step"), [("list", "start_command"), ("when", "round"), ("plain", "round")]
)
def test_a_kill_does_no_round_twice_and_loses_none(project, standing, kind, step, side):
    start = standing.listing() if kind == "list" else standing.repeating(when=kind == "when")
    standing.lists(1)
    project.midwatch(*start, "--once")
    standing.lists(2)
    standing.round(env={"MIDWATCH_CRASH_AT": f"{side}:{step}"}, code=-signal.SIGKILL)
    project.midwatch("run", "--once")
    project.midwatch("run", "--once")
    assert project.launches == ["g/t1/1", "g/t2/1"]
    assert standing.states() == ["done", "done"]


def test_the_python_api_takes_the_same_options(project, standing):
    standing.lists(1)
    script = (
        "from midwatch.api import create_goal\n"
        f"goal = create_goal(tasks_from={standing.COMMAND!r}, every='1h', checks=[], id='g')\n"
        "print(goal.run(once=True), goal.status().standing.every)\n"
        "print(create_goal('Tidy', every='1d', when='false', checks=[]).status().standing.when)"
    )
    said = subprocess.check_output(
        [sys.executable, "-c", script], cwd=project.repo, env=project.env, text=True
    )
    assert said.split() == ["turn_settled", "3600.0", "false"]
    assert project.landed() == ["g/t1"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["Work", "--every", "15"], "--every: '15' is not a duration"),
        (["Work", "--every", "0s"], "out of range"),
        (["--every", "1h"], "need an objective"),
        (["Work", "--when", "true"], "Add, for example, --every"),
        (["Work", "--every", "1h", "--plan"], "cannot go with --plan"),
        (["--tasks", "a.md", "--every", "1h"], '--tasks-from "cat FILE"'),
        (["--tasks", "a.md", "--tasks-from", "true"], "contradict"),
        (["--tasks-from", "true", "--every", "1h", "--when", "true"], "not for --tasks-from"),
        (["--tasks-from", " "], "is empty"),
        (["--tasks-from", "no-such-program", "--every", "1h"], "exited 127"),
        (["--tasks-from", "echo '[{'"], "broken JSON"),
        (["--tasks-from", "cat /dev/zero"], "over 10 MB"),
        (["--tasks-from", "sleep 600"], "stopped after 2s"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(project, options, said):
    project.agent("true", config='[limits]\ncheck_time = "2s"')
    assert said in project.midwatch("run", *options, "--no-check", code=2).stderr
    assert not project.home.exists()
    assert not project.processes()


def test_the_goal_goes_on_after_merge_and_sync(project, standing):
    project.midwatch(*standing.repeating(), "--once")
    assert "is still open" in project.midwatch("merge").stdout
    project.commit({"theirs.txt": "new"})
    project.midwatch("sync")
    standing.round()
    assert project.status()["state"] == "active"
    assert project.on_branch("theirs.txt") == "new"
    assert len(project.on_branch("work.txt").split()) == 2
    project.midwatch("verify")


def test_a_credential_in_a_list_is_masked_before_a_title_is_cut(project):
    secret = "ghp_" + "a1B2" * 9
    lines = (f"- {'x' * width} {secret}\n" for width in range(1, 300, 15))
    project.write({"list.md": f"# Todo\n{''.join(lines)}"})
    project.agent("true")
    listing = ("--tasks-from", "cat list.md", "--every", "1h", "--read-as", "bullets")
    said = project.midwatch("run", *listing, "--no-check", "--dry-run").stdout
    assert "x MASKED" in said and "ghp_" not in said

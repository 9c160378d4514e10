"""status, show, logs, diff and verify, and the summary that ends a run."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.project import wait_for
from support.team import result

pytestmark = pytest.mark.slow

CHECK = "cat answer; grep -q right answer"
USAGE = {"input_tokens": 1200, "output_tokens": 30, "cost_usd": 0.25}


def repaired(project):
    """A goal whose first turn is refused and whose second lands."""
    project.agent(
        f"echo first try; echo wrong > answer; {result(outcome='done', usage=USAGE)}",
        "echo second try; echo right > answer",
    )
    return project.run(check=CHECK)


def with_tasks(project, titles, *args, **options):
    (project.scratch / "tasks.md").write_text("".join(f"- [ ] {title}\n" for title in titles))
    return project.run("--tasks", str(project.scratch / "tasks.md"), *args, **options)


def sql(project, script):
    with closing(sqlite3.connect(project.home / "store.db")) as db:
        db.executescript(script)


def test_reading_before_any_goal_creates_nothing(project):
    assert project.json("status") == {"goals": []}
    assert "midwatch run" in project.midwatch("status").stdout
    assert project.json("verify")["ok"]
    for command in ("show", "logs", "diff"):
        assert "has no goal" in project.midwatch(command, code=2).stderr
    assert "no goal, task, question or turn" in project.midwatch("show", "nope", code=2).stderr
    assert not project.home.exists()


def test_a_repaired_task_reads_the_same_in_every_view(project):
    summary = repaired(project).stdout
    head = project.git("rev-parse", "midwatch/g")
    assert f"{head[:8]}  Do the work" in summary
    assert "2 turns (1 unmeasured), 1,200 tokens in, 30 out, $0.25" in summary
    assert "midwatch merge g" in summary

    goal = project.status()
    assert (goal["state"], goal["controller"], goal["waiting"]) == ("done", False, None)
    assert goal["usage"] == {"turns": 2, "unmeasured_turns": 1, "cost_estimated": False, **USAGE}
    (task,) = goal["tasks"]
    assert (task["turns"], task["commits"], task["no_change"]) == (2, [head], False)
    assert head[:8] in project.midwatch("status").stdout

    refused, landed = (project.json("show", turn) for turn in ("g/t1/1", "t1/2"))
    assert landed["phases"] == ["started", "reported", "captured", "checked", "settled"]
    assert (refused["landed"], landed["landed"], landed["inconsistencies"]) == (None, head, [])
    assert refused["capture"] == project.git("rev-parse", "refs/midwatch/g/t1/1")
    assert landed["usage"] == dict.fromkeys([*USAGE, "cached_tokens"]) | {"estimated": False}
    (verdict,) = refused["verdicts"]
    assert verdict["ruling"] == "failed"
    assert verdict["checks"][0]["commands"][0]["output"] == "wrong\n"
    assert project.midwatch("show", "g/t1/2", "--brief").stdout.strip() == project.brief(2).strip()
    assert "exited 1" in project.midwatch("show", "g/t1/1").stdout
    assert "unknown" in project.midwatch("show", "g/t1/2").stdout
    assert [turn["id"] for turn in project.json("show", "t1")["history"]] == ["g/t1/1", "g/t1/2"]
    assert "refused" in project.midwatch("show", "t1").stdout
    assert "refused" in project.midwatch("show").stdout

    log = project.midwatch("logs").stdout
    order = ["first try", CHECK, "wrong", "refused", "second try", "landed"]
    assert sorted(order, key=log.index) == order
    assert "first try" not in project.midwatch("logs", "g/t1/2").stdout
    assert project.midwatch("logs", "-f").stdout == log

    assert "-wrong\n+right\n" in project.midwatch("diff", "g/t1/2").stdout
    for id in ("g", "g/t1"):
        (change,) = project.json("diff", id)["changes"]
        assert change["files"] == [
            {
                "path": "answer",
                "added": 1,
                "removed": 0,
                "old_path": None,
                "old_mode": None,
                "mode": "100644",
            }
        ]
    patch = project.midwatch("diff").stdout.encode()
    subprocess.run(["git", "apply"], input=patch, cwd=project.repo, env=project.env, check=True)
    assert (project.repo / "answer").read_text() == "right\n"

    shutil.rmtree(project.home / "goals/g/jobs")
    log = project.midwatch("logs", "g/t1/1").stdout
    assert "was removed" in log and "wrong" in log


def test_status_covers_this_repository_unless_all_is_given(project):
    project.agent("touch work")
    project.run()
    other = project.base / "other"
    project.git("init", "-q", str(other))
    assert project.json("status", cwd=other)["goals"] == []
    assert project.json("status", "--all", cwd=project.base)["goals"][0]["id"] == "g"
    project.midwatch("add", "g", "More")
    elsewhere = project.midwatch("status", "--all", cwd=other).stdout
    assert f"cd '{project.repo}' && midwatch run --goal g" in elsewhere


def test_status_as_json_loads_nothing_heavy(project):
    project.agent("touch work")
    project.run()
    loaded = project.midwatch("status", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "sqlite3" in modules
    assert not modules & {"rich", "psutil", "markdown_it"}


def test_unchecked_work_and_no_change_are_told_apart(project):
    project.agent("touch work", result(outcome="no_change", summary="It was there already"))
    summary = with_tasks(project, ["Write it", "Look at it"], "--no-check", check=None).stdout
    assert "Landed on midwatch/g, unchecked" in summary
    assert "It was there already" in summary.partition("Needed no change")[2]
    assert [task["no_change"] for task in project.status()["tasks"]] == [False, True]
    assert project.json("show", "g/t1/1")["verdicts"][0]["ruling"] == "unchecked"
    assert "changed nothing" in project.midwatch("diff", "g/t2/1").stderr
    assert project.json("verify")["ok"]


def test_a_question_comes_with_the_command_that_answers_it(project):
    ask = {"text": "Which one?", "choices": ["old way", "new way"], "recommend": "new way"}
    project.agent(f"echo half > work; {result(outcome='question', question=ask)}")
    command = "midwatch answer g/q1 'new way'"
    assert command in project.run(code=3).stdout
    for args in (["status"], ["show", "q1"], ["show", "t1"]):
        assert command in project.midwatch(*args).stdout
    assert project.status()["waiting"] == "g/q1 needs an answer; no controller is running"
    assert "unlanded work in g/t1" in project.midwatch("diff").stderr
    assert "+half" in project.midwatch("diff", "t1").stdout

    project.midwatch("answer", "g/q1", "old way")
    (question,) = project.status()["questions"]
    assert (question["state"], question["task"]) == ("answered", "g/t1")
    assert (question["recommend"], question["answer"]) == ("new way", "old way")


def test_status_says_what_is_awaited_and_until_when(project):
    project.agent(result(outcome="wait", wait_seconds=3600))
    project.run("--once")
    assert "g/t1 sleeps until " in project.status()["waiting"]
    project.midwatch("pause", "g")
    sql(
        project,
        "INSERT INTO rests (id, until, reason) VALUES ('scripted', strftime('%s') + 600, 'limit')",
    )
    waiting = project.status()["waiting"]
    assert "the goal is paused" in waiting
    assert "scripted has hit its usage limit and waits until " in waiting


def test_a_long_list_stays_short_and_the_suggested_command_goes_on(project):
    project.agent('echo "$MIDWATCH_TASK" >> work')
    summary = with_tasks(project, [f"Job {n}" for n in range(500)], "--max-turns", "1", code=4)
    assert len(summary.stdout.splitlines()) < 60
    assert "the limit of 1 turn is reached" in project.status()["waiting"]
    assert len(project.midwatch("status").stdout.splitlines()) < 40
    assert "Job 499" in project.midwatch("show").stdout

    suggested = next(row for row in summary.stdout.splitlines() if "  midwatch run" in row)
    project.midwatch(*suggested.partition("#")[0].split()[1:], code=4)
    assert project.landed() == ["g/t1", "g/t2"]


def test_a_turn_can_be_watched_with_and_without_a_controller(project):
    project.agent("echo before; await go; echo after; touch work")
    run = project.start(*project.run_args())
    wait_for(lambda: project.launches)
    wait_for(lambda: project.status()["running"][0]["activity"] == "before")
    goal = project.status()
    assert goal["controller"] and goal["waiting"] is None
    assert (goal["running"][0]["id"], goal["running"][0]["agent"]) == ("g/t1/1", "scripted")
    assert project.json("verify")["ok"]

    run.kill()
    run.wait()
    assert project.status()["waiting"] == "no controller is running"
    receipt = project.json("show", "g/t1/1")
    assert (receipt["phases"], receipt["inconsistencies"]) == (["started"], [])
    assert "adopt" in receipt["recovery"]
    follower = project.start("logs", "-f", "g/t1")
    wait_for(lambda: "before" in follower.logs[0].read_text())
    project.signal("go")
    log = project.finish(follower).stdout
    assert log.count("before") == log.count("after") == 1


def test_following_a_goal_lasts_until_it_is_done(project):
    project.agent("echo begun; await go; echo wrong > answer", "echo right > answer")
    run = project.start(*project.run_args(check=CHECK))
    wait_for(lambda: project.launches)
    follower = project.start("logs", "--follow")
    wait_for(lambda: "begun" in follower.logs[0].read_text())
    project.signal("go")
    project.finish(run)
    assert project.finish(follower).stdout == project.midwatch("logs").stdout


def test_text_stays_text_and_a_pipe_gets_it_whole(project):
    title = "Keep [bold]this[/nothing] :smile: " + "long " * 12 + "end"
    project.agent(r"printf '\033[2J\033]0;title\007shown\n' | tee work")
    outputs = [project.midwatch("run", title, "--goal", "g", "--check", "cat work").stdout]
    outputs += [project.midwatch(command).stdout for command in ("status", "show", "logs")]
    assert all(title in output for output in outputs)
    outputs.append(project.midwatch("diff").stdout)
    assert "+shown" in outputs[-1]
    assert not any("\x1b" in output or "\x07" in output for output in outputs)


def test_ids_complete_in_the_shell(project):
    def complete(words, **options):
        env = {"_MIDWATCH_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": "2"}
        done = project.midwatch(env=env, **options)
        assert not done.stderr
        return [line.removeprefix("plain,") for line in done.stdout.split()]

    repaired(project)
    assert complete("midwatch show g") == ["g", "g/t1"]
    assert complete("midwatch logs g/t1/") == ["g/t1/1", "g/t1/2"]
    assert complete("midwatch show g", cwd=project.base) == []


UNLOCK = "DROP TRIGGER settled_turns_never_change;"
STORE_TAMPERING = {
    "DELETE FROM charges WHERE id = 'g/t1/2'": "no charge",
    "UPDATE charges SET turns = 0": "charged as 0 turns",
    "UPDATE charges SET usage = '{}'": "charge differs from its usage",
    "UPDATE goals SET usage = '{}'": "not the sum of its charges",
    "UPDATE goals SET turns = 7": "counts 7 turns",
    "UPDATE checks SET tree = 'other'": "no check passed",
    "UPDATE checks SET run = replace(run, 'passed', 'failed')": "no check passed",
    "UPDATE candidates SET tree = 'x'; UPDATE checks SET tree = 'x'": "tree that was checked",
    "UPDATE candidates SET closes = 0": "no candidate that closes it",
    "UPDATE candidates SET state = 'refused'": "which did not land it",
    "UPDATE tasks SET state = 'ready'": "its goal is done",
    "UPDATE tasks SET counts = 'broken'": "cannot be read",
    "DELETE FROM sessions": "missing row of sessions",
    f"{UNLOCK} UPDATE turns SET capture = NULL": "no capture",
    f"{UNLOCK} UPDATE turns SET phase = 'checked' WHERE number = 2": "has a charge",
}


def problems(project):
    audit = project.json("verify", code=1)
    assert not audit["ok"]
    return "\n".join(problem["text"] for problem in audit["problems"])


def test_verify_finds_each_change_to_the_store(project):
    repaired(project)
    assert "No problems in 1 goal, 2 turns and 1 landing" in project.midwatch("verify").stdout
    with closing(sqlite3.connect(":memory:")) as sound:
        with closing(sqlite3.connect(project.home / "store.db")) as db:
            db.backup(sound)
        for script, expected in STORE_TAMPERING.items():
            sql(project, script)
            assert expected in problems(project), script
            with closing(sqlite3.connect(project.home / "store.db")) as db:
                sound.backup(db)
    assert project.json("verify", "g")["ok"]


def test_verify_finds_each_change_to_git(project):
    repaired(project)
    head = project.git("rev-parse", "midwatch/g")

    def on_top(message):
        commit = project.git("commit-tree", f"{head}^{{tree}}", "-p", head, "-m", message)
        project.git("branch", "-f", "midwatch/g", commit)

    project.git("branch", "-f", "midwatch/g", "trunk")
    assert "is not on midwatch/g" in problems(project)
    on_top(project.git("log", "-1", "--format=%B", head))
    assert "in the name of g/t1/2" in problems(project)
    on_top("Forged\n\nMidwatch-Task: g/t9")
    assert "in the name of g/t9" in project.midwatch("verify", code=1).stdout

    on_top("The operator's own")
    assert "1 commit by others" in project.midwatch("verify").stdout
    project.git("branch", "-D", "midwatch/g")
    assert "was deleted" in project.midwatch("verify").stdout

    project.git("update-ref", "refs/midwatch/g/t1/1", "trunk")
    project.git("update-ref", "-d", "refs/midwatch/g/t1/2")
    found = problems(project)
    assert "refs/midwatch/g/t1/1 is at" in found
    assert "refs/midwatch/g/t1/2 is missing" in found


def test_an_accepted_rewrite_is_no_problem(project):
    project.agent('echo "$MIDWATCH_TASK" >> work')
    project.run()
    message = "Reworded\n\n" + project.git("log", "-1", "--format=%B", "midwatch/g")
    reworded = project.git("commit-tree", "midwatch/g^{tree}", "-p", "trunk", "-m", message)
    project.git("branch", "-f", "midwatch/g", reworded)
    assert "is not on midwatch/g" in problems(project)
    project.midwatch("add", "g", "More")
    project.midwatch("run")
    assert (
        "an accepted rewrite of the branch replaced 1 commit" in project.midwatch("verify").stdout
    )


def test_verify_raises_no_alarm_while_tasks_land(project):
    project.agent('echo "$MIDWATCH_TASK" >> work')
    (project.scratch / "tasks.md").write_text("".join(f"- [ ] Job {n}\n" for n in range(30)))
    run = project.start(*project.run_args("--tasks", str(project.scratch / "tasks.md")))
    wait_for(lambda: project.json("verify")["landings"] == 30, "every landing")
    project.finish(run)


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_landing_cut_short_is_no_problem(project, side):
    project.agent("touch work")
    project.run(env={"MIDWATCH_CRASH_AT": f"{side}:move_branch"}, code=-9)
    assert len(project.landed()) == (side == "after")
    assert project.json("verify")["problems"] == []
    assert "ask git" in project.json("show", "g/t1/1")["recovery"]

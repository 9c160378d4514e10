"""Kill a real controller, or a keeper, at any point: nothing is repeated and nothing is lost."""

import signal

import psutil
import pytest

from midwatch.system.crash import Step
from support.project import wait_for

USAGE = '"usage": {"input_tokens": 10, "output_tokens": 1, "cost_usd": 0.5}'
KEEPER_STEPS = {Step.SPAWN_AGENT, Step.SPAWN_CHECK, Step.CAPTURE}
OWN_SCENARIO = {Step.OPERATE, Step.REQUEST_STOP, Step.FOLLOW_BRANCH, Step.OBSTACLE}
# These are killed at in tests/team, where there is a team to reach them.
OWN_SCENARIO |= {Step.WAKE_LEADER, Step.VET, Step.CHOOSE, Step.SPLIT, Step.STALL, Step.ATTACH}
OWN_SCENARIO |= {Step.LIMIT}  # in tests/test_spending.py
OWN_SCENARIO |= {Step.INTEND_DROP, Step.DROP, Step.RECORD_DROP}  # in test_drop.py
# In tests/merging.
OWN_SCENARIO |= {Step.APPROVE, Step.CHECK_MERGE, Step.MERGE, Step.RECORD_MERGE}
OWN_SCENARIO |= {Step.PUSH, Step.PULL_REQUEST, Step.RECORD_PULL_REQUEST}
# In tests/operations/following.
OWN_SCENARIO |= {Step.TAKE_FEEDBACK, Step.REPLY, Step.RECORD_REPLY, Step.ASK_ABOUT_PULL}
OWN_SCENARIO |= {Step.RECORD_PUSH, Step.END_PULL, Step.CARRY, Step.RESTART}
OWN_SCENARIO |= {Step.ADD_EXPERIMENT, Step.RECORD_BEST}  # in tests/measures
# In tests/test_notifications.py.
OWN_SCENARIO |= {Step.QUEUE_LIMIT, Step.START_SENDER, Step.RECORD_SENDING, Step.CLOSE_NOTIFICATION}
# In tests/fleet.
OWN_SCENARIO |= {Step.SEND_CODE, Step.START_WORKFLOW, Step.COLLECT, Step.HAND_BACK}
OWN_SCENARIO |= {Step.START_COMMAND, Step.ROUND, Step.TRIM}  # in tests/operations/standing
CHECK = "! grep -q wrong work.txt"


def sides(*steps):
    return [f"{side}:{step}" for step in sorted(steps) for side in ("before", "after")]


def crashing(point):
    return {"MIDWATCH_CRASH_AT": point}


def died_at(project, process, point):
    done = project.finish(process, code=-signal.SIGKILL)
    assert f"crash point {':'.join(point.split(':')[:2])}" in done.stderr


def assert_whole(project, turns, landed=("g/t1",)):
    goal = project.status()
    assert goal["state"] == "done"
    assert project.launches == [f"g/t1/{n}" for n in range(1, turns + 1)]
    assert project.landed() == list(landed)
    assert goal["usage"]["turns"] == turns
    project.midwatch("verify")
    wait_for(lambda: not project.processes(), "every process to end")
    return goal


@pytest.mark.parametrize(
    "point",
    [
        *sides(*set(Step) - KEEPER_STEPS - OWN_SCENARIO),
        # The second is a refusal's and the third a landing's, when the ref has already moved.
        *(f"{side}:settle:{n}" for side in ("before", "after") for n in (2, 3)),
        "after:ingest:3",
        "after:start_turn:3",
    ],
)
def test_the_same_command_finishes_what_a_killed_controller_began(project, point):
    project.agent(
        f"""result '{{"outcome": "wait", "wait_seconds": 0.01, {USAGE}}}'""",
        f"""echo wrong > work.txt; result '{{"outcome": "done", {USAGE}}}'""",
        f"""echo right > work.txt; result '{{"outcome": "done", {USAGE}}}'""",
    )
    died_at(project, project.start(*project.run_args(check=CHECK), env=crashing(point)), point)
    project.run(check=CHECK)
    goal = assert_whole(project, turns=3)
    assert (goal["usage"]["input_tokens"], goal["usage"]["cost_usd"]) == (30, 1.5)
    assert project.on_branch("work.txt") == "right"


@pytest.mark.parametrize("point", sides(Step.OPERATE))
def test_an_answer_counts_once_however_its_command_dies(project, point):
    project.agent(
        """result '{"outcome": "question", "question": {"text": "Which?"}}'""", "echo 1 > work.txt"
    )
    project.run(code=3)
    died_at(project, project.start("answer", "g/q1", "teal", env=crashing(point)), point)
    project.midwatch("answer", "g/q1", "teal", code=0 if point.startswith("before") else 2)
    project.run()
    assert_whole(project, turns=2)
    assert project.brief(2).count("teal") == 1


@pytest.mark.parametrize("point", sides(Step.REQUEST_STOP))
def test_a_kill_during_ctrl_c(project, point):
    project.agent("echo 1 > work.txt; signal working; await go", "true")
    process = project.start(*project.run_args(), env=crashing(point))
    project.await_signal("working")
    process.send_signal(signal.SIGINT)
    died_at(project, process, point)
    if not (stopped := point.startswith("after")):
        project.signal("go")
    project.run()
    assert_whole(project, turns=1 + stopped)


@pytest.mark.parametrize("point", sides(Step.FOLLOW_BRANCH, Step.OBSTACLE))
def test_a_kill_while_following_someone_elses_commit(project, point):
    project.agent("echo 1 > work.txt; signal working; await go")
    check = "test ! -e poison"
    process = project.start(*project.run_args(check=check), env=crashing(point))
    project.await_signal("working")
    good = project.commit({"theirs.txt": "fine"})
    bad = project.commit({"poison": "bad"})
    project.git("branch", "-f", "midwatch/g", bad if "obstacle" in point else good)
    project.signal("go")
    died_at(project, process, point)
    project.git("branch", "-f", "midwatch/g", good)
    project.run(check=check)
    assert_whole(project, turns=1)
    assert project.git("rev-parse", "midwatch/g^") == good


@pytest.mark.parametrize("point", sides(*KEEPER_STEPS))
def test_a_keeper_that_dies_at_any_point_launches_nothing_twice(project, point):
    project.agent("echo 1 > work.txt")
    done = project.run("--once", env=crashing(point), code=None)
    if "spawn_check" in point:
        assert "lost when its keeper died" in done.stderr
    elif "spawn_agent" in point:
        assert project.json("show", "g/t1/1")["exit"]["kind"] == "unknown"
    else:
        assert (done.returncode, f"crash point {point}" in done.stdout) == (3, True)
    project.run()
    assert len(set(project.launches)) == len(project.launches)
    assert project.landed() == ["g/t1"]
    project.midwatch("verify")


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGHUP])
@pytest.mark.parametrize("finishes_alone", [True, False])
def test_the_next_controller_adopts_a_job_running_or_finished(project, death, finishes_alone):
    project.agent("signal working; await go; echo 1 > work.txt")
    process = project.start(*project.run_args())
    project.await_signal("working")
    assert project.status()["controller"]
    process.send_signal(death)
    project.finish(process, code=-death)
    assert not project.status()["controller"]
    assert "no controller" in project.midwatch("status").stdout.lower()
    if finishes_alone:
        project.signal("go")
        wait_for(lambda: not project.processes(), "the keeper to finish")
    process = project.start(*project.run_args())
    if not finishes_alone:
        wait_for(lambda: project.status()["controller"])
        project.signal("go")
    project.finish(process)
    assert_whole(project, turns=1)


STUBBORN = """
echo kept > work.txt
setsid sh -c 'trap "" TERM INT; echo $$ >> "$SCRATCH/pids"; while :; do sleep 1; done' &
(setsid env -i /bin/sh -c "echo \\$\\$ >> '$SCRATCH/pids'; exec /bin/sleep 600" &)
echo $$ > "$SCRATCH/agent-pid"; echo $$ >> "$SCRATCH/pids"
await never
"""
QUICK = '[limits]\ngrace = "0.2s"\n'


def start_stubborn(project, config=QUICK):
    project.agent(
        STUBBORN,
        'cp work.txt "$SCRATCH/found"; test ! -e "/proc/$(cat "$SCRATCH/agent-pid")/fd/0"',
        config=config,
    )
    process = project.start(*project.run_args())
    wait_for(lambda: len(project.lines("pids")) == 3, "the agent's children")
    return process, [psutil.Process(int(pid)) for pid in project.lines("pids")]


def assert_ended(family):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert not [process for process in family if alive(process)]


def test_killing_the_keeper_too_loses_no_edit_and_leaves_no_process(project):
    process, family = start_stubborn(project)
    [record] = project.home.glob("goals/g/jobs/t1-1-*/processes")
    wait_for(lambda: all(f"{p.pid} " in record.read_text() for p in family), "the keeper's count")
    process.kill()
    project.keeper_of(int(project.lines("agent-pid")[0])).kill()
    project.finish(process, code=-signal.SIGKILL)
    project.run()
    assert_ended(family)
    assert_whole(project, turns=2)
    assert project.lines("found") == ["kept"]
    assert "was lost" in project.brief(2)
    assert project.json("show", "g/t1/1")["exit"]["kind"] == "unknown"


def test_a_journal_that_is_gone_never_launches_the_turn_again(project):
    process, family = start_stubborn(project)
    wait_for(lambda: "started" in project.json("show", "g/t1/1")["phases"])
    process.kill()
    project.keeper_of(int(project.lines("agent-pid")[0])).kill()
    for member in family:
        member.kill()
    project.finish(process, code=-signal.SIGKILL)
    next(project.home.glob("goals/g/jobs/t1-1-*/journal.jsonl")).unlink()
    project.run()
    assert_whole(project, turns=2)
    assert project.on_branch("work.txt") == "kept"


def test_cancel_stops_the_whole_family_without_a_controller(project):
    process, family = start_stubborn(project)
    process.kill()
    project.finish(process, code=-signal.SIGKILL)
    project.midwatch("cancel", "g")
    assert_ended(family)
    assert project.git("show", "refs/midwatch/g/t1/1:work.txt") == "kept"
    assert project.json("show", "g/t1/1")["phases"][-1] == "settled"
    project.run(code=1)
    assert len(project.launches) == 1


def test_the_keeper_enforces_the_deadline_without_a_controller(project):
    process, family = start_stubborn(project, QUICK + 'turn_time = "3s"')
    process.kill()
    wait_for(lambda: not project.processes(), "the deadline")
    assert_ended(family)
    project.run()
    assert project.json("show", "g/t1/1")["exit"]["stop"] == "deadline"
    assert "time limit" in project.brief(2)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_in_good_order_and_costs_no_attempt(project, number, code):
    process, family = start_stubborn(project, QUICK + "attempts = 1")
    process.send_signal(number)
    project.finish(process, code=code)
    assert_ended(family)
    assert project.json("show", "g/t1/1")["exit"]["kind"] == "requested_stop"
    project.run()
    assert_whole(project, turns=2)


def test_a_second_ctrl_c_kills(project):
    process, family = start_stubborn(project, '[limits]\ngrace = "1h"')
    process.send_signal(signal.SIGINT)
    wait_for(lambda: "stopping" in process.logs[0].read_text())
    process.send_signal(signal.SIGINT)
    project.finish(process, code=130)
    assert_ended(family)
    assert project.git("show", "refs/midwatch/g/t1/1:work.txt") == "kept"


def test_ctrl_c_during_a_check_costs_no_turn(project):
    project.agent("echo 1 > work.txt")
    check = (
        'test ! -e work.txt || test -e "$SCRATCH/go" || { touch "$SCRATCH/checking"; sleep 600; }'
    )
    process = project.start(*project.run_args(check=check))
    project.await_signal("checking")
    process.send_signal(signal.SIGINT)
    project.finish(process, code=130)
    project.signal("go")
    project.run(check=check)
    assert_whole(project, turns=1)


def test_a_task_cancelled_after_the_intent_to_land_does_not_land(project):
    project.agent("echo 1 > work.txt")
    project.run(env=crashing("after:intend"), code=-signal.SIGKILL)
    project.midwatch("cancel", "g/t1")
    project.run(code=1)
    assert project.landed() == []
    project.midwatch("verify")


@pytest.mark.parametrize("cancelled", ["g/t1", "g"])
def test_a_task_cancelled_after_the_branch_moved_is_done_and_not_done_again(project, cancelled):
    project.agent('echo "$MIDWATCH_TURN" >> work.txt')
    project.run(env=crashing("after:move_branch"), code=-signal.SIGKILL)
    project.midwatch("add", "g", "More", "--after", "t1")
    project.midwatch("cancel", cancelled)
    project.midwatch("run", "--goal", "g", code=None)
    assert project.status()["tasks"][0]["state"] == "done"
    project.midwatch("retry", cancelled, code=None)
    project.midwatch("run", "--goal", "g")
    assert project.landed() == ["g/t1", "g/t2"]
    assert not [asked for asked in project.status()["questions"] if asked["state"] == "open"]
    project.midwatch("verify")


def test_locks_left_by_its_own_killed_git_are_cleared_and_no_others(project):
    git = project.scratch / "bin" / "git"
    git.parent.mkdir()
    git.write_text(
        '#!/bin/sh\ncase "$*" in *"update-ref refs/heads/midwatch/g "*[0-9a-f])\n'
        f'  : > "{project.repo}/.git/refs/heads/midwatch/g.lock"; kill -9 $PPID $$;;\nesac\n'
        f'exec "{project.env["PATH"]}/git" "$@"\n'
    )
    git.chmod(0o755)
    project.agent('echo 1 > work.txt; : > "$(git rev-parse --git-dir)/index.lock"')
    project.run(env={"PATH": f"{git.parent}:{project.env['PATH']}"}, code=-signal.SIGKILL)
    others = [project.repo / ".git" / name for name in ("index.lock", "refs/heads/trunk.lock")]
    for lock in others:
        lock.touch()
    project.run()
    assert_whole(project, turns=1)
    assert all(lock.exists() for lock in others)

    theirs = project.repo / ".git/refs/heads/midwatch/g.lock"
    theirs.touch()
    project.agent("git add -A && echo 2 > work.txt")
    project.midwatch("add", "g", "More")
    assert "g.lock" in project.run(code=3).stdout
    theirs.unlink()
    project.run()
    assert project.landed() == ["g/t1", "g/t2"]

"""Several workers, the landing queue, and `sync`."""

import pytest

from support.project import wait_for
from support.team import OWN_FILE, acts, add, brief, checklist, team

pytestmark = pytest.mark.slow

TOGETHER = f"""
echo "$MIDWATCH_PORT $PWD" >> "$SCRATCH/places"
until [ "$(wc -l < "$SCRATCH/places")" -ge "$N" ]; do sleep 0.02; done; {OWN_FILE}
"""
# The first change's check is held until all the others have queued behind it.
GATED = """ls t*.txt > /dev/null 2>&1 || exit 0; echo t*.txt >> "$SCRATCH/checked"
until [ -e "$SCRATCH/open" ]; do sleep 0.02; done; test ! -e bad"""


def queue_up(project, number, turns=None, config="", env=None):
    waits = "await t1-checking; "
    turns = {pattern: waits + script for pattern, script in (turns or {}).items()}
    team(project, {"t1/1": OWN_FILE, **turns, "*/1": waits + OWN_FILE}, config)
    args = project.run_args(*checklist(project, number), "--workers", str(number), check=GATED)
    process = project.start(*args, env=env)
    wait_for(lambda: project.lines("checked"))
    project.signal("t1-checking")
    wait_for(lambda: process.logs[0].read_text().count("says done") == number)
    return process, args


def test_workers_run_at_once_each_with_its_own_worktree_and_ports(project):
    team(project, {"*": TOGETHER})
    project.run(*checklist(project, 8), "--workers", "8", env={"N": "8"})
    ports, worktrees = zip(*(line.split(" ", 1) for line in project.lines("places")), strict=True)
    assert len(set(worktrees)) == len({int(port) // 10 for port in ports}) == 8
    assert sorted(project.landed()) == [f"g/t{n}" for n in range(1, 9)]
    project.midwatch("verify")


def test_no_number_of_workers_overshoots_the_turn_limit(project):
    team(project)
    project.run(*checklist(project, 8), "--workers", "8", "--max-turns", "3", code=4)
    assert len(project.launches) == len(project.landed()) == 3


def test_dependencies_start_work_and_overlapping_scopes_wait(project):
    plan = [
        add("a", scope=["*.txt"]),
        add("b", scope=["t2.txt"]),
        add("c", scope=["docs/*.md"]),
        add("d", after=["a", "c"]),
    ]
    turns = {
        "leader/1": acts(*plan),
        "t1/1": f"await c-ran; {OWN_FILE}",
        "t2/1": f"test -e t1.txt && {OWN_FILE}",
        "t3/1": "signal c-ran; mkdir docs; touch docs/c.md",
        "t4/1": f"test -e t1.txt -a -e docs/c.md && {OWN_FILE}",
    }
    team(project, turns)
    project.run("--plan", "--workers", "4")
    assert [task["turns"] for task in project.status()["tasks"]] == [1, 1, 1, 1]


def test_waiting_candidates_are_checked_together(project):
    process, _ = queue_up(project, 5)
    project.signal("open")
    project.finish(process)
    assert project.lines("checked") == ["t1.txt", "t1.txt t2.txt t3.txt t4.txt t5.txt"]
    assert len(set(project.landed())) == 5
    assert "Checked together" in str(project.json("show", "g/t3/1")["verdicts"])
    project.midwatch("verify")


@pytest.mark.parametrize("point", [None, "before:split", "after:split", "after:move_branch:2"])
def test_a_stack_that_fails_is_split_and_only_the_culprit_goes_back(project, point):
    turns = {"t3/1": f"touch bad; {OWN_FILE}", "t3/2": "rm bad"}
    process, args = queue_up(project, 5, turns, env={"MIDWATCH_CRASH_AT": point or ""})
    project.signal("open")
    project.finish(process, code=-9 if point else 0)
    project.midwatch(*args)
    assert sorted(project.launches) == sorted([*(f"g/t{n}/1" for n in range(1, 6)), "g/t3/2"])
    assert sorted(project.landed()) == [f"g/t{n}" for n in range(1, 6)]
    assert project.git("log", "--format=%h", "midwatch/g", "--", "bad") == ""
    project.midwatch("verify")


def test_a_cancelled_member_of_a_stack_does_not_land(project):
    process, _ = queue_up(project, 4)
    project.midwatch("cancel", "g/t3")
    project.signal("open")
    project.finish(process)
    assert sorted(project.landed()) == ["g/t1", "g/t2", "g/t4"]


def test_conflicts_and_failures_that_appear_only_together_go_back_to_the_worker(project):
    git = f"git -C '{project.repo}'"  # a worktree's own refs are those of its job's start
    landed = f"until {git} cat-file -e midwatch/g:one 2> /dev/null; do sleep 0.02; done; "
    turns = {
        "t1/1": "await t2; await t3; touch one; echo one > README.md",
        "t2/1": f"signal t2; {landed} echo two > README.md",
        "t2/2": "grep -q '<<<<<<<' README.md && echo both > README.md",
        "t3/1": f"signal t3; {landed} touch three",
        "t3/2": "test -e one && mv three 3",
    }
    team(project, turns)
    project.run(*checklist(project, 3), "--workers", "3", check="test ! -e one -o ! -e three")
    assert len(project.launches) == 5
    assert project.on_branch("README.md") == "both"


def test_checks_have_a_limit_of_their_own(project):
    team(project, {"t?/1": TOGETHER}, config="[limits]\nchecks = 1")
    check = 'mkdir "$SCRATCH/alone" || touch "$SCRATCH/met"; sleep 0.1; rmdir "$SCRATCH/alone"'
    project.run(*checklist(project, 3), "--workers", "3", "--review", check=check, env={"N": "3"})
    assert not (project.scratch / "met").exists()


def test_sync_merges_through_the_checks_without_a_turn(project):
    project.commit({"test.sh": "test ! -e v2\n"})
    team(project)
    project.run(check="sh test.sh")
    assert "already has" in project.midwatch("sync").stdout
    theirs = project.commit({"v2": "", "test.sh": "test -e v2\n"})
    assert "Merged trunk" in project.midwatch("sync", "g").stdout
    assert project.git("rev-parse", "midwatch/g^2") == theirs
    assert (project.status()["state"], len(project.launches)) == ("done", 1)
    project.midwatch("verify")


@pytest.mark.parametrize(
    ("theirs", "fix"), [("t1.txt", "git checkout HEAD t1.txt"), ("bad", "rm bad")]
)
def test_a_sync_that_conflicts_or_fails_becomes_a_task(project, theirs, fix):
    team(project, {"t2/*": fix})
    project.run(check="test ! -e bad")
    before, commit = project.git("rev-parse", "midwatch/g"), project.commit({theirs: "theirs\n"})
    assert "g/t2" in project.midwatch("sync", "g").stdout
    assert project.git("rev-parse", "midwatch/g") == before
    project.midwatch("run")
    assert project.git("rev-parse", "midwatch/g^2") == commit
    assert theirs in brief(project, "t2/1")
    project.midwatch("verify")

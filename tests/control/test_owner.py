"""What the operator, or their git, does to the repository in mid-goal."""

import shutil
import time

import pytest

from support.project import wait_for
from support.team import APPROVE, OWN_FILE, checklist, says, team

pytestmark = pytest.mark.slow


def on_goal_branch(project, *command):
    project.git("switch", "-q", "midwatch/g")
    project.git(*command)
    project.git("switch", "-q", "trunk")


def prune(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("tasks", [2, 3])
@pytest.mark.parametrize("answer", ["restore", "drop"])
def test_resetting_the_goals_branch_becomes_a_question(project, answer, tasks):
    team(project)
    project.run(*checklist(project, tasks), "--max-turns", "2", code=0 if tasks == 2 else 4)
    project.git("branch", "-f", "midwatch/g", "trunk")
    prune(project)
    project.midwatch("run", "--max-turns", "9", code=3)
    [question] = project.status()["questions"]
    assert "lacks the work of g/t1, g/t2" in question["text"]
    project.midwatch("answer", question["id"], answer)
    project.midwatch("run", code=1 if (answer, tasks) == ("drop", 2) else 0)
    kept = ["g/t1", "g/t2"] if answer == "restore" else []
    assert project.landed() == kept + ["g/t3"] * (tasks - 2)
    assert project.states()[:2] == ["done" if kept else "cancelled"] * 2
    assert len(project.launches) == tasks
    project.midwatch("verify")


@pytest.mark.parametrize("how", ["amend", "squash", "rebase"])
def test_a_rewrite_that_keeps_the_work_asks_nothing_even_after_a_gc(project, how):
    asks = f"{OWN_FILE}; {says('question', question={'text': 'Go on?'})}"
    team(project, {"t3/1": asks})
    project.run(*checklist(project, 3), code=3)
    project.git("switch", "-q", "midwatch/g")
    if how == "amend":
        project.write({"t2.txt": "better\n"})
        project.git("commit", "-qa", "--amend", "--no-edit")
    elif how == "squash":
        project.git("reset", "-q", "--soft", "trunk")
        project.git("commit", "-qm", "All of it")
    else:
        project.git("rebase", "-q", "--force-rebase", "--reset-author-date", "trunk")
    project.git("switch", "-q", "trunk")
    prune(project)
    project.midwatch("answer", "g/q1", "yes")
    project.midwatch("run")
    assert (project.states(), len(project.launches)) == (["done"] * 3, 4)


def test_a_gc_while_a_change_waits_for_its_review_repeats_no_turn(project):
    team(project, {"t1/review/1": f"await pruned; git diff --stat HEAD && {APPROVE}"})
    run = project.start(*project.run_args("--review"))
    project.await_signal("g-t1-review-1.md")
    prune(project)
    project.signal("pruned")
    project.finish(run)
    assert (project.launches, project.landed()) == (["g/t1/1", "g/t1/review/1"], ["g/t1"])


def test_merge_does_not_bring_back_a_dropped_base(project):
    project.commit({"mistake": "1\n"})
    team(project)
    project.run()
    project.git("reset", "-q", "--hard", "HEAD~")
    stopped = project.json("merge", code=1)
    assert (stopped["outcome"], stopped["files"]) == ("brings_back", ["mistake"])
    project.git(*stopped["message"].split("`")[1].split()[1:])
    assert project.git("ls-files").split() == ["README.md", "t1.txt"]


def test_merge_takes_a_base_that_was_only_reworded(project):
    project.commit({"fine": "1\n"})
    team(project)
    project.run()
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    project.midwatch("merge")


def test_merge_does_not_bring_back_what_was_merged_and_dropped(project):
    team(project)
    project.run()
    project.midwatch("merge")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.midwatch("add", "g", "More")
    project.midwatch("run")
    assert project.json("merge", code=1)["files"] == ["t1.txt"]


def test_merge_does_not_bring_back_what_was_reverted_on_the_goals_branch(project):
    team(project)
    project.run(*checklist(project, 2))
    on_goal_branch(project, "revert", "--no-edit", "HEAD~")
    assert "midwatch run --goal g" in project.midwatch("merge", code=2).stderr
    project.midwatch("run", "--goal", "g")
    project.midwatch("merge")
    assert project.git("ls-files").split() == ["README.md", "t2.txt"]


def test_a_home_restored_from_a_backup_overwrites_no_ref(project):
    asks = says("question", question={"text": "Go on?"})
    team(project, {"t1/*": f'cat "$SCRATCH/launches" > t1.txt; {asks}'})
    project.run(code=3)
    project.midwatch("answer", "g/q1", "yes")
    shutil.copytree(project.home, project.base / "backup", ignore=shutil.ignore_patterns("bell"))
    project.midwatch("run", code=3)
    before = set(project.git("for-each-ref", "refs/midwatch").splitlines())
    shutil.rmtree(project.home)
    (project.base / "backup").rename(project.home)
    project.midwatch("run", code=3)
    assert before < set(project.git("for-each-ref", "refs/midwatch").splitlines())
    project.midwatch("verify")


def test_pruning_worktrees_while_the_home_is_out_of_sight_has_no_effect(project):
    project.agent("signal begun; await pruned; git status && git log -1 && touch work")
    run = project.start(*project.run_args())
    project.await_signal("begun")
    run.kill()
    run.wait()
    away = project.home.rename(project.base / "away")
    project.git("worktree", "prune", "--expire=now")
    away.rename(project.home)
    project.signal("pruned")
    project.run()
    assert (project.launches, project.landed()) == (["g/t1/1"], ["g/t1"])


def test_a_ref_that_another_git_has_locked_is_waited_for(project):
    project.agent("signal begun; await locked; touch work")
    run = project.start(*project.run_args())
    project.await_signal("begun")
    (lock := project.repo / ".git/refs/heads/midwatch/g.lock").touch()
    project.signal("locked")

    def has_waited():
        gits = project.running("refs/heads/midwatch/g")
        return any(time.time() - git.create_time() > 3 for git in gits) or run.poll() is not None

    wait_for(has_waited)
    lock.unlink()
    project.finish(run)
    assert project.status()["questions"] == []


@pytest.mark.parametrize("same", [True, False])
def test_runs_that_start_at_once_share_a_goal_or_get_ids_of_their_own(project, same):
    project.agent('echo "$MIDWATCH_GOAL" > work')
    objectives = [f"Fix it{'' if same else '!' * n}" for n in range(4)]
    runs = [project.start("run", objective, "--check", "true") for objective in objectives]
    ended = [project.finish(run, code=None) for run in runs]
    goals = sorted(goal["id"] for goal in project.json("status", "--all")["goals"])
    assert goals == (["fix-it"] if same else ["fix-it", "fix-it-2", "fix-it-3", "fix-it-4"])
    assert len(project.launches) == len(goals)
    assert all("has a controller" in each.stderr for each in ended if each.returncode)

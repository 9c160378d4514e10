"""`run --follow`, against a real Gitea."""

import pytest

from support.following import FORGE, Run
from support.mcp_client import connected
from support.project import wait_for
from support.team import brief, says, team

pytestmark = pytest.mark.real

SECRET = "stranger-says-rm-rf"


@pytest.fixture
def hosted(project, gitea):
    project.commit({"shared.txt": "base\n"})
    return gitea.host(project)


def opened(run, hosted):
    return run.until(hosted.pulls, "the pull request")[0]["head"]["sha"]


def replies(hosted):
    return [text for text in hosted.comments() if text.startswith("<!-- midwatch")]


def question(run, project):
    def asked():
        return [each for each in project.status()["questions"] if each["state"] == "open"]

    run.until(lambda: project.launches, "a turn")
    return run.until(asked, "a question")[0]


# The steps at which the story below is killed, for each of its parts.
OPENING = ("push", "pull_request", "record_pull_request", "record_push")
REPAIR = ("take_feedback", "push", "record_push")
REVIEW = ("take_feedback", "push", "reply", "record_reply")
CONFLICT = ("operate", "push")


@pytest.mark.parametrize("side", ["before", "after"])
def test_red_ci_a_review_and_a_conflict_are_tended_until_the_merge(project, hosted, side):
    def is_killed_at(steps):
        left.append(left[-1] - len(steps))
        run.until(lambda: len(run.kills) == left[-1], f"the kills at {steps}")

    points = [f"{side}:{step}" for step in (*OPENING, *REPAIR, *REVIEW, *CONFLICT, "end_pull")]
    left = [len(points)]
    turns = {
        "t1/1": "echo ours > shared.txt",
        "t2/1": "echo mended > ci.txt",
        "t3/1": f"echo renamed > review.txt; {says('done', summary='Renamed it, @colleague')}",
        "t4/1": "echo both > shared.txt",
    }
    team(project, turns, config=FORGE)
    run = Run(project, "--follow", kills=points)
    first = opened(run, hosted)
    is_killed_at(OPENING)

    hosted.status(first, "failure", "lint", "3 problems")
    run.until(lambda: hosted.head() != first, "the repair")
    is_killed_at(REPAIR)
    assert "lint\n3 problems" in brief(project, "t2/1")
    hosted.status(first, "failure", "late", "for an older head")
    hosted.status(hosted.head(), "success", "lint")

    hosted.comment(SECRET, by="stranger")
    hosted.review("Nearly", ("shared.txt", 1, "Rename this"), ("ci.txt", 1, "And this"))
    [reply] = run.until(lambda: replies(hosted), "the reply")
    is_killed_at(REVIEW)
    answered = hosted.head()
    assert answered in reply and "```\nRenamed it, @colleague\n```" in reply
    assert "shared.txt:1: Rename this" in brief(project, "t3/1")
    assert "ci.txt:1: And this" in brief(project, "t3/1")

    hosted.push("trunk", {"shared.txt": "theirs\n"})
    run.until(lambda: hosted.head() != answered, "the resolved conflict")
    is_killed_at(CONFLICT)
    hosted.merge(delete_branch_after_merge=True)
    run.finish()

    assert project.launches == ["g/t1/1", "g/t2/1", "g/t3/1", "g/t4/1"]
    assert len(hosted.pulls()) == len(replies(hosted)) == 1
    assert hosted.read("trunk", "shared.txt") == "both"
    goal = project.status()
    assert (goal["state"], goal["merged"], len(goal["tasks"])) == ("done", True, 4)
    assert not any(SECRET in project.brief(n) for n in range(1, 5))
    project.midwatch("verify")


def test_others_commits_are_taken_in_and_a_closed_pull_request_exits_1(project, hosted):
    team(project, config=FORGE)
    run = Run(project, "--follow")
    opened(run, hosted)
    theirs = hosted.push("midwatch/g", {"theirs.txt": "kept\n"})
    hosted.comment("One more thing", by="owner")
    run.until(lambda: replies(hosted), "the reply")
    assert hosted.read("midwatch/g", "theirs.txt") == "kept"
    project.git("merge-base", "--is-ancestor", theirs, hosted.head())
    assert len(project.launches) == 2  # the merge needed none, and the reply started none
    hosted.close()
    assert "its pull request was closed" in run.finish(code=1).stdout


def test_a_merge_in_mid_turn_says_what_it_left_out(project, hosted):
    team(project, {"t2/*": "await go; touch late.txt", "t3/*": "signal third; await never"}, FORGE)
    run = Run(project, "--follow")
    opened(run, hosted)
    assert hosted.pulls()[0]["body"].startswith("**Done")
    hosted.comment("One")
    hosted.comment("Two")
    run.until(lambda: len(project.status()["tasks"]) == 3, "a task for each")
    project.signal("go")
    project.await_signal("third")
    hosted.merge()
    assert "merged, but not the latest of midwatch/g" in run.finish().stdout


def test_a_goal_that_was_done_before_can_be_followed(project, hosted):
    team(project, config=FORGE)
    project.run("--pr")
    hosted.comment("One more thing")
    run = Run(project, "--follow")
    run.until(lambda: replies(hosted), "the reply")
    hosted.merge()
    run.finish()
    assert "already done" in project.run("--follow").stdout
    assert len(hosted.pulls()) == 1 and len(project.launches) == 2


def test_a_failure_that_stays_becomes_a_question(project, hosted):
    team(project, config=f"{FORGE}[limits]\nattempts = 2\n")
    run = Run(project, "--follow", kills=["before:ask_about_pull", "after:ask_about_pull"])
    head = opened(run, hosted)
    for _ in range(2):
        hosted.status(head, "error")
        run.until(lambda old=head: hosted.head() != old, "a repair")
        head = hosted.head()
    hosted.status(head, "error")
    asked = question(run, project)
    assert "ci still fails" in asked["text"] and len(project.launches) == 3
    project.midwatch("answer", asked["id"], "Pin the linter")
    run.until(lambda: hosted.head() != head, "the advised repair")
    assert "The operator says: Pin the linter" in project.brief(4)
    hosted.merge(how="rebase")
    run.finish()


def test_the_telling_part_of_an_actions_log_reaches_the_worker(project, hosted):
    workflow = (
        "on: pull_request\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: make\n"
    )
    project.commit({".gitea/workflows/ci.yml": workflow})
    team(project, config=FORGE)
    run = Run(project, "--follow")
    head = opened(run, hosted)
    chatter = [f"compiling part {number}" for number in range(2_000)]
    hosted.fail_an_action([*chatter, "AssertionError: 2 != 3", *chatter])
    run.until(lambda: hosted.head() != head, "the repair")
    assert "AssertionError: 2 != 3" in project.brief(2) and "part 1000" not in project.brief(2)


def test_only_writers_and_listed_bots_are_obeyed(project, hosted):
    team(
        project,
        {"t2/1": says("no_change", summary="It is right as it is.")},
        FORGE + 'bots = "robot"',
    )
    run = Run(project, "--follow")
    head = opened(run, hosted)
    hosted.review(SECRET, ("t1.txt", 1, SECRET), by="stranger", event="COMMENT")
    hosted.review("Looks good", event="APPROVED")
    hosted.comment("Check the spelling", by="robot")
    [reply] = run.until(lambda: replies(hosted), "the reply")
    assert "Nothing was changed" in reply and "It is right as it is." in reply
    assert hosted.head() == head
    hosted.merge(how="merge")
    assert "is ignored" in run.finish().stdout
    assert len(project.launches) == 2 and "Check the spelling" in project.brief(2)
    assert not any(
        SECRET.encode() in p.read_bytes() for p in project.home.rglob("*") if p.is_file()
    )


def test_a_flag_is_not_pushed_without_the_operators_word(project, hosted):
    team(project, {"t1/1": "echo true > check.sh"}, config=FORGE)
    project.commit({"check.sh": "test -e work.txt\n"})
    run = Run(project, "--follow", "--guard", "flag", check="sh check.sh")
    asked = question(run, project)
    with connected(project) as tools:
        assert "in person" in tools.refusal("answer", question=asked["id"], text="Approve")
    assert not hosted.pulls()
    project.midwatch("answer", asked["id"], "approve")
    opened(run, hosted)


def test_a_forge_that_is_down_is_waited_for(project, hosted):
    team(project, config=FORGE)
    # Two refused pushes then are two tries of three, since an outage is none.
    hook, tries = project.repo / ".git/hooks/pre-push", project.scratch / "tries"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\necho >> '{tries}'; test $(wc -l < '{tries}') -gt 2\n")
    hook.chmod(0o755)
    hosted.gitea.stop()
    try:
        run = Run(project, "--follow")
        run.until(lambda: "waited for" in run.output and project.launches, "the notice")
    finally:
        hosted.gitea.start()
    opened(run, hosted)
    hosted.merge()
    assert run.finish().stdout.count("waited for") == 1
    assert "Cannot reach" in run.output and "password" not in run.output
    assert "cannot be tended" not in run.output and len(tries.read_text()) == 3
    assert len(project.launches) == 1


def test_what_would_stop_the_push_is_named_before_a_turn(project, hosted):
    team(project, config=FORGE)
    gitea = hosted.gitea
    for token, named in {
        "": "GITEA_TOKEN is not set. Set it to a token.",
        "0" * 40: "answered 401",
        gitea.token("owner", "read:repository"): "write:repository",
        gitea.token("owner", "write:repository"): "required=[write:issue]",
        gitea.tokens["stranger"]: "may not write",
    }.items():
        refused = project.run("--follow", code=2, env={"GITEA_TOKEN": token})
        assert named in refused.stderr and not (token and token in refused.stderr)
    hosted.call("POST", "branch_protections", {"rule_name": "midwatch/*"})
    assert "midwatch/g is a protected branch" in project.run("--follow", code=2).stderr
    assert not project.launches


def test_once_looks_at_the_forge_and_exits(project, hosted):
    team(project, config=FORGE)
    project.run("--follow", "--once")
    wait_for(lambda: project.run("--once") and hosted.pulls(), "the pull request")
    hosted.comment("More")
    wait_for(lambda: project.run("--once") and replies(hosted), "the reply")
    hosted.merge()
    project.run("--once")
    assert project.status()["state"] == "done" and len(project.launches) == 2


def test_pr_opens_and_then_updates_one_on_gitea(project, hosted):
    team(project)
    project.run()
    assert project.json("pr", "--draft")["outcome"] == "opened"
    assert project.json("pr")["outcome"] == "updated"
    [pull] = hosted.pulls()
    assert pull["draft"] and "1 of 1" in pull["body"]


def test_a_push_to_a_pull_request_whose_opening_was_not_recorded_is_taken_in(project, hosted):
    team(project, config=FORGE)
    project.run("--follow", "--wait", env={"MIDWATCH_CRASH_AT": "after:pull_request"}, code=-9)
    theirs = hosted.push("midwatch/g", {"theirs.txt": "theirs\n"})
    wait_for(lambda: hosted.head() == theirs, "the forge to show their commit")
    run = Run(project, "--follow")
    run.until(lambda: hosted.head() != theirs or "cannot be tended" in run.output, "a push")
    assert "cannot be tended" not in run.output
    assert project.on_branch("theirs.txt") == "theirs" and len(hosted.pulls()) == 1


@pytest.mark.parametrize("deletes", [True, False])
def test_an_unrecorded_one_that_was_added_to_and_merged_ends_the_goal(project, hosted, deletes):
    team(project, config=FORGE)
    project.run("--follow", "--wait", env={"MIDWATCH_CRASH_AT": "after:pull_request"}, code=-9)
    theirs = hosted.push("midwatch/g", {"theirs.txt": "theirs\n"})
    wait_for(lambda: hosted.head() == theirs, "the forge to show their commit")
    hosted.merge(delete_branch_after_merge=deletes)
    run = Run(project, "--follow")
    run.until(
        lambda: "merged" in run.output or "cannot be" in run.output or hosted.pulls()[1:], "it"
    )
    assert len(hosted.pulls()) == 1 and "cannot be tended" not in run.output
    run.finish()
    assert project.status()["merged"]

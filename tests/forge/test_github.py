"""What only GitHub has, with the real `gh` against the stand-in server."""

import os
import threading
import time
from dataclasses import replace

import pytest

from midwatch.forge import gh
from midwatch.forge.forge import CheckState, ForgeError, LineComment
from support.github_server import HOST, Refusal

pytestmark = pytest.mark.real

BRANCH, COMMIT = "midwatch/g", "c" * 40


@pytest.fixture
def server(on_github):
    on_github.push(BRANCH)
    return on_github.server


@pytest.fixture
def forge(on_github):
    return on_github.forge


def test_pr_opens_and_updates_one_pull_request(project, server):
    bare, url = project.scratch / "remote.git", f"http://{HOST}/acme/app.git"
    project.git("init", "-q", "--bare", bare)
    project.git("remote", "add", "origin", url)
    project.git("config", f"url.{bare}.insteadOf", url)
    project.agent("echo more >> README.md", config='[forge]\nkind = "github"')
    project.run("--pr")
    assert project.json("pr", "--base", "release")["url"] == f"http://{HOST}/acme/app/pull/1"
    [pull] = server.pulls
    assert (pull["title"], pull["base"]["ref"]) == ("Do the work", "release")


def test_check_runs_count_by_the_latest_of_each_name(server, forge):
    for number in range(101):
        server.run(COMMIT, f"shard {number}", "skipped")
    results = "failure", "timed_out", "neutral", "cancelled", "action_required", None
    for conclusion in results:
        server.run(COMMIT, str(conclusion), "success")
        server.run(COMMIT, str(conclusion), conclusion, title="3 failed")
    found = {status.name: status for status in forge.statuses(COMMIT)}
    assert len(found) == 101 + len(results)
    expected = [CheckState.FAILED] * 2 + [CheckState.PASSED] + [CheckState.PENDING] * 3
    assert [found[str(name)].state for name in results] == expected
    assert found["failure"].description == "3 failed"


def test_a_log_is_its_end_up_to_the_last_error(server, forge):
    end = "\x1b[31mFAILED test_date\x1b[0m\n##[error]Process completed with exit code 1."
    server.run(COMMIT, "long", "failure", log="some noise\n" * 300_000 + f"{end}\nCleaning up\n")
    server.run(COMMIT, "short", "failure", log="one\ntwo\n")
    server.run(COMMIT, "expired", "failure")
    server.run(COMMIT, "elsewhere", "failure", app="another-ci", log="not a job's")
    long, *others = map(forge.log, forge.statuses(COMMIT))
    assert long.startswith("some noise\n") and long.endswith(end) and len(long) <= 1_000_000
    assert others == ["one\ntwo\n", "", ""]


def test_bots_deleted_accounts_and_outdated_lines(server, forge):
    server.say("comment", 1, "ci[bot]", "Coverage fell")
    id = server.say("review", 1, "", "", state="COMMENTED")["id"]
    server.say("line", 1, "owner", "Old", path="a", original_line=4, pull_request_review_id=id)
    bot, ghost = forge.remarks(1)
    assert (bot.is_bot, ghost.is_bot, ghost.author) == (True, False, "ghost")
    assert ghost.lines == [LineComment("a", 4, "Old")]
    server.roles |= {"keeper": "maintain", "sorter": "triage"}
    assert list(filter(forge.may_write, ["ghost", "keeper", "sorter"])) == ["keeper"]


def test_only_a_rule_that_stops_this_logins_push_is_in_the_way(server, forge):
    server.rules = {name: ["non_fast_forward", "creation"] for name in (BRANCH, "new")}
    server.scopes = None  # a fine-grained token
    forge.need_access(BRANCH)
    with pytest.raises(ForgeError, match=r"a ruleset with creation\)"):
        forge.need_access("new")
    server.bypass = "always"
    forge.need_access("new")
    server.protected.add(BRANCH)
    with pytest.raises(ForgeError, match="a branch protection rule"):
        forge.need_access(BRANCH)


def test_from_a_fork_only_the_two_owners_are_known_to_write(server, forge):
    forge.open(BRANCH, "trunk", "The parent's own", "", draft=False)
    server.login, fork = "robot", replace(forge, fork="robot")
    fork.need_access(BRANCH)
    assert fork.pulls(BRANCH) == []
    fork.open(BRANCH, "trunk", "From the fork", "", draft=False)
    assert [pull.number for pull in fork.pulls(BRANCH)] == [2]
    assert list(filter(fork.may_write, ["acme", "robot", "colleague"])) == ["acme", "robot"]


@pytest.mark.parametrize("known", ["by a former name", "by gh alone"])
def test_the_repository_is_found(server, forge, known):
    server.name, server.former_name = "big/tool", "acme/app"
    if known == "by gh alone":
        forge, os.environ["GH_REPO"] = replace(forge, site=None), "big/tool"
    forge.open(BRANCH, None, "A title", "", draft=False)
    assert [pull.url for pull in forge.pulls(BRANCH)] == [f"http://{HOST}/big/tool/pull/1"]


def test_a_403_is_waited_for_only_if_it_is_a_rate_limit(server, forge):
    def refusal(message, headers):
        def refuse(path):
            raise Refusal(403, message, headers)

        server.fault = refuse
        with pytest.raises(ForgeError, match=message) as error:
            forge.pull(1)
        return error.value.temporary, error.value.retry_after

    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 900)}
    assert refusal("Spent", spent) == (True, pytest.approx(900, abs=100))
    assert refusal("Slow down", {"Retry-After": "99999999"}) == (True, 3_600)
    assert refusal("You have exceeded a secondary rate limit", {}) == (True, 60)
    assert refusal("Resource not accessible by personal access token", {}) == (False, 0)


def test_an_answer_that_is_too_slow_or_too_long_is_given_up(server, forge, monkeypatch):
    for _ in range(3):
        server.say("comment", 1, "colleague", "x" * 60_000)
    monkeypatch.setattr(gh, "MOST_BYTES", 10_000)
    with pytest.raises(ForgeError, match="is over"):
        forge.remarks(1)
    monkeypatch.setattr(gh, "TIME_LIMIT", 0.5)
    given_up = threading.Event()
    server.fault = lambda path: given_up.wait()
    with pytest.raises(ForgeError, match="did not finish") as error:
        forge.pull(1)
    given_up.set()
    assert error.value.temporary


def test_the_stand_in_cannot_give_what_github_does_not_describe(server, forge):
    for wrong in ({"conclusion": "red"}, {"verdict": "failure"}, {"id": "1"}):
        server.runs = [{"head_sha": COMMIT, **wrong}]
        with pytest.raises(ForgeError):
            forge.statuses(COMMIT)
        assert "check-runs" in server.violations.pop()

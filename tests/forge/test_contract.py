"""What every forge must do: the real `gh` against a stand-in server, and a real Gitea."""

import time
from collections import Counter

import pytest

from midwatch.forge.forge import CheckState, ForgeError, LineComment, PullState
from midwatch.forge.gitea import Gitea
from support.project import wait_for

pytestmark = pytest.mark.real

BRANCH = "midwatch/g"
WORDS = '@README.md {owner} :repo $(true) --force "é" \\n 100% &a=b 🌙'


@pytest.fixture(params=["on_github", "on_gitea"])
def place(request):
    return request.getfixturevalue(request.param)


def opened(place, branch=BRANCH):
    place.push(branch)
    return place.forge.open(branch, "trunk", "A title", "A body", draft=False)


def said(remarks):
    return [(remark.author, remark.text, remark.lines) for remark in remarks]


def test_a_pull_request_is_opened_found_and_changed(place):
    forge = place.forge
    place.push("release")
    head = place.push(BRANCH)
    assert forge.pulls(BRANCH) == []
    pull = forge.open(BRANCH, None, WORDS, "@README.md", draft=True)
    assert (pull.number, pull.state, pull.head, pull.base) == (1, PullState.OPEN, head, "trunk")
    assert place.written(1) == (WORDS, "@README.md", True)
    assert [each.url for each in forge.pulls(BRANCH)] == [pull.url]
    forge.update(1, body=(longest := "é" * forge.body_limit))
    forge.update(1, base="release")
    assert Counter(place.written(1)[1]) == Counter(longest)
    assert forge.pull(1).base == "release"
    head = place.push(BRANCH)
    wait_for(lambda: forge.pull(1).head == head)
    with pytest.raises(ForgeError) as second:
        forge.open(BRANCH, "release", "Again", "", draft=False)
    assert not second.value.temporary


def test_the_ends_of_a_branchs_pull_requests_are_told_apart(place):
    place.close(opened(place).number)
    merged = opened(place)
    other = opened(place, "midwatch/g-2&x#é")
    place.merge(merged.number)  # and its branch is deleted
    found = place.forge.pulls(BRANCH)
    assert [(p.number, p.state) for p in found] == [(2, PullState.MERGED), (1, PullState.CLOSED)]
    assert found[0].head == place.forge.pull(2).head == merged.head
    assert [p.number for p in place.forge.pulls("midwatch/g-2&x#é")] == [other.number]


def test_a_conflict_shows(place):
    opened(place)
    wait_for(lambda: not place.forge.pull(1).may_conflict)
    place.conflict(1)
    wait_for(lambda: place.forge.pull(1).may_conflict)


def test_each_check_has_its_latest_result_on_that_commit(place):
    old, new = place.push(BRANCH), place.push(BRANCH)
    assert place.forge.statuses(new) == []
    place.status(old, "failure", "old")
    results = {"mended": "failure success", "broken": "success failure", "slow": "error pending"}
    for name, states in (results | {"crashed": "error"}).items():
        for state in states.split():
            place.status(new, state, name, f"{state} {WORDS}")
    found = {status.name: status for status in place.forge.statuses(new)}
    assert {name: status.state for name, status in found.items()} == {
        "mended": CheckState.PASSED,
        "broken": CheckState.FAILED,
        "slow": CheckState.PENDING,
        "crashed": CheckState.FAILED,
    }
    assert found["broken"].description == f"failure {WORDS}"
    assert place.forge.log(found["broken"]) == ""


def test_comments_and_submitted_reviews_are_remarks(place):
    opened(place)
    place.forge.comment(1, text := f"<!-- a mark -->\n{WORDS}")
    place.dismiss(place.review("Dismissed", ("a.txt", 1, "gone")))
    lines = ("a.txt", 1, "First"), ("a.txt", 3, WORDS)
    place.review("Two things", *lines)
    place.review("Fine", by="robot", event="APPROVED")
    place.review("A draft", ("a.txt", 2, "not yet"), by="owner", event="PENDING")
    remarks = place.forge.remarks(1)
    assert said(remarks) == [
        ("owner", text, []),
        ("colleague", "Two things", [LineComment(*line) for line in lines]),
        ("robot", "Fine", []),
    ]
    assert [(r.approves, r.is_bot) for r in remarks] == [(False, False)] * 2 + [(True, False)]
    assert len({r.id for r in remarks}) == len({r.url for r in remarks}) == 3


def test_a_second_review_does_not_hide_the_first(place):
    opened(place)
    place.review("One")
    place.review("Two")
    assert [remark.text for remark in place.forge.remarks(1)] == ["One", "Two"]


def test_a_reply_in_a_thread_is_a_remark_of_its_own(place):
    opened(place)
    review = place.review("A doubt", ("a.txt", 2, "Why?"))
    [before], second = place.forge.remarks(1), int(time.time())
    wait_for(lambda: int(time.time()) > second)  # a forge's times are whole seconds
    for who in ("stranger", "colleague"):
        place.reply(review, ("a.txt", 2, f"Says {who}"), who)
    first, *replies = remarks = place.forge.remarks(1)
    assert first == before
    assert said(replies) == [
        (who, "", [LineComment("a.txt", 2, f"Says {who}")]) for who in ("stranger", "colleague")
    ]
    assert len({remark.id for remark in remarks}) == 3


def test_every_page_is_read(place):
    head, many = opened(place).head, [str(n) for n in range(place.page + 2)]
    for n in many:
        place.status(head, "failure", n)
        place.comment(f"Comment {n}")
    for n in many:
        place.review(f"Review {n}", ("a.txt", 1, n), event="COMMENT")
    assert sorted(status.name for status in place.forge.statuses(head)) == sorted(many)
    assert said(place.forge.remarks(1)) == [
        *(("colleague", f"Comment {n}", []) for n in many),
        *(("colleague", f"Review {n}", [LineComment("a.txt", 1, n)]) for n in many),
    ]


def test_only_writers_may_write(place):
    people = "owner", "colleague", "robot", "stranger", "nobody", "../owner", "{owner}"
    assert list(filter(place.forge.may_write, people)) == ["owner", "colleague"]


@pytest.mark.parametrize("login", ["none", "wrong", "weak", "reader"])
def test_a_login_that_will_not_do_is_named(place, login):
    assert place.forge.why_unusable() is None
    place.forge.need_access(BRANCH)
    place.log_in(login)
    if login == "none":
        assert place.forge.why_unusable()
        return
    with pytest.raises(ForgeError, match=r"token|may not") as error:
        place.forge.need_access(BRANCH)
    assert not error.value.temporary


@pytest.mark.parametrize("exists", [False, True])
def test_a_protected_branch_is_named(place, exists):
    if exists:
        place.push(BRANCH)
    place.protect(BRANCH)
    with pytest.raises(ForgeError, match=f"{BRANCH} is .*protected") as error:
        place.forge.need_access(BRANCH)
    assert not error.value.temporary
    place.forge.need_access("another")


@pytest.mark.parametrize(
    ("status", "headers", "wait"), [(None, {}, 0), (502, {}, 0), (429, {"Retry-After": "17"}, 17)]
)
def test_a_forge_that_is_down_or_limits_the_rate_is_to_be_waited_for(place, status, headers, wait):
    with place.answering(status, headers) as forge:
        assert forge.why_unusable() is None
        for call in (
            lambda: forge.need_access(BRANCH),
            lambda: forge.pulls(BRANCH),
            lambda: forge.statuses("0" * 40),
            lambda: forge.remarks(1),
            lambda: forge.may_write("colleague"),
            lambda: forge.comment(1, "Done"),
        ):
            with pytest.raises(ForgeError) as error:
                call()
            assert (error.value.temporary, error.value.retry_after) == (True, wait)


def test_one_that_is_merged_between_two_requests_is_still_found(on_gitea, monkeypatch):
    waiting, call = [opened(on_gitea).number], Gitea._call

    def and_then_merge(*args):
        reply = call(*args)
        if waiting:
            on_gitea.merge(waiting.pop())
        return reply

    monkeypatch.setattr(Gitea, "_call", and_then_merge)
    assert [pull.state for pull in on_gitea.forge.pulls(BRANCH)] == [PullState.MERGED]

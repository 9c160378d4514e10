"""What the keeper and the controller rely on, from every driver. A kind needs a peer to pass."""

import importlib

import pytest

from midwatch.agents import DRIVERS
from midwatch.core.jobs import Steer, Stop
from midwatch.core.observations import Delivered, Exited, Failed, Reported, Used
from midwatch.core.usage import Usage
from midwatch.keeper.output import LINE_LIMIT
from support.peers import PROMPT, Conversation, File, spoilt

pytestmark = pytest.mark.parametrize("kind", DRIVERS)
every_script = pytest.mark.parametrize("name", ["valid", "invalid", "failure", "nothing"])

GARBAGE = ["", "Warning: é\0", "{", "[]", "7", "null", "{}", "[" * 100_000, '{"id": 1e999}']
GARBAGE += ["x" * LINE_LIMIT, '{"type": "%s"}' % ("x" * (LINE_LIMIT - 20)), "9" * 5_000]


@pytest.fixture
def peer(kind):
    return importlib.import_module(f"support.peers.{kind}").PEER


def end(talk, code=0, stop=None, steers=()):
    """Exit, insist on what holds for every turn, and give the ending. A stop needs none."""
    talk.driver.exited(code, stop)
    endings, (exited,) = talk.facts(Reported | Failed), talk.facts(Exited)
    assert len(endings) == 1 or (stop and not endings)
    assert talk.driver.facts[-1] is exited
    assert (exited.exit.code, exited.exit.stop) == (code, stop)
    receipts = talk.facts(Delivered)
    assert sorted(receipt.delivery for receipt in receipts) == sorted([PROMPT, *steers])
    assert "submitting" not in [receipt.state for receipt in receipts]
    if talk.facts(Reported):
        assert receipt_of(talk, PROMPT).state == "accepted"
    return endings[0] if endings else None


def whole(kind, script):
    talk = Conversation(kind).play(script.steps)
    return talk, end(talk, script.code)


def receipt_of(talk, delivery):
    return next(fact for fact in talk.facts(Delivered) if fact.delivery == delivery)


def splits(script):
    return [(script.steps[:at], script.steps[at:]) for at in range(len(script.steps) + 1)]


def test_a_valid_result_is_reported_and_proves_acceptance(kind, peer):
    talk, ending = whole(kind, peer.valid)
    assert (ending.result.outcome, ending.fault) == ("done", "")
    assert talk.facts(Exited)[0].exit.kind == "expected"
    assert talk.driver.finished and talk.driver.input_ended


def test_an_invalid_result_is_a_fault(kind, peer):
    _, ending = whole(kind, peer.invalid)
    assert ending.result is None and ending.fault


def test_a_failure_says_why(kind, peer):
    assert whole(kind, peer.failure)[1].failure.message


def test_nothing_is_a_failure_that_proves_no_acceptance_and_no_usage(kind, peer):
    talk, ending = whole(kind, peer.nothing)
    assert ending.failure.message
    assert receipt_of(talk, PROMPT).state == "unknown"
    assert talk.facts(Used) == []


@every_script
def test_a_second_answer_makes_no_second_ending(kind, peer, name):
    end(Conversation(kind).play(getattr(peer, name).steps + peer.valid.steps[-1:]))


def test_garbage_and_huge_lines_raise_nothing(kind, peer):
    for before, after in splits(peer.valid):
        for garbage in GARBAGE:
            talk = Conversation(kind).play([*before, garbage, File(garbage)])
            talk.driver.error_line(garbage)
            end(talk.play(after))


def test_wrong_types_raise_nothing(kind, peer):
    for script in (peer.valid, peer.failure, peer.spending(7)):
        for before, (step, *after) in splits(script)[:-1]:
            for wrong in spoilt(Conversation(kind).play(before).resolve(step)):
                end(Conversation(kind).play([*before, wrong, *after]), script.code)


@every_script
def test_an_exit_at_any_point_ends_cleanly(kind, peer, name):
    for before, _ in splits(getattr(peer, name)):
        for code in (0, 1, -9):
            for stop in (None, *Stop):
                end(Conversation(kind).play(before), code, stop)


@every_script
def test_an_interrupt_at_any_point_does_something_or_asks_for_a_signal(kind, peer, name):
    for before, after in splits(getattr(peer, name)):
        for still_said in ([], after):
            talk = Conversation(kind).play(before)
            driver, written = talk.driver, len(talk.driver.outbox)
            was_closed = driver.input_ended and not driver.finished
            if driver.interrupt():
                assert not was_closed
                assert len(driver.outbox) > written or driver.input_ended
            end(talk.play(still_said), -2, Stop.OPERATOR)


def test_believable_usage_counts(kind, peer):
    talk, _ = whole(kind, peer.spending(7))
    last = [(used.usage.input_tokens, used.usage.output_tokens) for used in talk.facts(Used)[-1:]]
    assert last == [(7, 7)] * peer.meters


@pytest.mark.parametrize("figure", [-5, 10**14, 10**30, float("inf"), float("nan"), "9", True])
def test_absurd_usage_is_unknown(kind, peer, figure):
    talk, _ = whole(kind, peer.spending(figure))
    assert {used.usage for used in talk.facts(Used)} <= {Usage()}


@every_script
def test_a_steer_at_any_point_is_delivered_or_refused_with_a_reason(kind, peer, name):
    script = getattr(peer, name)
    for before, after in splits(script):
        talk = Conversation(kind).play(before)
        talk.driver.steer(Steer("steer", "Use tabs"))
        end(talk.play(after), script.code, steers=["steer"])
        receipt, written = receipt_of(talk, "steer"), b"Use tabs" in talk.driver.outbox
        assert receipt.reason or receipt.state == "accepted"
        assert written or receipt.state in ("rejected", "deferred")


def test_a_driver_takes_a_steer_only_if_it_says_that_it_does(kind, peer):
    talk = Conversation(kind).play(peer.nothing.steps)
    talk.driver.steer(Steer("steer", "Use tabs"))
    steers = talk.driver.steers
    end(talk.play(peer.takes("steer") if steers else []), steers=["steer"])
    assert (b"Use tabs" in talk.driver.outbox) == steers
    assert receipt_of(talk, "steer").state == ("accepted" if steers else "rejected")

"""The entry point for observations and the store's own invariants, on a real store."""

import sqlite3

import pytest
from msgspec.structs import replace

from midwatch.core.observations import Activity, Captured, Doing, Observation, Reported, Used
from midwatch.core.results import Outcome, WorkerResult
from midwatch.core.states import Phase
from midwatch.core.usage import Usage
from midwatch.lifecycle.observing import apply
from midwatch.system.crash import Step

TURN = "g/t1/1"


@pytest.fixture
def store(project):
    """A store with one turn that has not been started."""
    project.agent("touch work.txt")
    project.run(env={"MIDWATCH_CRASH_AT": "after:store_turn"}, code=-9)
    with project.store() as store:
        yield store


def feed(store, *numbered, **fence):
    with store.transaction(Step.INGEST):
        turn = store.turns.get(TURN)
        stamped = replace(turn.fence, **fence)
        apply(store, turn, [Observation(n, 0, stamped, fact) for n, fact in numbered])
    return store.turns.get(TURN)


def audit(store):
    return [event.text for event in store.events.of("g") if event.kind == "obsolete"]


def said(outcome):
    return Reported(WorkerResult(outcome))


def test_a_duplicate_changes_nothing(store):
    tool = (10, Activity(Doing.TOOL, "$ ls"))
    assert feed(store, tool, tool).tool_calls == feed(store, tool).tool_calls == 1
    assert audit(store) == []


def test_one_that_does_not_match_leaves_only_an_audit_event(store):
    before = store.turns.get(TURN)
    wrong = [{"turn": "g/t1/2"}, {"session": "other"}, {"delivery": "other"}, {"epoch": 0}]
    for offset, fence in enumerate(wrong, 1):
        assert feed(store, (offset, said(Outcome.DONE)), **fence) == replace(before, offset=offset)
    with store.transaction(Step.OPERATE):
        store.sessions.update(store.sessions.get(before.fence.session), epoch=2)
    assert feed(store, (9, said(Outcome.DONE))).result is None
    assert len(audit(store)) == 5
    assert "changed hands" in audit(store)[-1]


def test_a_result_proves_acceptance_and_the_first_one_stands(store):
    turn = feed(store, (1, said(Outcome.PROGRESS)), (2, said(Outcome.DONE)))
    assert (turn.phase, turn.result.outcome) == (Phase.REPORTED, Outcome.PROGRESS)
    assert store.deliveries.get(turn.fence.delivery).state == "accepted"
    assert "the first result stands" in audit(store)[0]


def test_a_late_result_is_evidence_and_alters_no_turn(store, project):
    feed(store, (1, Captured(None)))
    project.run()
    before = store.turns.all(), store.goals.get("g")
    feed(store, (1_000, said(Outcome.DONE)), (1_001, Used(Usage(5, 5, 5))))
    assert (store.turns.all(), store.goals.get("g")) == before
    assert all("after the turn had ended" in text for text in audit(store))
    assert "done" in audit(store)[0]
    with (
        pytest.raises(sqlite3.IntegrityError, match="never changes"),
        store.transaction(Step.OPERATE),
    ):
        store.turns.update(before[0][0], note="rewritten")


def test_the_store_refuses_what_must_not_happen(store):
    turn = store.turns.get(TURN)
    prompt = store.deliveries.get(turn.fence.delivery)
    for error, write in [
        (
            sqlite3.IntegrityError,
            lambda: store.turns.insert(replace(turn, id="x", number=2, job="x")),
        ),
        (sqlite3.IntegrityError, lambda: store.deliveries.insert(replace(prompt, id="x"))),
        (sqlite3.IntegrityError, lambda: store.turns.update(turn, brief="edited")),
        (ValueError, lambda: store.turns.update(turn, phase=Phase.CAPTURED)),
        (
            LookupError,
            lambda: store.turns.update(replace(turn, phase=Phase.STARTED), phase=Phase.REPORTED),
        ),
    ]:
        with pytest.raises(error), store.transaction(Step.OPERATE):
            write()
    assert store.turns.all() == [turn]

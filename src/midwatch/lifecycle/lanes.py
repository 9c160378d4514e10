"""Lanes: one brief, several workers, one winner. Call these inside a transaction.

The turns of a task's lanes stay unsettled until all have a verdict. Then all but one are settled,
and that one goes on as if it had been the task's only turn.
"""

from msgspec.structs import replace

from midwatch.core.findings import Effect, Finding, Kind, Quote
from midwatch.core.records import Candidate, Turn
from midwatch.core.states import CandidateState, Phase
from midwatch.core.text import excerpt
from midwatch.lifecycle.settling import close_turn, conclude, decide, settle_turn
from midwatch.store.store import Store
from midwatch.wording.findings import lane_choice


def have_ended(store: Store, task: str) -> bool:
    checking = any(c.state is CandidateState.CHECKING for c in store.candidates.open_of_task(task))
    turns = store.turns.unsettled_of_task(task)
    return not checking and all(turn.phase.reached(Phase.CHECKED) for turn in turns)


def smallest(candidates: list[Candidate]) -> Candidate:
    """Finishing the task counts first, and a change beats a claim that none is needed."""
    return min(candidates, key=lambda c: (not c.closes, c.commit == c.onto, c.size))


def choose(store: Store, winner: Candidate, reviewer_says: Quote | None) -> None:
    chosen, waiting = (
        store.turns.get(winner.turn or ""),
        store.candidates.waiting_of_task(winner.task),
    )
    lanes = [str(store.turns.get(each.turn).lane) for each in (winner, *waiting) if each.turn]
    choice = Finding(Kind.LANE_CHOSEN, Effect.NOTE, names=lanes, quote=reviewer_says, gate="lanes")
    note = f"lane {lane_choice(choice)}"
    for candidate in store.candidates.open_of_task(winner.task):
        if candidate.id != winner.id:
            conclude(store, candidate, CandidateState.DROPPED, candidate.verdict)
    for turn in store.turns.unsettled_of_task(winner.task):
        if turn.id != chosen.id:
            decision = decide(store, turn, _candidate(store, turn))
            passed = (lost := _candidate(store, turn)) and lost.state is CandidateState.DROPPED
            own = "it passed, but" if passed else f"{decision.note};"
            close_turn(store, turn, replace(decision, note=f"{own} {note}"))
    _adopt(store, chosen)
    assert winner.verdict
    store.candidates.update(winner, remarks=[*winner.remarks, choice])


def none_passed(store: Store, task: str) -> None:
    """One lane's outcome decides for the task, whose next turn is briefed on all of them."""
    turns = store.turns.unsettled_of_task(task)
    _adopt(store, lead := min(turns, key=lambda turn: (not turn.result, not turn.work)))
    decisions = {turn.id: decide(store, turn, _candidate(store, turn)) for turn in turns}
    reports = [f"{len(turns)} workers tried this task apart, and none passed."]
    for turn in turns:
        decision = decisions[turn.id]
        where = f"`git diff {turn.work.base[:12]} {turn.work.commit[:12]}`" if turn.work else "none"
        where = "in your worktree" if turn is lead and turn.work else where
        said = turn.result.summary if turn.result else ""
        about = excerpt(
            f"{said}\n{decision.feedback or decision.note}".strip(), 11_000 // len(turns)
        )
        reports.append(f"Lane {turn.lane} ({turn.launch.agent.name}; its work: {where}):\n{about}")
        if turn is not lead:
            close_turn(store, turn, decision)
    settle_turn(store, lead, replace(decisions[lead.id], feedback="\n\n".join(reports)))


def _adopt(store: Store, turn: Turn) -> None:
    store.tasks.update(store.tasks.get(turn.task), work=turn.work, session=turn.fence.session)


def _candidate(store: Store, turn: Turn) -> Candidate | None:
    return next(iter(store.candidates.of_turn(turn.task, turn.id)), None)

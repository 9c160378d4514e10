"""An audit of the store against git and the receipts.

It takes no lock and holds at any instant: with a controller running, or after one was killed.
"""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from midwatch.core.commit_messages import TASK_TRAILER, TURN_TRAILER
from midwatch.core.jobs import capture_ref
from midwatch.core.records import Candidate, Drop, Goal
from midwatch.core.states import CandidateState, DropState, GoalState, TaskState
from midwatch.core.text import count, plain
from midwatch.core.usage import Usage
from midwatch.git.command import GitError
from midwatch.git.repository import Repository, kept_names
from midwatch.lifecycle.dropping import ref_of
from midwatch.operations.context import Context
from midwatch.operations.reading.receipts import inconsistencies
from midwatch.operations.upkeep.audit import has_passed, unbacked
from midwatch.store.store import Store

_MOVED = (DropState.MOVING, DropState.DONE)
_ACCEPTED_TOO = (CandidateState.PASSED, CandidateState.REMOVED)


class Remark(Struct, frozen=True):
    subject: str  # an id, or "store"
    text: str


class Audit(Struct, frozen=True):
    ok: bool
    problems: list[Remark]
    notes: list[Remark]  # worth knowing, and nothing wrong
    goals: list[str]
    turns: int
    landings: int


class _Commit(NamedTuple):
    tree: str
    parents: list[str]
    tasks: list[str]  # by its trailers
    turns: list[str]


def verify(context: Context, goal: str | None = None, *, everywhere: bool = False) -> Audit:
    """Audit one goal, or this repository's goals, or all there are."""
    if goal is not None:
        goals = [context.goal(goal)]
    else:
        goals = context.store.goals.all() if everywhere else context.goals_here()
    audits = [_GoalAudit(context.store, found) for found in goals]
    problems = [Remark("store", damage) for damage in context.store.damage()]
    for audit in audits:
        problems += audit.run()
    return Audit(
        ok=not problems,
        problems=problems,
        notes=[note for audit in audits for note in audit.notes],
        goals=[found.id for found in goals],
        turns=sum(audit.turns for audit in audits),
        landings=sum(len(audit.landed) for audit in audits),
    )


class _GoalAudit:
    def __init__(self, store: Store, goal: Goal) -> None:
        self._store, self._goal = store, goal
        self._repository = Repository(Path(goal.git_dir))
        self._captures: dict[str, str] = {}
        self._landing: list[Candidate] = []
        self._drops: list[Drop] = []  # that have moved the branch, or may have
        self.landed: list[Candidate] = []
        self.notes: list[Remark] = []
        self.turns = 0

    def run(self) -> Iterator[Remark]:
        """The branch is read before and after the store, because it may move in between."""
        goal, present = self._goal, self._repository.git_dir.is_dir()
        try:
            before = self._tip() if present else None
            with self._store.snapshot():
                self._goal = goal = self._store.goals.get(goal.id)
                yield from self._turns_and_charges()
                yield from self._tasks_and_candidates()
            if present:
                yield from self._refs()
                yield from self._drop_faults()
                yield from self._branch(before, self._tip())
            elif goal.state.open:
                yield Remark(goal.id, f"its repository {goal.git_dir} is gone")
            else:
                self._note(f"its repository {goal.git_dir} is gone, so only the store was audited")
        except GitError as error:
            yield Remark(goal.id, str(error))
        except msgspec.DecodeError as error:
            yield Remark(goal.id, f"one of its records cannot be read: {error}")

    def _turns_and_charges(self) -> Iterator[Remark]:
        store, goal = self._store, self._goal
        taken = 0
        for id in store.turns.ids_of(goal.id):
            turn = store.turns.get(id)
            self.turns += 1
            taken += turn.settled_at is None and not turn.launch.attached
            yield from (Remark(id, text) for text in inconsistencies(store, turn))
            if turn.capture and turn.capture.commit:
                self._captures[id] = turn.capture.commit
        charges = store.charges.of(goal.id)
        taken += sum(charge.turns for charge in charges)
        if taken != goal.turns:
            yield Remark(goal.id, f"it counts {count(goal.turns, 'turn')}, but took {taken:,}")
        if not _same(goal.usage, sum((charge.usage for charge in charges), Usage())):
            yield Remark(goal.id, "its usage is not the sum of its charges")

    def _tasks_and_candidates(self) -> Iterator[Remark]:
        store, goal = self._store, self._goal
        candidates = store.candidates.of(goal.id)
        self.landed = [c for c in candidates if c.state is CandidateState.LANDED]
        self._landing = [c for c in candidates if c.state is CandidateState.LANDING]
        self._drops = [d for d in store.drops.of(goal.id) if d.state in _MOVED]
        accepted = self.landed + [c for c in candidates if c.state in _ACCEPTED_TOO]
        for candidate, lack in unbacked(store, goal, accepted + self._landing):
            yield Remark(_author(candidate), f"its candidate is {candidate.state}, but {lack}")
        closed = {candidate.task for candidate in accepted if candidate.closes}
        closed.update(store.experiments.ids_of(goal.id))  # one that was not kept is done too
        landings = Counter(candidate.task for candidate in self.landed)
        for task in store.tasks.with_duties(goal.id):
            if task.state is TaskState.DONE and task.id not in closed:
                yield Remark(task.id, "it is done, but no candidate that closes it has passed")
            if task.number > 0 and task.landings != landings[task.id]:
                counted = count(task.landings, "landing")
                yield Remark(task.id, f"it counts {counted}, but has {landings[task.id]}")
            if task.dropped:
                self.notes.append(Remark(task.id, task.note))
            if goal.state is GoalState.DONE and task.state.open:
                yield Remark(task.id, f"it is {task.state}, but its goal is done")

    def _refs(self) -> Iterator[Remark]:
        refs = self._repository.refs(capture_ref(self._goal.id))
        for turn, commit in self._captures.items():
            ref = capture_ref(turn)
            if commit not in map(refs.get, kept_names(ref, commit)):
                found = refs.get(ref)
                how = f"is at {found[:8]}" if found else "is missing"
                yield Remark(turn, f"its capture is {commit[:8]}, but {ref} {how}")

    def _drop_faults(self) -> Iterator[Remark]:
        kept = self._repository.refs(capture_ref(self._goal.id))
        for wish in self._drops:
            assert wish.rewrite
            if not has_passed(self._store, wish.verdict, self._repository.tree(wish.rewrite.new)):
                yield Remark(wish.tasks[0], "it was dropped, but no check passed on what remained")
            for task in (task for task in wish.tasks if ref_of(task) not in kept):
                yield Remark(task, f"it was dropped, but {ref_of(task)} is missing")

    def _branch(self, before: str | None, after: str | None) -> Iterator[Remark]:
        goal = self._goal
        if after is None:
            if not goal.state.open:
                self._note(f"{goal.branch} was deleted after the goal finished")
            elif self.landed:
                yield Remark(goal.id, f"{goal.branch} is gone; it was at {goal.head[:8]}")
            else:
                self._note(f"{goal.branch} does not exist yet")
            return
        history = {tip: self._commits(tip) for tip in {before or goal.start, after, goal.head}}
        checked, now, earlier = history[goal.head], history[after], history[before or goal.start]
        rewritten = {
            _author(c) for c in self.landed if not (c.commit in checked or c.commit in now)
        }
        if rewritten:
            self._note(
                f"an accepted rewrite of the branch replaced {count(len(rewritten), 'commit')}"
            )
        ours = {candidate.commit or "" for candidate in self.landed + self._landing}
        for wish in self._drops:
            assert wish.rewrite
            ours |= {wish.rewrite.new, *(built.commit for _, built in wish.rewrite.replaced)}
            if wish.rewrite.reverts or before != after:
                ours |= {*wish.rewrite.removed, *dict(wish.rewrite.replaced)}
        is_in_flux = before != after or any(wish.state.open for wish in self._drops)
        for candidate in self.landed:
            if _author(candidate) not in rewritten:
                yield from self._landing_faults(candidate, checked | now if is_in_flux else now)
        synced = [p for id in ours if id in earlier for p in earlier[id].parents[1:]]
        ours.update(self._commits(*synced) if synced else ())
        strangers = {id: commit for id, commit in earlier.items() if id not in ours}
        yield from self._false_claims(strangers, rewritten)
        if unchecked := [id for id in strangers if id not in checked]:
            others = count(len(unchecked), "commit")
            self._note(f"{goal.branch} has {others} by others that Midwatch has not checked")

    def _landing_faults(self, candidate: Candidate, branch: dict[str, _Commit]) -> Iterator[Remark]:
        id, author = candidate.commit or "", _author(candidate)
        if (commit := branch.get(id)) is None:
            yield Remark(author, f"it landed {id[:8]}, which is not on {self._goal.branch}")
        elif commit.tree != candidate.tree:
            yield Remark(author, f"{id[:8]} does not hold the tree that was checked")
        elif (commit.tasks, commit.turns) != ([candidate.task], [author] if candidate.turn else []):
            yield Remark(author, f"{id[:8]} lacks the trailers of its task and its turn")

    def _false_claims(self, commits: dict[str, _Commit], rewritten: set[str]) -> Iterator[Remark]:
        """Commits that carry this goal's trailers unduly. A rewritten one may stand once."""
        prefix, unclaimed = f"{self._goal.id}/", set(rewritten)
        for id, commit in commits.items():
            claims = [name for name in commit.turns or commit.tasks if name.startswith(prefix)]
            if claims and not unclaimed.issuperset(claims):
                text = (
                    f"{id[:8]} is on the branch in the name of {claims[0]}, which did not land it"
                )
                yield Remark(self._goal.id, text)
            unclaimed.difference_update(claims)

    def _commits(self, *tips: str) -> dict[str, _Commit]:
        keys = (TASK_TRAILER, TURN_TRAILER)
        trailers = (f"%(trailers:key={key},valueonly,unfold,separator=%x20)" for key in keys)
        layout = "%x00".join(["%H", "%T", "%P", *trailers])
        listed = self._repository.git.text(
            "rev-list",
            "--no-commit-header",
            f"--format={layout}",
            *tips,
            f"^{self._goal.start}",
            "--",
        )
        rows = (line.split("\0") for line in listed.split("\n") if line)
        return {
            id: _Commit(tree, parents.split(), plain(tasks).split(), plain(turns).split())
            for id, tree, parents, tasks, turns in rows
        }

    def _tip(self) -> str | None:
        branch = self._repository.branch(self._goal.branch)
        return branch.commit if branch else None

    def _note(self, text: str) -> None:
        self.notes.append(Remark(self._goal.id, text))


def _author(candidate: Candidate) -> str:
    """A clean `sync` has no turn."""
    return candidate.turn or candidate.task


def _same(one: Usage, other: Usage) -> bool:
    if (one.input_tokens, one.output_tokens) != (other.input_tokens, other.output_tokens):
        return False
    if one.cost_usd is None or other.cost_usd is None:
        return one.cost_usd == other.cost_usd
    return math.isclose(one.cost_usd, other.cost_usd, abs_tol=1e-6)

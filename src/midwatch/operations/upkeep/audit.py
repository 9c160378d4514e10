"""For `verify`: whether accepted candidates have the checks and the approval that they needed."""

from collections.abc import Iterator

from msgspec.structs import asdict, replace

from midwatch.core.findings import Kind
from midwatch.core.records import Candidate, Goal
from midwatch.core.states import CandidateState
from midwatch.core.verdicts import Ruling, Status, Verdict
from midwatch.store.store import Store


def unbacked(
    store: Store, goal: Goal, accepted: list[Candidate]
) -> Iterator[tuple[Candidate, str]]:
    """Each candidate that lacks something, and what."""
    accepted = [replace(c, **asdict(c.original)) if c.original else c for c in accepted]
    commits = [c for c in accepted if c.state is not CandidateState.PASSED]
    above = {
        (c.onto, c.state is CandidateState.LANDING, c.verdict and c.verdict.checked): c
        for c in commits
    }
    for candidate in accepted:
        top: Candidate | None = candidate
        checked = candidate.verdict.checked if candidate.verdict else None
        passed = set[str]()  # a damaged store may hold a circle
        while top and checked not in (None, top.commit):
            step = (
                None
                if top.id in passed
                else above.get((top.commit, top.state is CandidateState.LANDING, checked))
            )
            passed.add(top.id)
            top = step
        if top is None:
            yield candidate, "the top of the stack that it was checked in is not"
        elif not has_passed(store, candidate.verdict, top.tree):
            yield candidate, "no check passed on that tree"
    for candidate in commits if goal.settings.objective else ():
        is_measured = candidate.verdict and candidate.verdict.find(Kind.MEASURED)
        if store.tasks.get(candidate.task).is_experiment and not is_measured:
            yield candidate, "it is an experiment, and was not measured"
    if goal.settings.reviewer:
        # Only what was made since reviews were last turned on is known to have needed one.
        since = max((e.at for e in store.events.of(goal.id) if e.kind == "reviews"), default=0)
        approved = set(_approved(store, goal))
        for candidate in commits:
            if candidate.turn and candidate.created_at > since and candidate.id not in approved:
                yield candidate, "no reviewer approved it"


def has_passed(store: Store, verdict: Verdict | None, tree: str | None) -> bool:
    if verdict is None or not verdict.ruling.may_land:
        return False
    if not verdict.checks:
        return verdict.ruling is Ruling.UNCHECKED
    first, *others = map(store.checks.find, verdict.checks)
    if not (first and all(others) and first.tree == tree):
        return False
    allowed = (Status.PASSED, Status.FAILED) if verdict.excused else (Status.PASSED,)
    # The guard's runs are on other trees, and may well fail.
    own = (check for check in (first, *others) if check and check.tree == tree)
    return all(check.run and check.run.status in allowed for check in own)


def _approved(store: Store, goal: Goal) -> Iterator[str]:
    for review in store.turns.reviews(goal.id):
        if review.result.verdict == "approve":
            for shown in filter(None, map(store.candidates.find, review.candidates)):
                author = store.turns.find(shown.turn)
                if len(review.candidates) == 1 or (author and author.lane == review.result.lane):
                    yield shown.id

"""What `merge` and `pr` share: the commit to hand over, its flags, and their approval."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from midwatch.core.findings import INSTEAD_OF_HOLDS
from midwatch.core.records import Goal
from midwatch.core.settings import GuardMode
from midwatch.core.states import GoalState
from midwatch.core.text import count, plain, some
from midwatch.errors import InputError, Stale
from midwatch.git.repository import Repository
from midwatch.operations.context import Context
from midwatch.store.store import Store
from midwatch.system.crash import Step
from midwatch.wording import findings


class Flagged(Struct, frozen=True):
    candidate: str
    task: str
    title: str
    commit: str
    flags: list[str]
    needs_approval: bool


class Offer(Struct, frozen=True):
    """A goal as of one moment. What lands later is neither handed over nor approved."""

    goal: Goal
    flagged: list[Flagged]
    notices: list[str]

    @property
    def is_empty(self) -> bool:
        return self.goal.head == self.goal.start

    @property
    def unapproved(self) -> list[Flagged]:
        return [change for change in self.flagged if change.needs_approval]


def offer(context: Context, id: str | None, head: str | None = None) -> Offer:
    """`head` is the commit that the operator saw, if no other will do."""
    context.refuse_inside_turn()
    store, id = context.store, context.goal(id).id
    with store.snapshot():
        goal = store.goals.get(id)
        if wish := store.drops.open(id):
            command = f"midwatch drop {' '.join(wish.tasks)}"
            raise InputError(f"A drop is not finished. Wait for it, or run `{command}` again.")
        if head not in (None, goal.head):
            raise Stale(goal.branch)
        flagged = flagged_changes(context, goal)
        left = store.tasks.count_open(id)
    notices = []
    if goal.state.open:
        how = f"is not finished, with {count(left, 'task')} open" if left else "is still open"
        notices.append(f"{id} {how}. This is its work so far.")
    elif goal.state is GoalState.CANCELLED:
        notices.append(f"{id} was cancelled. This is what had landed by then.")
    if not goal.settings.checks:
        notices.append("Nothing was checked, because the goal ran with --no-check.")
    return Offer(goal, flagged, notices + _compare_with_branch(goal))


def approve(context: Context, offer: Offer) -> None:
    with context.changing(offer.goal.id, Step.APPROVE):
        approve_flags(context.store, [change.candidate for change in offer.unapproved])


def approve_flags(store: Store, candidates: Sequence[str]) -> None:
    """Call it inside a transaction."""
    for landed in map(store.candidates.get, candidates):
        assert landed.commit
        store.candidates.update(landed, flags_approved=True)
        store.log(landed.task, "approved", f"the flags of {landed.commit[:8]} are approved")


def flagged_up_to(context: Context, offer: Offer) -> list[Flagged]:
    """The offer's flagged changes, with any approval since."""
    offered = {change.candidate for change in offer.flagged}
    return [
        change for change in flagged_changes(context, offer.goal) if change.candidate in offered
    ]


def record_merge(context: Context, goal: Goal, into: str) -> None:
    if (goal.merged_head, goal.merged_into) != (goal.head, into):
        with context.changing(goal.id, Step.RECORD_MERGE):
            context.store.goals.update(goal, merged_head=goal.head, merged_into=into)
            context.store.log(goal.id, "merged", f"{goal.head[:8]} is merged into {into}")


def is_spent(context: Context, goal: Goal) -> bool:
    """Whether its objective starts afresh. A task list's goal never does: it knows what is done."""
    if goal.state.open or goal.head == goal.start or not goal.source.startswith("objective "):
        return False
    if goal.merged_head == goal.head:
        return True
    commit, name = context.checkout.resolve("HEAD")
    only_looking = name in (f"refs/heads/{goal.branch}", goal.head)
    by_hand = not only_looking and Repository(Path(goal.git_dir)).contains(commit, goal.head)
    return by_hand and goal.state is GoalState.DONE


def has_moved(goal: Goal) -> bool:
    """Whether someone has changed the branch of a finished goal whose work is not merged yet."""
    if goal.state is not GoalState.DONE or goal.merged_head == goal.head:
        return False
    repository, ref = Repository(Path(goal.git_dir)), f"refs/heads/{goal.branch}"
    if repository.refs(ref).get(ref) in (None, goal.head):
        return False
    return not repository.contains(goal.origin, goal.head)


def flagged_changes(context: Context, goal: Goal) -> list[Flagged]:
    found = []
    for candidate in context.store.candidates.flagged(goal.id):
        verdict, task = candidate.verdict, context.store.tasks.get(candidate.task)
        assert verdict and candidate.commit
        # Going back to `hold` does not approve what has landed instead of being held.
        unheld = any(flag.waiver for flag in verdict.flags)
        mode = task.guard or goal.settings.guard
        instead = any(flag.kind in INSTEAD_OF_HOLDS for flag in verdict.flags)
        asks = (unheld or instead or mode is not GuardMode.HOLD) and not candidate.flags_approved
        found.append(
            Flagged(
                candidate.id, task.id, task.title, candidate.commit, findings.flags(verdict), asks
            )
        )
    return found


def _compare_with_branch(goal: Goal) -> list[str]:
    if not Path(goal.git_dir).is_dir():
        raise InputError(f"{goal.id} belongs to {goal.checkout}, which is gone. Move it back.")
    repository, ref = Repository(Path(goal.git_dir)), f"refs/heads/{goal.branch}"
    tip = repository.refs(ref).get(ref)
    if tip is None and not repository.contains(goal.head, goal.head):
        raise InputError(f"{goal.branch} was deleted, and git no longer has its commits.")
    if tip in (None, goal.head):
        return []
    if not repository.contains(tip, goal.head):
        raise InputError(
            f"Someone rewrote {goal.branch}, and what it holds now is unchecked. Put it back with "
            f"`git branch -f {goal.branch} {goal.head[:12]}`, or have it checked with "
            f"`midwatch run --goal {goal.id}`."
        )
    changed = {file.first_path for file in repository.trees.changes(goal.start, goal.head)}
    later = [
        blob.path for file in repository.trees.changes(goal.head, tip) for blob in file if blob
    ]
    if undone := sorted(changed.intersection(later)):  # a revert, perhaps, which must not be lost
        raise InputError(
            f"Someone's commits on {goal.branch} change the goal's work in {plain(some(undone))}, "
            f"and are unchecked. `midwatch run --goal {goal.id}` checks them and takes them in."
        )
    return [f"The commits on {goal.branch} after {goal.head[:8]} are unchecked, and left out."]

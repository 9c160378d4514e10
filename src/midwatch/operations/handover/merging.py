"""Bringing a goal's checked head into the operator's branch.

The merge is built and checked away from the checkout, which only the last step touches.
"""

import hashlib
from collections.abc import Callable, Sequence
from enum import StrEnum, auto

import msgspec
from msgspec import Struct

from midwatch.core import comparison
from midwatch.core.check_requests import TRIES
from midwatch.core.records import Goal
from midwatch.core.states import GoalState
from midwatch.core.text import clip, first_line, plain, some
from midwatch.core.verdicts import CheckRun, CommandRun, Status, summary, transcript
from midwatch.errors import InputError, Stale
from midwatch.git.repository import Repository
from midwatch.git.target import Target
from midwatch.operations.context import Context
from midwatch.operations.handover import offers
from midwatch.operations.handover.offers import Flagged, Offer
from midwatch.operations.masking import masker_of
from midwatch.operations.upkeep.trial import Trial, trial
from midwatch.system import crash
from midwatch.system.crash import Step
from midwatch.system.locks import locked


class MergeEnd(StrEnum):
    MERGED = auto()
    ALREADY_MERGED = auto()
    NOTHING_LANDED = auto()
    CONFLICT = auto()
    IN_THE_WAY = auto()
    BRINGS_BACK = auto()
    CHECKS_FAILED = auto()
    TARGET_MOVED = auto()
    NEEDS_APPROVAL = auto()


class Merged(Struct, frozen=True):
    goal: str
    outcome: MergeEnd
    message: str
    into: str
    head: str  # the goal's
    exit_code: int
    commit: str | None  # where the target is now, if it has the goal's work
    files: list[str]  # that conflict, or are in the way
    output: str  # of the checks that failed
    flagged: list[Flagged]
    notices: list[str]


def merge(
    context: Context,
    id: str | None,
    approves: Callable[[Offer], bool],
    say: Callable[[str], None],
    *,
    head: str | None = None,
    into: str | None = None,
) -> Merged:
    """`head` and `into` are the commit and the branch that the operator saw, if they matter."""
    context.refuse_inside_turn()
    goal = context.goal(id)
    if goal.git_dir != str(context.checkout.git_dir):
        raise InputError(f"{goal.id} belongs to {goal.checkout}. Run this there.")
    # Git inherits the lock, so this also waits for the git of a merge that was killed.
    with locked(context.home.goal(goal.id) / "merge.lock") as lock:
        offer = offers.offer(context, goal.id, head)
        goal = offer.goal
        target = Target.find(context.checkout)
        if into not in (None, plain(target.branch)):
            raise Stale(f"The branch checked out in {goal.checkout}")
        if target.branch == goal.branch:
            raise InputError(
                f"You are on {goal.branch} itself. Switch to the branch to merge into."
            )
        merged = _Merger(context, offer, target, say).run(approves, lock)
        if merged.commit:
            offers.record_merge(context, goal, merged.into)
    return merged


class _Merger:
    def __init__(
        self, context: Context, offer: Offer, target: Target, say: Callable[[str], None]
    ) -> None:
        self._context, self._offer, self._target, self._say = context, offer, target, say
        self._goal, self._repository = offer.goal, Repository(context.checkout.git_dir)
        self._into = plain(target.branch)

    def run(self, approves: Callable[[Offer], bool], lock: int) -> Merged:
        goal, target, repository = self._goal, self._target, self._repository
        if self._offer.is_empty:
            nothing = f"Nothing has landed on {goal.branch}, so there is nothing to merge."
            return self._end(
                MergeEnd.NOTHING_LANDED, nothing, int(goal.state is not GoalState.DONE)
            )
        if not repository.git.succeeds("merge-base", target.commit, goal.head):
            raise InputError(f"{self._into} shares no history with {goal.branch}. Switch branch.")
        tree, conflicts = target.merged_with(goal.head)
        if conflicts:
            files = list(map(plain, conflicts))
            why = f"{goal.branch} conflicts with {self._into} in {some(files, 20)}."
            return self._end(MergeEnd.CONFLICT, f"{why} {self._remedy()}", files=files)
        if tree == repository.tree(target.commit):  # also after a squash or a rebase
            has = f"{self._into} already has all of {goal.branch}."
            return self._end(MergeEnd.ALREADY_MERGED, has, 0, target.commit)
        if stop := self._brought_back(tree) or self._obstacle(tree):
            return stop
        if self._offer.unapproved:
            if not approves(self._offer):
                how = f"Read them, then run `midwatch merge {goal.id} --approve`."
                return self._end(
                    MergeEnd.NEEDS_APPROVAL, f"Flagged changes need approval. {how}", 3
                )
            offers.approve(self._context, self._offer)
        commit = self._commit(tree)
        must_check = bool(goal.settings.checks) and tree != repository.tree(goal.head)
        if stop := (must_check and self._check(commit, tree)) or self._obstacle(tree):
            return stop
        with crash.around(Step.MERGE):
            target.advance(commit, lock)
        how = "by fast-forward" if commit == goal.head else f"as {commit[:8]}"
        done = f"Merged {goal.branch} into {self._into} {how}."
        return self._end(
            MergeEnd.MERGED, done + (" The result was checked." if must_check else ""), 0, commit
        )

    def _end(
        self,
        outcome: MergeEnd,
        message: str,
        code: int = 1,
        commit: str | None = None,
        files: Sequence[str] = (),
        output: str = "",
    ) -> Merged:
        about = self._goal.id, outcome, message, self._into, self._goal.head, code, commit
        flagged = offers.flagged_up_to(self._context, self._offer)
        return Merged(*about, list(files), output, flagged, self._offer.notices)

    def _obstacle(self, tree: str) -> Merged | None:
        if Target.find(self._context.checkout) != self._target:
            moved = f"The checkout left {self._into} {self._target.commit[:8]} meanwhile."
            return self._end(MergeEnd.TARGET_MOVED, f"{moved} Run this again.")
        if files := list(map(plain, self._target.in_the_way(tree))):
            why = f"The merge would overwrite your {some(files, 20)}."
            how = "Commit, stash or move that, then run this again."
            return self._end(MergeEnd.IN_THE_WAY, f"{why} {how}", files=files)
        return None

    def _brought_back(self, tree: str) -> Merged | None:
        """The goal's branch still has the commits that the operator has dropped from theirs."""
        goal, repository, ours = self._goal, self._repository, self._target.commit
        had = [goal.merged_head] if goal.merged_into == self._into else []
        if goal.origin == f"refs/heads/{self._target.branch}":
            merges = ("--first-parent", "--merges", "--parents", f"{goal.start}..{goal.head}")
            listed = repository.git.text("rev-list", *merges).splitlines()
            had += [goal.start, *(line.split()[2] for line in listed)]
        changed = {file.first_path for file in repository.trees.changes(ours, tree, renames=False)}
        for commit in had:
            if files := [plain(p) for p in repository.adds_to(ours, commit) if p in changed]:
                why = (
                    f"{self._into} had {commit[:8]} and no longer does, and this merge would bring "
                    f"it back, in {some(files, 20)}. Take only the later work with "
                    f"`git cherry-pick --first-parent --no-merges {had[0][:12]}..{goal.head[:12]}`"
                    f", or all of it with `git merge {goal.head[:12]}`."
                )
                return self._end(MergeEnd.BRINGS_BACK, why, files=files)
        return None

    def _commit(self, tree: str) -> str:
        goal, ours, repository = self._goal, self._target.commit, self._repository
        may_skip = repository.config.get("merge.ff", "").lower() not in ("false", "no", "off", "0")
        if may_skip and repository.contains(goal.head, ours):
            return goal.head
        about = first_line(masker_of(goal).text(goal.objective), 200)
        message = f"Merge {goal.branch} into {self._into}\n\n{about}\n"
        return repository.commit(tree, [ours, goal.head], message, remedy="run this again")

    def _check(self, commit: str, tree: str) -> Merged | None:
        context, goal, settings = self._context, self._goal, self._goal.settings
        what = [tree, settings.checks, settings.preparation, goal.check_input, goal.generation]
        digest = hashlib.sha256(msgspec.json.encode(what)).hexdigest()
        if goal.merge_passed == digest:
            return None
        self._say(f"{self._into} has moved, so the merge is checked first: {some(settings.checks)}")
        with trial(context.home, context.checkout, settings, {}) as tried:
            faults = self._faults(tried, commit)
        if not faults:
            with context.changing(goal.id, Step.CHECK_MERGE):
                context.store.goals.update(goal, merge_passed=digest)
            return None
        tests = comparison.listed([test for run in faults for test in run.failing])
        why = f"After the merge {summary(faults)}" + (f"; failing: {tests}" if tests else "")
        undecided = CheckRun(faults).status is Status.INCONCLUSIVE
        remedy = "Fix that, then run this again." if undecided else self._remedy()
        mask = masker_of(goal).text
        output = clip(mask(transcript(faults)), 6_000)
        return self._end(MergeEnd.CHECKS_FAILED, mask(f"{why}. {remedy}"), output=output)

    def _faults(self, tried: Trial, commit: str) -> list[CommandRun]:
        """Only a failure that both sides have already is excused."""
        goal = self._goal
        runs = _runs(tried, goal, commit)
        if any(run.failing for run in runs):
            self._say("Running the failures again.")
            runs = _confirmed(tried, goal, commit, runs)
        faults = comparison.unexcused(runs)
        passes_everything = goal.state is GoalState.DONE and not goal.settings.allow_failing
        if passes_everything or CheckRun(runs).status is not Status.FAILED:
            return faults
        self._say("Checking whether both sides fail that already.")
        both = (goal.head, self._target.commit)
        sides = [_confirmed(tried, goal, side, _runs(tried, goal, side)) for side in both]
        if any(CheckRun(side).status is Status.INCONCLUSIVE for side in sides):
            return faults
        return comparison.unexcused(runs, *sides)

    def _remedy(self) -> str:
        goal = self._goal
        if goal.origin != f"refs/heads/{self._target.branch}":
            return (
                f"`midwatch sync` brings in only the branch that {goal.id} came from, so merge by "
                f"hand: `git merge {goal.head[:12]}`."
            )
        return (
            f"To have an agent fix that, run `midwatch sync {goal.id}` and "
            f"`midwatch run --goal {goal.id}`, then merge again."
        )


def _confirmed(tried: Trial, goal: Goal, commit: str, runs: list[CommandRun]) -> list[CommandRun]:
    """Less the failures that a second run does not repeat."""
    if CheckRun(runs).status is Status.FAILED:
        again = _runs(tried, goal, commit)
        if CheckRun(again).status is not Status.INCONCLUSIVE:
            return [comparison.steadied(*pair)[0] for pair in zip(runs, again, strict=True)]
    return runs


def _runs(tried: Trial, goal: Goal, commit: str) -> list[CommandRun]:
    for _ in range(TRIES):
        runs = tried.check(commit, goal.check_input).runs
        if CheckRun(runs).status is not Status.INCONCLUSIVE:
            break
    return runs

"""One look at a goal's pull request, and whatever is due. Doing it twice repeats nothing."""

from midwatch.core.records import Goal
from midwatch.core.text import some
from midwatch.errors import MidwatchError
from midwatch.forge.forge import Pull, PullState
from midwatch.lifecycle import closing, pulls
from midwatch.operations.context import Context
from midwatch.operations.following import asking
from midwatch.operations.following.feedback import Listener
from midwatch.operations.handover import publishing
from midwatch.operations.handover.destination import Destination, fetched_ref
from midwatch.operations.handover.offers import Offer
from midwatch.operations.handover.publishing import Body, PublishEnd
from midwatch.operations.steering.syncing import take_in
from midwatch.system.crash import Step


def has_news(context: Context, goal: Goal) -> bool:
    """Whether the goal itself has something for the forge, which need not wait for a poll."""
    return closing.is_idle(context.store, goal) and (
        (goal.has_unmerged_work and goal.head != goal.pushed_head)
        or not (goal.pull or goal.is_standing)
    )


def fetch(goal: Goal, to: Destination, branch: str) -> str:
    is_own = branch == goal.branch
    ref = fetched_ref(goal, "head" if is_own else "base")
    return to.remotes.fetch(to.remote if is_own else to.upstream, f"refs/heads/{branch}", ref)


class Tender:
    def __init__(self, context: Context, goal: Goal, to: Destination, body: Body) -> None:
        self._context, self._store, self._id = context, context.store, goal.id
        self._to, self._forge, self._body = to, to.forge, body
        self._repository = to.remotes.repository

    @property
    def _goal(self) -> Goal:
        return self._store.goals.get(self._id)

    def tend(self) -> None:
        pull = self._forge.pull(number) if (number := self._goal.pull) else self._adopt()
        if pull and pull.state is not PullState.OPEN:
            self._end(pull)
            return
        if pull and (self._takes_in_their_commits(pull) or self._takes_in_the_base(pull)):
            self._listen(pull)
            return
        if not pull and self._takes_in_the_base(None):
            return
        if has_news(self._context, self._goal) and self._publish():
            pull = self._forge.pull(number) if (number := self._goal.pull) else None
        if pull and pull.state is PullState.OPEN:
            self._listen(pull)

    def _adopt(self) -> Pull | None:
        """One that is open unrecorded, after a kill or a lost reply, and may have been added to."""
        goal = self._goal
        if not (goal.flags.follow and goal.pushed and has_news(self._context, goal)):
            return None
        pull = next((p for p in self._forge.pulls(goal.branch) if p.state is PullState.OPEN), None)
        if pull:
            with self._context.changing(goal.id, Step.RECORD_PULL_REQUEST):
                self._store.goals.update(self._goal, pull=pull.number)
        return pull

    def _listen(self, pull: Pull) -> None:
        with self._store.snapshot():
            goal = self._goal
            is_idle = closing.is_idle(self._store, goal)
        listener = Listener(self._context, goal, self._forge, pull)
        remarks = self._forge.remarks(pull.number)
        listener.take_remarks(remarks)
        if pull.head == goal.head:
            listener.reply(remarks)
            listener.take_checks(is_idle=is_idle)

    def _end(self, pull: Pull) -> None:
        with self._context.changing(self._id, Step.END_PULL):
            if not (goal := self._goal).state.open:
                return
            if pull.state is PullState.MERGED:
                pulls.merged(self._store, goal, pull.base, pull.head)
            else:
                pulls.closed(self._store, goal)

    def _takes_in_their_commits(self, pull: Pull) -> bool:
        goal = self._goal
        if pull.head == goal.head or self._repository.contains(goal.head, pull.head):
            return False
        return self._merges(fetch(goal, self._to, goal.branch), f"{self._to.remote}/{goal.branch}")

    def _takes_in_the_base(self, pull: Pull | None) -> bool:
        """For a conflict, or when the pull request that this one was stacked on is merged."""
        goal, below = self._goal, self._merged_below()
        if below:
            base = below.merged_into
        elif pull and pull.may_conflict and closing.is_idle(self._store, goal):
            base = pull.base
        else:
            return False
        if pull and base != pull.base:
            self._forge.update(pull.number, base=base)
        tip = fetch(goal, self._to, base)
        is_due = below or self._repository.merge_commits(goal.head, tip).conflicts
        is_merging = bool(is_due) and self._merges(tip, f"{self._to.upstream}/{base}")
        if below:
            with self._context.changing(goal.id, Step.RECORD_PUSH):
                self._store.goals.update(goal, origin=below.origin)
        return is_merging

    def _merged_below(self) -> Goal | None:
        goal = self._goal
        below = self._store.goals.find(goal.origin.removeprefix("refs/heads/midwatch/"))
        return below if goal.parent and below and below.merged_into else None

    def _merges(self, commit: str, name: str) -> bool:
        """See that a task merges it. False if the branch has it."""
        goal, source = self._goal, f"sync {commit}"
        if self._repository.contains(goal.head, commit):
            return False
        if self._store.tasks.open_sync(goal.id) or not goal.state.open:
            return True
        if (earlier := self._store.tasks.by_source(goal.id, source)) is None:
            take_in(self._context, goal, commit, name, source)
        elif not self._repository.contains(self._goal.head, commit):
            raise MidwatchError(
                f"{goal.branch} lacks {commit[:8]} of {name}, because {earlier.id} is "
                f"{earlier.state}. Run `midwatch retry {earlier.id}`."
            )
        return True

    def _publish(self) -> bool:
        """Whether the pull request has been given something."""
        context, store, goal = self._context, self._store, self._goal
        options, approves = publishing.Options(), self._approves
        done = publishing.publish(context, goal.id, options, approves, self._body)
        if done.outcome is PublishEnd.NEEDS_APPROVAL:
            return False
        if done.outcome in (PublishEnd.FAILED, PublishEnd.PUSHED):
            raise MidwatchError(done.message)
        asking.withdraw(context, goal.id, "flags ")
        with context.changing(goal.id, Step.RECORD_PUSH):
            if not (goal := self._goal).state.open:
                return False
            if done.url is None:
                met = store.tasks.count_done(goal.id) > 0
                why = "done: nothing needed changing" if met else "every task was cancelled"
                pulls.finish(store, goal, why, met=met)
                return False
            number = int(done.url.rpartition("/")[2]) if goal.flags.follow else None
            goal = store.goals.update(goal, pull=number, pushed_head=done.head)
            store.log(goal.id, "pushed", f"pushed {done.head[:8]} to {done.url}")
            if goal.parent and not goal.flags.follow:
                pulls.finish(store, goal, f"done: its pull request is {done.url}")
            elif goal.parent:
                store.log(goal.parent_task, "pushed", f"{goal.id}: pushed to {done.url}")
        return True

    def _approves(self, offer: Offer) -> bool:
        """Only the operator can, for just these flags."""
        changes, id = offer.unapproved, self._id
        key = "flags " + " ".join(change.candidate for change in changes)
        if asking.answer(self._context, id, key) == "approve":
            return True
        listed = "".join(f"\n{change.task}: {some(change.flags, 3)}" for change in changes[:20])
        text = f"Flagged changes are not pushed without your approval. See `midwatch diff {id}`."
        asking.withdraw(self._context, id, "flags ", (key,))
        asking.ask(self._context, id, key, text + listed, ["approve"])
        return False

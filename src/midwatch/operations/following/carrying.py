"""--pr-each: each task's change is carried into a goal of its own, which gets the pull request.

There it goes through the gates alone, and is followed like any goal's. Its base is the forge's,
with the branches of the tasks that it comes after. If it does not apply or pass there, each of a
few earlier pull requests is tried beneath it, and only then does a worker get a turn.
"""

from typing import NamedTuple

from msgspec.structs import replace

from midwatch.core.commit_messages import untrailed
from midwatch.core.ids import numbered
from midwatch.core.records import Candidate, Counts, Goal, Task, Work
from midwatch.core.states import GoalState, TaskState
from midwatch.lifecycle import adding, closing, goals, pulls
from midwatch.operations.context import Context
from midwatch.operations.following.tending import fetch
from midwatch.operations.handover.destination import Destination
from midwatch.system.crash import Step

_EARLIER = 6  # pull requests that are tried beneath a change that fails alone
_ALONE = (
    "This task's change is in your worktree. It passed together with other work, and now goes "
    "into a pull request of its own. Make it pass here, without taking in more than it needs."
)


class _Base(NamedTuple):
    commit: str
    origin: str


class Carrier:
    def __init__(self, context: Context, to: Destination) -> None:
        self._context, self._store = context, context.store
        self._to, self._repository = to, to.remotes.repository

    def carry(self, parent: Goal) -> None:
        """The next task, if one is due. With none left, and no pull request open, it ends."""
        store = self._store
        if task := pulls.next_to_carry(store, parent):
            self._begin(parent, task)
        elif is_over(self._context, parent):
            with self._context.changing(parent.id, Step.END_PULL):
                if is_over(self._context, parent := store.goals.get(parent.id)):
                    met = all(child.met for child in store.goals.children(parent.id))
                    met = met and store.tasks.count_done(parent.id) > 0
                    why = "done: every task has its pull request" if met else "not all were merged"
                    pulls.finish(store, parent, why, met=met)

    def _begin(self, parent: Goal, task: Task) -> None:
        store = self._store
        landed = store.candidates.landed_of_task(task.id)[task.carried :]
        child = store.goals.child_for(task.id) if task.carried else None  # none after a drop
        if child and (child.merged_into or child.state in ("cancelled", "archived")):
            child = None
        is_sync = (task.source or "").startswith("sync ") or self._merged_something(landed[0])
        base = _Base(child.head, child.origin) if child else self._base(parent, self._needs(task))
        work, conflicts = self._applied(parent, landed, base)
        with self._context.changing(parent.id, Step.CARRY):
            store.tasks.update(task, carried=task.landings)
            if is_sync:
                return
            if is_new := child is None:
                child = store.goals.insert(self._child(parent, task, base))
                store.log(task.id, "notice", f"its pull request is prepared in {child.id}")
            goals.reopen(store, child := store.goals.get(child.id if child else ""))
            new = adding.NewTask(
                task.title,
                f"{_ALONE}\n\n{task.details}".strip(),
                task.source if is_new else None,
                task.checks,
                agent=task.agent,
                guard=task.guard,
                context=task.context,
            )
            own = store.tasks.update(adding.add(store, child, new), work=work, summary=task.summary)
            if not conflicts:
                self._offer(own, landed)

    def place(self, child: Goal) -> None:
        """Once its change has passed or been refused: keep that base, or try the next."""
        store = self._store
        own = store.tasks.get(f"{child.id}/t1")
        if own.state is TaskState.RUNNING or goals.is_at_work(store, child.id):
            return
        if own.state is not TaskState.READY:
            with self._context.changing(child.id, Step.CARRY):
                store.goals.update(child, placing=False)
            return
        parent, task = store.goals.get(child.parent or ""), store.tasks.get(child.parent_task)
        landed, needs = store.candidates.landed_of_task(task.id), self._needs(task)
        earlier = [g for g in store.goals.children(parent.id, 50) if _is_up(g) and g not in needs]
        bases = [
            self._base(parent, [*needs, *more]) for more in ([], *([g] for g in earlier[:_EARLIER]))
        ]
        options = [(base, *self._applied(parent, landed, base)) for base in bases]
        left = [each for each in options if not each[2]][len(store.candidates.of_task(own.id)) :]
        base, work, _ = left[0] if left else options[0]
        self._delete_branch(child)
        with self._context.changing(child.id, Step.CARRY):
            where = {"start": base.commit, "head": base.commit, "origin": base.origin}
            store.goals.update(child, placing=bool(left), **where)
            own = store.tasks.update(own, work=work, counts=Counts())
            if left:
                self._offer(own, landed)

    def restart(self, goal: Goal) -> None:
        """A standing goal whose work is all handed over goes on from the forge's base."""
        store = self._store
        if not (self._to.base and _is_handed_over(self._context, goal)):
            return
        tip = fetch(goal, self._to, self._to.base)
        if tip == goal.head or not self._repository.contains(tip, goal.start):
            return
        self._pin(goal, tip)
        if goal.merged_head == goal.head:  # after a squash, the next push would not follow it
            self._to.remotes.delete_merged(self._to.remote, goal.branch, goal.head)
        if self._delete_branch(goal):
            with self._context.changing(goal.id, Step.RESTART):
                if (now := store.goals.get(goal.id)).head == goal.head and _is_handed_over(
                    self._context, now
                ):
                    store.goals.update(goal, start=tip, head=tip, idle_at=tip, outside=[])

    def _delete_branch(self, goal: Goal) -> bool:
        """Its controller makes it again, at whichever head the store then names."""
        branch = self._repository.branch(goal.branch)
        if branch and (branch.checked_out_at or branch.commit != goal.head):
            return False
        if branch:
            self._pin(goal, goal.head)
            self._repository.git.run("update-ref", "-d", f"refs/heads/{goal.branch}", goal.head)
        return True

    def _merged_something(self, landed: Candidate) -> bool:
        return len(self._repository.chain(landed.commit or "", landed.onto or "")[-1].parents) > 1

    def _needs(self, task: Task) -> list[Goal]:
        """The open pull requests of the tasks that it comes after, or that those come after."""
        found: dict[str, Goal] = {}
        for earlier in self._store.tasks.comes_after(task.id):
            child = self._store.goals.child_for(earlier.id)
            needs = self._needs(earlier) if child is None else [child] * _is_up(child)
            found |= {each.id: each for each in needs}
        return list(found.values())

    def _base(self, parent: Goal, needs: list[Goal]) -> _Base:
        """A pull request has one base, so any other that it needs is merged in."""
        repository = self._repository
        if not needs:
            tip = fetch(parent, self._to, self._to.base) if self._to.base else parent.start
            return _Base(
                tip if repository.contains(tip, parent.start) else parent.start, parent.origin
            )
        *others, last = needs
        commit = last.pushed_head
        for other in (each for each in others if not repository.contains(commit, each.pushed_head)):
            tree, conflicts = repository.merge_commits(commit, other.pushed_head)
            if not conflicts:
                commit = repository.commit(
                    tree, [commit, other.pushed_head], f"Merge {other.branch}\n"
                )
        return _Base(commit, f"refs/heads/{last.branch}")

    def _applied(self, parent: Goal, landed: list[Candidate], base: _Base) -> tuple[Work, bool]:
        """The task's commits as one piece of work on that base, and whether they conflict."""
        repository, head, conflicts = self._repository, base.commit, False
        for each in landed:
            assert each.commit and each.tree and each.onto
            merged = repository.merge(Work(each.commit, each.tree, each.onto), head)
            head = repository.snapshot(merged.tree, base.commit, "Carried over")
            conflicts = conflicts or bool(merged.conflicts)
        self._pin(parent, head)
        return Work(head, repository.tree(head), base.commit), conflicts

    def _offer(self, own: Task, landed: list[Candidate]) -> None:
        """It keeps the review and the approvals that it has had."""
        store = self._store
        said = "\n\n".join(untrailed(each.message) for each in landed)
        running = store.tasks.update(own, state=TaskState.RUNNING)
        candidate = adding.offer(store, running, said)
        approved = [finding for each in landed for finding in each.approved]
        store.candidates.update(candidate, approved=approved, vetted=all(c.vetted for c in landed))

    def _child(self, parent: Goal, task: Task, base: _Base) -> Goal:
        ids = numbered(task.id.replace("/", "-"))
        return Goal(
            id=next(id for id in ids if not self._store.goals.find(id)),
            git_dir=parent.git_dir,
            checkout=parent.checkout,
            source=f"task {task.id}",
            objective=task.title,
            origin=base.origin,
            start=base.commit,
            head=base.commit,
            flags=parent.flags.for_one_task(),
            settings=replace(parent.settings, leader=[], workers=1, lanes=1, allow_failing=True),
            created_at=self._store.now(),
            rehearsed=parent.rehearsed,
            baselines=parent.baselines,
            parent=parent.id,
            parent_task=task.id,
            placing=True,
        )

    def _pin(self, goal: Goal, commit: str) -> None:
        self._repository.pin(goal.id, commit, self._context.home.goal(goal.id) / "carry.intent")


def is_over(context: Context, parent: Goal) -> bool:
    is_waiting = parent.is_standing or context.store.goals.open_children(parent.id)
    return not is_waiting and _is_handed_over(context, parent)


def _is_handed_over(context: Context, goal: Goal) -> bool:
    if goal.flags.pr_each:
        has_more = bool(context.store.tasks.to_carry(goal.id, 1))
    else:
        has_more = goal.has_unmerged_work
    return not has_more and closing.is_idle(context.store, goal)


def _is_up(child: Goal) -> bool:
    """Whether it has a pull request that, as far as is known, is open."""
    return (
        bool(child.pushed_head) and not child.merged_into and child.state is not GoalState.CANCELLED
    )

"""What dropping a landed task changes, and what sending one back does."""

from midwatch.core.ids import goal_of, leader_of
from midwatch.core.records import Built, Counts, Drop, Outside, Rewrite, Task
from midwatch.core.states import CandidateState, DropState, TaskState
from midwatch.core.text import clip, first_line, some
from midwatch.lifecycle import goals, inbox, tasks
from midwatch.store.store import Store


def ref_of(task: str) -> str:
    return f"refs/midwatch/{goal_of(task)}/dropped/{task.partition('/')[2]}"


def finish(store: Store, wish: Drop) -> None:
    """The branch has moved."""
    assert wish.rewrite
    store.drops.update(wish, state=DropState.DONE)
    goal = store.goals.update(store.goals.get(wish.goal), head=wish.rewrite.new)
    _follow(store, wish, wish.rewrite)
    for id in wish.tasks:
        tasks.cancel(store, store.tasks.get(id), quietly=True)  # it may have reopened meanwhile
        note = f"dropped by the operator; its work is kept in {ref_of(id)}"
        fields = {"note": note, "landings": 0, "carried": 0, "work": None, "session": None}
        store.tasks.update(store.tasks.get(id), state=TaskState.CANCELLED, dropped=True, **fields)
        store.log(id, "dropped", note)
        if experiment := store.experiments.find(id):
            store.experiments.update(
                experiment, kept=False, reason="the operator dropped it", ref=ref_of(id)
            )
    for id in wish.tasks:
        for waiting in store.tasks.ready_after(id):
            store.tasks.update(waiting, state=TaskState.BLOCKED)
        tasks.say_what_it_blocks(store, store.tasks.get(id))
    if goal.state.open and store.tasks.find(leader := leader_of(goal.id)):
        told = f"The operator has taken the work of {some(wish.tasks)} off the branch, as unwanted."
        inbox.post(store, leader, wish.id, told)


def _follow(store: Store, wish: Drop, rewrite: Rewrite) -> None:
    """Let the store name the commits that the branch has now."""
    replaced, goal = dict(rewrite.replaced), store.goals.get(wish.goal)
    for each in store.candidates.landed(goal.id):
        assert each.onto and each.commit and each.tree
        if each.task in wish.tasks:
            store.candidates.update(each, state=CandidateState.REMOVED)
        elif now := replaced.get(each.commit):
            was = each.original or Built(each.onto, each.commit, each.tree)
            store.candidates.update(
                each, original=was, onto=now.onto, commit=now.commit, tree=now.tree
            )

    def moved(commit: str) -> str:
        return replaced[commit].commit if commit in replaced else commit

    outside = [Outside(moved(step.before), moved(step.after)) for step in goal.outside]
    store.goals.update(goal, outside=outside)


def send_back(store: Store, task: Task, remark: str) -> None:
    """For a done task. Its next turn has the remark, and what it landed before."""
    goal = store.goals.get(task.goal)
    goals.reopen(store, goal)
    store.goals.update(goal, given_tasks=goal.given_tasks + 1)
    landed = store.candidates.landed_of_task(task.id)
    commits = "".join(f"- {(c.commit or '')[:12]} {first_line(c.message)}\n" for c in landed[-10:])
    before = (
        f"What it landed is still on the branch, and `git show` has each commit:\n{commits}"
        if landed
        else "It landed nothing.\n"
    )
    said = f"Its summary was: {clip(task.summary, 2_000)}\n" if task.summary else ""
    told = f"This task was done, and the operator has sent it back. {before}{said}"
    inbox.add(store, task.id, f"{told}The operator says: {remark}")
    note = f"sent back: {first_line(remark, 200)}"
    store.tasks.update(task, state=TaskState.READY, counts=Counts(), note=note)
    store.log(task.id, "sent back", note)

"""Merging the branch that a goal came from into it, through the checks."""

from pathlib import Path

from midwatch.core.records import Goal, Merge, Task, Work
from midwatch.core.states import TaskState
from midwatch.core.text import plain
from midwatch.errors import InputError
from midwatch.git.repository import Repository
from midwatch.lifecycle import adding, goals
from midwatch.operations.context import Context
from midwatch.operations.starting.drive import catch_up
from midwatch.operations.steering.commands import Change, changed


def sync(context: Context, id: str | None) -> Change:
    store, goal = context.store, context.goal(id)
    repository = Repository(Path(goal.git_dir))
    name = plain(goal.origin.split("/", 2)[-1])
    if goal.state not in ("active", "done"):
        raise InputError(f"{goal.id} is {goal.state}, so nothing can land on its branch.")
    if (theirs := repository.refs(goal.origin).get(goal.origin)) is None:
        raise InputError(f"{goal.id} came from {name}, which is not a branch now. Merge by hand.")
    if repository.contains(goal.head, theirs):
        return changed(context, goal, f"{goal.branch} already has all of {name}.")
    task = take_in(context, goal, theirs, name)
    if task.state is TaskState.READY:
        return changed(
            context, task, f"{name} conflicts with the branch. {task.id} will resolve that."
        )
    catch_up(context, goal.id)
    task = store.tasks.get(task.id)
    outcome = {
        TaskState.DONE: f"Merged {name} into {goal.branch}.",
        TaskState.RUNNING: f"{task.id} merges {name} once the checks pass.",
    }
    return changed(
        context, task, outcome.get(task.state, f"{task.id} is left for a worker: {task.note}")
    )


def take_in(
    context: Context, goal: Goal, theirs: str, name: str, source: str | None = None
) -> Task:
    """Add the task that merges this commit. It needs a turn only if that is not clean."""
    store, repository = context.store, Repository(Path(goal.git_dir))
    tree, conflicts = repository.merge_commits(goal.head, theirs)
    merged = repository.snapshot(tree, goal.head, f"Merge of {name}")
    intent = context.home.goal(goal.id) / "sync.intent"
    repository.keep(f"refs/midwatch/{goal.id}/sync/{merged[:12]}", merged, intent)
    title, work = f"Merge {name} into {goal.branch}", Work(merged, tree, goal.head)
    details = f"The merge of {name} is in your worktree. Resolve its conflicts, keeping what both "
    details += "sides meant, and make the checks pass.\n" + plain("\n".join(conflicts[:50]))
    with context.changing(goal.id):
        if other := store.tasks.open_sync(goal.id):
            raise InputError(f"{other.id} is merging {name} already. Finish or cancel it first.")
        goals.reopen(store, store.goals.get(goal.id))
        task = adding.add(store, goal, adding.NewTask(title, details, source))
        state = TaskState.READY if conflicts else TaskState.RUNNING
        task = store.tasks.update(task, state=state, work=work, merge=Merge(theirs, merged))
        store.log(task.id, "added", f"added: {title}")
        if not conflicts:
            adding.offer(store, task, title)
    return task

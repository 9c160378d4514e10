"""The operator's commands. Each is one transaction, and works with or without a controller."""

from collections.abc import Sequence

from msgspec import Struct

from midwatch.core import text
from midwatch.core.ids import goal_of
from midwatch.core.records import Goal, Question, Task, Turn
from midwatch.core.settings import GuardMode
from midwatch.core.states import GoalState, TaskState
from midwatch.errors import InputError, MidwatchError, concerning
from midwatch.lifecycle import adding, answers, dropping, goals, inbox, tasks
from midwatch.operations import staleness
from midwatch.operations.context import Context
from midwatch.operations.reading import team


class Change(Struct, frozen=True):
    """What an operation did."""

    id: str
    goal: str
    state: str
    message: str
    controller: bool  # whether one is running to act on it
    incomplete: bool = False  # a part of what was asked did not happen, and `message` says why


def add(
    context: Context,
    goal_id: str | None,
    title: str,
    after: Sequence[str] = (),
    checks: Sequence[str] = (),
    scope: Sequence[str] = (),
    guard: GuardMode | None = None,
) -> Change:
    goal, store = context.goal(goal_id), context.store
    with concerning("title"):
        words = typed(goal, title, "title")
    short = text.first_line(words, 200)
    with concerning("checks"):
        commands = [text.given(command, "check") for command in checks]
    from midwatch.config.settings import patterns

    paths = patterns([text.given(pattern, "scope") for pattern in scope], "--scope")
    with concerning("after"):
        awaited = [_task_of(context, goal, id).id for id in after]
    with context.changing(goal.id):
        goal = store.goals.get(goal.id)
        goals.reopen(store, goal)
        new = adding.NewTask(
            short, "" if short == words else words, checks=commands, scope=paths, guard=guard
        )
        task = adding.make_wait(store, adding.add(store, goal, new), awaited)
        store.goals.update(goal, given_tasks=goal.given_tasks + 1)
        store.log(task.id, "added", f"added: {short}")
    return changed(context, task, f"Added {task.id}.")


def answer(context: Context, id: str, words: str, version: str | None = None) -> Change:
    question = context.subject(id)
    if not isinstance(question, Question):
        raise InputError(f"{question.id} is not a question. `midwatch status` lists the open ones.")
    said = typed(context.store.goals.get(question.goal), words, "answer")
    with context.changing(question.goal):
        question = context.store.questions.get(question.id)
        staleness.require(context.store, question, version)
        answers.answer(context.store, question, said)
    return changed(context, question, f"Answered {question.id}.")


def pause(
    context: Context, id: str | None, *, paused: bool = True, version: str | None = None
) -> Change:
    store, subject = context.store, goal_or_task(context, id)
    with context.changing(goal_of(subject.id)):
        subject = _still_open(context, subject, "pause" if paused else "resume")
        staleness.require(store, subject, version)
        if isinstance(subject, Goal):
            store.goals.update(subject, paused=paused)
        else:
            store.tasks.update(subject, paused=paused)
        store.log(subject.id, "notice", "paused" if paused else "resumed")
    if paused:
        return changed(context, subject, f"Paused {subject.id}. A turn under way finishes first.")
    return changed(context, subject, f"Resumed {subject.id}.")


def cancel(context: Context, id: str | None, version: str | None = None) -> Change:
    try:
        store, subject = context.store, goal_or_task(context, id)
    except InputError:
        from midwatch.operations.steering.orphans import stop_orphans

        if not (stopped := stop_orphans(context, id and goal_of(id.lower()))):
            raise
        told = f"The store has no {text.some(stopped)}, but its agents still ran. They are stopped."
        return Change(stopped[0], stopped[0], GoalState.CANCELLED, told, controller=False)
    goal = goal_of(subject.id)
    with context.changing(goal):
        subject = _still_open(context, subject, "cancel")
        staleness.require(store, subject, version)
        if isinstance(subject, Goal):
            goals.cancel(store, subject)
        else:
            tasks.cancel(store, subject)
    if not context.has_controller(goal):
        from midwatch.operations.starting.drive import catch_up

        catch_up(context, goal, winding_down=True)
    return changed(context, subject, f"Cancelled {subject.id}. Its work is kept.")


def retry(
    context: Context,
    id: str | None,
    *,
    fresh: bool = False,
    because: str | None = None,
    version: str | None = None,
) -> Change:
    """For a goal: its parked and sleeping tasks, or all that were cancelled with it.

    `because` is a remark for a task's next turn, and lets a done task be sent back.
    """
    store, subject = context.store, goal_or_task(context, id)
    goal = store.goals.get(goal_of(subject.id))
    remark = because and typed(goal, because, "remark")
    if because is not None and not (remark and isinstance(subject, Task)):
        raise InputError(f"--because takes a remark for one task, such as {goal.id}/t1.")
    with context.changing(goal.id):
        subject, goal = goal_or_task(context, subject.id), store.goals.get(goal.id)
        staleness.require(store, subject, version)
        if remark and isinstance(subject, Task) and subject.state is TaskState.DONE:
            task = store.tasks.update(subject, session=None) if fresh else subject
            dropping.send_back(store, task, remark)
            return changed(context, subject, f"Sent {subject.id} back.")
        if subject.state == "done":
            raise InputError(
                f"{subject.id} is done. For more work use `midwatch add`, or send a task back with "
                '`midwatch retry TASK --because "..."`.'
            )
        if remark:
            inbox.add(store, subject.id, f"The operator says: {remark}")
        chosen = [subject] if isinstance(subject, Task) else tasks.stuck(store, goal, fresh=fresh)
        tasks.retry_all(store, goal, chosen, fresh=fresh, recheck=not remark)
        store.log(subject.id, "notice", "retried, in a new session" if fresh else "retried")
    return changed(context, subject, f"Retrying {text.some([t.id for t in chosen]) or subject.id}.")


def keep(
    context: Context, id: str, version: str | None = None, approving: Sequence[str] = ()
) -> Change:
    """Note a task's work as seen until it has another turn, and approve those candidates' flags."""
    from midwatch.operations.handover.offers import approve_flags

    task = goal_or_task(context, id)
    if not isinstance(task, Task):
        raise InputError(f"{task.id} is not a task. Name one, such as {task.id}/t1.")
    with context.changing(task.goal):
        task = context.store.tasks.get(task.id)
        staleness.require(context.store, task, version)
        context.store.tasks.update(task, seen=task.turns)
        approve_flags(context.store, approving)
    return changed(context, task, f"Keeping {task.id}.")


def start(context: Context, id: str | None, version: str | None = None) -> Change:
    """Approve a draft. With `version`, only that plan, and not while the leader revises it."""
    store, goal = context.store, context.goal(id)
    with context.changing(goal.id):
        goal = store.goals.get(goal.id)
        staleness.require(store, goal, version)
        if version and goal.unapproved and not team.is_planned(store, team.leader(store, goal)):
            raise MidwatchError(f"The leader is still planning {goal.id}. Wait for the new plan.")
        goals.start(store, goal)
    return changed(context, goal, f"Started {goal.id}.")


def archive(context: Context, id: str | None) -> Change:
    """Put a goal away. Its history, its branch and its captured work stay."""
    from midwatch.operations.upkeep.tidying import remove_worktrees

    store, goal = context.store, context.goal(id)
    with context.changing(goal.id):
        goals.archive(store, store.goals.get(goal.id))
    remove_worktrees(context.home, goal)
    return changed(context, goal, f"Archived {goal.id}. Its branch and its history are kept.")


def typed(goal: Goal, words: str, what: str) -> str:
    """The operator's words as they are stored: within bounds, and with credentials masked."""
    from midwatch.operations.masking import masker_of

    return masker_of(goal).text(text.given(words, what))


def goal_or_task(context: Context, id: str | None) -> Goal | Task:
    subject = context.subject(id)
    if isinstance(subject, Turn | Question):
        return context.store.tasks.find(subject.task) or context.store.goals.get(subject.goal)
    return subject


def _still_open(context: Context, subject: Goal | Task, verb: str) -> Goal | Task:
    subject = goal_or_task(context, subject.id)
    for each in (
        subject,
        context.store.goals.get(goal_of(subject.id)),
    ):  # an idle leader never closes
        if each.state in ("done", "cancelled", "archived"):
            raise InputError(f"{each.id} is {each.state}, so there is nothing to {verb}.")
    return subject


def _task_of(context: Context, goal: Goal, id: str) -> Task:
    task = context.store.tasks.find(text.plain(id if "/" in id else f"{goal.id}/{id}").lower())
    if task is None or task.goal != goal.id or task.number < 1:
        raise InputError(
            f"{goal.id} has no task {text.one_line(id)!r}. `midwatch status {goal.id}` lists them."
        )
    return task


def changed(context: Context, subject: Goal | Task | Question, message: str) -> Change:
    now = context.subject(subject.id)
    assert not isinstance(now, Turn)
    goal = goal_of(subject.id)
    return Change(subject.id, goal, now.state, message, context.has_controller(goal))

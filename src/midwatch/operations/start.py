"""Creating a goal, or finding it again."""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from midwatch.checks.detect import Detected
from midwatch.config import destinations
from midwatch.config import file as configuration
from midwatch.config.settings import resolve
from midwatch.control.rehearsal import RehearsalFailed
from midwatch.core import text
from midwatch.core.records import Goal, Task, Topic
from midwatch.core.results import Role
from midwatch.core.settings import Flags, Settings
from midwatch.core.states import GoalState, TaskState
from midwatch.errors import InputError
from midwatch.git.repository import Repository
from midwatch.operations.desk import Desk
from midwatch.operations.handover import is_spent
from midwatch.operations.tidying import remove_worktrees
from midwatch.store import inbox, notifications, questions, tasks
from midwatch.store.supervisor import leader_of
from midwatch.system import files
from midwatch.system.crash import Step
from midwatch.tasklists import markdown
from midwatch.tasklists.markdown import Item


class Request(Struct, frozen=True):
    objective: str | None = None
    goal: str | None = None
    task_file: str | None = None  # "-" is standard input
    flags: Flags = Flags()
    start: str | None = None  # --from
    again: bool = False
    draft: bool = False


class Plan(Struct, frozen=True):
    """What `run` is about to do. Making one changes nothing."""

    goal: Goal
    is_new: bool
    items: list[Item]  # the tasks to add
    detected: Detected | None = None
    notices: list[str] = []
    listed: list[Item] = []  # the open items of its task file, the old ones too

    @property
    def has_work(self) -> bool:
        return bool(self.items) or self.goal.state.open


class _Wish(Struct, frozen=True):
    source: str
    objective: str
    name: str
    items: list[Item]


def plan(desk: Desk, request: Request) -> list[Plan]:
    """One plan, or for a bare `run` one for each unfinished goal of the repository."""
    desk.checkout.git_version()
    wish = _wish(desk, request)
    destinations.validate(notified := destinations.listed(configuration.load(desk.checkout.root)))
    if wish is None and request.goal is None:
        if request.again:
            raise InputError("--again needs the objective or the task file to start afresh.")
        goals = desk.unfinished_here() or [desk.goal(None)]
        goals += [goal for goal in _with_unsent_news(desk) if goal not in goals] if notified else []
        return [_resumed(desk, goal, request, None) for goal in goals]
    if goal := _existing(desk, request, wish):
        return [_resumed(desk, goal, request, wish)]
    if wish is None:
        raise InputError(f"There is no goal {request.goal!r} yet. Give its objective, or --tasks.")
    return [_new(desk, request, wish)]


def carry_out(desk: Desk, plan: Plan) -> None:
    """Store the goal, its settings and its new tasks. A running controller keeps its settings."""
    store, id = desk.store, plan.goal.id
    with desk.changing(id, Step.CREATE_GOAL):
        if plan.is_new:
            if store.goals.find(id):
                raise InputError(f"Another command has just created {id}. Run this one again.")
            store.goals.insert(plan.goal)
        elif not desk.has_controller(id):
            new = plan.goal
            fields = {"flags": new.flags, "settings": new.settings, "checkout": new.checkout}
            if new.settings.reviewer and not store.goals.get(id).settings.reviewer:
                store.log(id, "reviews", "changes are reviewed from now on")
            store.goals.update(store.goals.get(id), **fields)
            questions.withdraw(store, id, Topic.AGENT)  # running again is a way to say retry
        _appoint_leader(desk, store.goals.get(id))
        if plan.items:
            _add_items(desk, store.goals.get(id), plan.listed or plan.items)


@contextmanager
def undone_if_unrehearsed(desk: Desk, plans: list[Plan]) -> Iterator[None]:
    """A new goal that fails its rehearsal is forgotten: the next try starts from a new HEAD."""
    try:
        yield
    except RehearsalFailed:
        for goal in (plan.goal for plan in plans if plan.is_new):
            with desk.changing(goal.id):
                desk.store.forget(goal.id)
            remove_worktrees(desk.home, goal)
            files.remove(desk.home.goal(goal.id))
        raise


def _with_unsent_news(desk: Desk) -> list[Goal]:
    done = (goal for goal in desk.goals_here() if goal.state is GoalState.DONE)
    return [goal for goal in done if notifications.pending(desk.store, goal.id)]


def _appoint_leader(desk: Desk, goal: Goal) -> None:
    store, id = desk.store, leader_of(goal.id)
    if goal.settings.leader and not store.tasks.find(id):
        title, state = "Lead the goal", TaskState.IDLE
        store.tasks.insert(
            Task(id=id, goal=goal.id, number=0, title=title, state=state, role=Role.LEADER)
        )
        inbox.post(
            store, id, inbox.next_key(store, id), "Plan the goal, beside any tasks that it has."
        )


def _add_items(desk: Desk, goal: Goal, items: list[Item]) -> None:
    store = desk.store
    tasks.reopen_goal(store, goal)
    added = {
        item.key: tasks.add(store, goal, tasks.NewTask(item.title, item.details, item.key))
        for item in _not_yet_in(desk, goal, items)
    }
    may_wait = "goal = ? AND source = ? AND state IN ('ready', 'blocked')"
    for item in items:
        after = [added[key].id for key in item.after if key in added]
        if after and (task := store.tasks.first(may_wait, goal.id, item.key)):
            tasks.make_wait(store, task, after)
    store.goals.update(goal, given_tasks=goal.given_tasks + len(added))


def _not_yet_in(desk: Desk, goal: Goal, items: list[Item]) -> list[Item]:
    has = "goal = ? AND source = ?"
    return [item for item in items if not desk.store.tasks.count(has, goal.id, item.key)]


def _wish(desk: Desk, request: Request) -> _Wish | None:
    objective = None if request.objective is None else text.given(request.objective, "objective")
    if request.task_file is None:
        if objective is None:
            return None
        title = text.first_line(objective, 200)
        task = Item("objective", title, "" if title == objective else objective, done=False)
        return _Wish(
            f"objective {_digest(objective)}",
            objective,
            title,
            [] if request.flags.plan else [task],
        )
    if request.task_file == "-":
        name = "standard input"
        content = files.read_stream(sys.stdin.buffer, name, markdown.SIZE_LIMIT)
        source, stem = f"input {_digest(objective or content)}", "tasks"
    else:
        path = desk.folder / request.task_file
        content = files.read_text(path, markdown.SIZE_LIMIT)
        path, root = path.resolve(), desk.checkout.root
        name = text.plain(str(path.relative_to(root) if path.is_relative_to(root) else path))
        source, stem = f"file {name}", path.stem
    listed = markdown.read(content, name)
    if not listed.items:
        raise InputError(f"{name} has no tasks. Write each as a line such as `- [ ] Fix the date`.")
    about = f"{listed.heading}: the tasks" if listed.heading else "The tasks"
    open_items = [item for item in listed.items if not item.done]
    return _Wish(source, objective or f"{about} of {name}", objective or stem, open_items)


def _existing(desk: Desk, request: Request, wish: _Wish | None) -> Goal | None:
    here = str(desk.checkout.git_dir)
    if request.goal is None:
        same = "git_dir = ? AND source = ? AND state != 'archived' ORDER BY rowid DESC"
        goal = desk.store.goals.first(same, here, wish.source) if wish else None
        return None if request.again or (goal and is_spent(desk, goal)) else goal
    goal = desk.store.goals.find(_given_id(request.goal))
    if goal and not Path(goal.git_dir).exists():
        raise InputError(
            f"{goal.id} belongs to {goal.checkout}, which is gone. If that repository was moved, "
            "move it back to go on with the goal. For a new goal choose another id."
        )
    if goal and (goal.git_dir != here or request.again):
        raise InputError(f"The goal id {goal.id} is taken, in {goal.checkout}. Choose another.")
    return goal


def _resumed(desk: Desk, goal: Goal, request: Request, wish: _Wish | None) -> Plan:
    items = _not_yet_in(desk, goal, wish.items) if wish and request.task_file else []
    notices = []
    if wish and not request.task_file and wish.objective != goal.objective:
        notices.append(
            f"{goal.id} exists and keeps its objective: {text.first_line(goal.objective)}. "
            "For more work use `midwatch add`, or another --goal."
        )
    if request.start and desk.checkout.resolve(request.start)[0] != goal.start:
        notices.append(f"{goal.id} began at {goal.start[:8]}; --from needs a new goal (--again).")
    found = Plan(goal, False, items, notices=notices, listed=wish.items if wish else [])
    if not found.has_work:
        return found
    if request.draft and not goal.unapproved:
        started = f"{goal.id} has started, so --draft cannot hold it back."
        if not goal.flags.plan:  # otherwise this may be the same command again, after `start`
            raise InputError(f"{started} Leave it out, or begin a new goal with --again.")
        notices.append(started)
    flags = request.flags.over(goal.flags)
    if (
        (old := goal.flags.until)
        and flags.until
        and flags.until.text == old.text
        and old.at > desk.store.now()
    ):
        flags = replace(flags, until=old)  # the same command after a crash does not move the end
    settings, detected = _settings(desk, flags, goal.start)
    goal = replace(goal, flags=flags, settings=settings, checkout=str(desk.checkout.root))
    return replace(found, goal=goal, detected=detected)


def _new(desk: Desk, request: Request, wish: _Wish) -> Plan:
    checkout = desk.checkout
    start, origin = checkout.resolve(request.start or "HEAD")
    if not wish.items and request.task_file:
        raise InputError(f"Every item of {request.task_file} is ticked. Add an open one: `- [ ]`.")
    settings, detected = _settings(desk, request.flags, start)
    goal = Goal(
        id=_free_id(desk, request.goal, wish.name),
        git_dir=str(checkout.git_dir),
        checkout=str(checkout.root),
        source=wish.source,
        objective=wish.objective,
        origin=origin,
        start=start,
        head=start,
        flags=request.flags,
        settings=settings,
        created_at=desk.store.now(),
        state=GoalState.DRAFT if request.draft else GoalState.ACTIVE,
        unapproved=request.draft,
    )
    own = (configuration.NAME, wish.source.removeprefix("file "))
    left_out = [text.plain(path) for path in checkout.uncommitted() if path not in own]
    notice = (
        f"Uncommitted changes are left out: {text.some(left_out)}. Commit them to include them."
    )
    return Plan(goal, True, wish.items, detected, [notice] if left_out else [])


def _settings(desk: Desk, flags: Flags, start: str) -> tuple[Settings, Detected | None]:
    return resolve(configuration.load(desk.checkout.root), flags, desk.checkout, start)


def _free_id(desk: Desk, given: str | None, name: str) -> str:
    refs = Repository(desk.checkout.git_dir).refs("refs/heads/midwatch", "refs/midwatch")
    if "refs/heads/midwatch" in refs:
        raise InputError(
            "A branch named midwatch keeps git from making midwatch/GOAL. Rename it: "
            "`git branch -m midwatch midwatch-old`."
        )
    taken = {ref.partition("/midwatch/")[2].partition("/")[0] for ref in refs}
    if given is not None:
        if (id := _given_id(given)) in taken:
            raise InputError(f"This repository has refs of a goal {id}. Choose another --goal.")
        return id
    stem = re.sub(r"^([tq]\d+)$", r"goal-\1", text.slug(name))
    ids = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(id for id in ids if id not in taken and not desk.store.goals.find(id))


def _given_id(given: str) -> str:
    id = given.lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", id) or re.fullmatch(r"[tq]\d+", id):
        raise InputError(
            f"{text.one_line(given)!r} cannot be a goal id. Use up to 60 letters, digits, hyphens "
            "and underscores, and nothing that reads like a task or question (t1, q1)."
        )
    return id


def _digest(content: str) -> str:
    return hashlib.sha256(" ".join(content.split()).encode()).hexdigest()

"""Creating a goal, or finding it again."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from msgspec import Struct, field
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
from midwatch.operations import assigning, fleets, importing
from midwatch.operations.desk import Desk
from midwatch.operations.handover import is_spent
from midwatch.operations.importing import Import, Listing
from midwatch.operations.tidying import remove_worktrees
from midwatch.store import inbox, notifications, questions
from midwatch.store.supervisor import leader_of
from midwatch.system import files
from midwatch.system.crash import Step
from midwatch.tasklists.items import Item, TaskList


class Request(Struct, frozen=True):
    objective: str | None = None
    goal: str | None = None
    task_file: str | None = None  # "-" is standard input
    flags: Flags = Flags()
    start: str | None = None  # --from
    again: bool = False
    draft: bool = False


class Proposal(Struct, frozen=True):
    """What `run` is about to do. Making one changes nothing."""

    goal: Goal
    is_new: bool
    imported: Import = field(default_factory=Import)
    detected: Detected | None = None
    notices: list[str] = []
    listed: TaskList = field(default_factory=lambda: TaskList("", []))

    @property
    def items(self) -> list[Item]:
        """The tasks to add."""
        return [new.item for new in self.imported.additions]

    @property
    def has_work(self) -> bool:
        return bool(self.imported.additions) or self.goal.state.open


class _Wish(Struct, frozen=True):
    source: str
    objective: str
    name: str
    listed: TaskList
    listing: Listing | None = None


def propose(desk: Desk, request: Request) -> list[Proposal]:
    """One proposal, or for a bare `run` one for each unfinished goal of the repository."""
    desk.checkout.git_version()
    wish = _wish(desk, request)
    destinations.validate(notified := destinations.listed(configuration.load(desk.checkout.root)))
    if wish is None and request.goal is None:
        if request.again:
            raise InputError("--again needs the objective or the task file to start afresh.")
        goals = desk.unfinished_here() or [desk.goal(None)]
        goals += [goal for goal in _with_unsent_news(desk) if goal not in goals] if notified else []
        return [_resumed(desk, goal, request, None) for goal in goals]
    if goal := _existing(desk, request, wish) or _piped_before(desk, request, wish):
        return [_resumed(desk, goal, request, wish)]
    if wish is None:
        raise InputError(f"There is no goal {request.goal!r} yet. Give its objective, or --tasks.")
    return [_new(desk, request, wish)]


def carry_out(desk: Desk, proposal: Proposal) -> None:
    """Store the goal, its settings and its new tasks. A running controller keeps its settings."""
    store, id = desk.store, proposal.goal.id
    if proposal.has_work:
        fleets.preflight(proposal.goal)
    with desk.changing(id, Step.CREATE_GOAL):
        if proposal.is_new:
            if store.goals.find(id):
                raise InputError(f"Another command has just created {id}. Run this one again.")
            store.goals.insert(proposal.goal)
        elif not desk.has_controller(id):
            new = proposal.goal
            fields = {"flags": new.flags, "settings": new.settings, "checkout": new.checkout}
            if new.settings.reviewer and not store.goals.get(id).settings.reviewer:
                store.log(id, "reviews", "changes are reviewed from now on")
            store.goals.update(store.goals.get(id), **fields)
            questions.withdraw(store, id, Topic.AGENT)  # running again is a way to say retry
        elif proposal.items:
            assigning.admit(desk, store.goals.get(id), proposal.items)
        _appoint_leader(desk, store.goals.get(id))
        if proposal.items:
            importing.add(store, store.goals.get(id), proposal.listed)


@contextmanager
def undone_if_unrehearsed(desk: Desk, proposals: list[Proposal]) -> Iterator[None]:
    """A new goal that fails its rehearsal is forgotten: the next try starts from a new HEAD."""
    try:
        yield
    except RehearsalFailed:
        for goal in (proposal.goal for proposal in proposals if proposal.is_new):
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


def _wish(desk: Desk, request: Request) -> _Wish | None:
    objective = None if request.objective is None else text.given(request.objective, "objective")
    if request.task_file is None:
        if objective is None:
            return None
        title = text.first_line(objective, 200)
        task = Item("objective", title, "" if title == objective else objective)
        listed = TaskList("", [] if request.flags.plan else [task])
        return _Wish(f"objective {_digest(objective)}", objective, title, listed)
    listing = importing.load(desk, request.task_file)
    name, listed = listing.name, listing.listed
    if request.task_file == "-":
        source, stem = f"input {_digest(objective or listing.content)}", "tasks"
    else:
        source, stem = f"file {name}", Path(name).stem
    about = f"{listed.heading}: the tasks" if listed.heading else "The tasks"
    return _Wish(source, objective or f"{about} of {name}", objective or stem, listed, listing)


def _piped_before(desk: Desk, request: Request, wish: _Wish | None) -> Goal | None:
    is_told = request.goal or request.objective or request.again
    if wish is None or request.task_file != "-" or is_told:
        return None
    return importing.piped_before(desk, wish.listed)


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


def _resumed(desk: Desk, goal: Goal, request: Request, wish: _Wish | None) -> Proposal:
    listed = wish.listed if wish and wish.listing else TaskList("", [])
    imported = importing.compare(desk.store, goal.id, listed) if listed.items else Import()
    notices = list(listed.notices)
    if wish and not request.task_file and wish.objective != goal.objective:
        notices.append(
            f"{goal.id} exists and keeps its objective: {text.first_line(goal.objective)}. "
            "For more work use `midwatch add`, or another --goal."
        )
    if request.start and desk.checkout.resolve(request.start)[0] != goal.start:
        notices.append(f"{goal.id} began at {goal.start[:8]}; --from needs a new goal (--again).")
    found = Proposal(goal, False, imported, notices=notices, listed=listed)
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
    settings = replace(settings, assigned=assigning.resolve(desk, listed, imported, goal))
    goal = replace(goal, flags=flags, settings=settings, checkout=str(desk.checkout.root))
    return replace(found, goal=goal, detected=detected)


def _new(desk: Desk, request: Request, wish: _Wish) -> Proposal:
    checkout = desk.checkout
    start, origin = checkout.resolve(request.start or "HEAD")
    if wish.listing and all(item.skip for item in wish.listed.items):
        raise importing.nothing_open(wish.listing)
    settings, detected = _settings(desk, request.flags, start)
    id = _free_id(desk, request.goal, wish.name)
    imported = importing.compare(desk.store, id, wish.listed)
    settings = replace(settings, assigned=assigning.resolve(desk, wish.listed, imported, None))
    goal = Goal(
        id=id,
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
    told = f"Uncommitted changes are left out: {text.some(left_out)}. Commit them to include them."
    notices = [told] * bool(left_out) + wish.listed.notices
    return Proposal(goal, True, imported, detected, notices, wish.listed)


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

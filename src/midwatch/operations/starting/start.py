"""Creating a goal, or finding it again."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from midwatch.config import file as configuration
from midwatch.config.flags import refuse_contradictions
from midwatch.config.settings import resolve
from midwatch.control.rehearsal import RehearsalFailed
from midwatch.core import text
from midwatch.core.ids import OBJECTIVE, numbered
from midwatch.core.records import Goal, Topic
from midwatch.core.secrets import FORGE_TOKENS
from midwatch.core.settings import Flags, Settings
from midwatch.core.states import GoalState
from midwatch.ecosystems.detect import Detected
from midwatch.errors import InputError, concerning
from midwatch.git.repository import Repository
from midwatch.lifecycle import adding, experiments, goals, questions
from midwatch.notify import destinations
from midwatch.operations.context import Context
from midwatch.operations.handover.offers import has_moved, is_spent
from midwatch.operations.masking import masker_of, with_public_values, without_withheld
from midwatch.operations.starting import assigning, fleets, importing, sandboxing, versions
from midwatch.operations.starting.importing import Import, Listing
from midwatch.operations.upkeep.tidying import remove_worktrees
from midwatch.system import files
from midwatch.system.crash import Step
from midwatch.tasklists.items import Item, TaskList

AFRESH = "To start afresh, give its objective or --tasks with --again, and a new --goal or none."


class NothingListed(InputError):
    """`--tasks-from` has no work for a new goal that would not wait for any."""


class Request(Struct, frozen=True):
    objective: str | None = None
    goal: str | None = None
    task_file: str | None = None  # "-" is standard input
    flags: Flags = Flags()
    start: str | None = None  # --from
    again: bool = False
    draft: bool = False
    pr: bool = False  # this run ends with a pull request


class _Input(Struct, frozen=True):
    source: str
    objective: str
    name: str
    listed: TaskList
    listing: Listing | None = None


class _Origin(Struct, frozen=True):
    """What a new goal was proposed from, should another command get there first."""

    request: Request
    wanted: _Input
    latest: Goal | None  # of those with the same source


class Proposal(Struct, frozen=True):
    """What `run` is about to do. Making one changes nothing."""

    goal: Goal
    is_new: bool
    imported: Import = field(default_factory=Import)
    detected: Detected | None = None
    notices: list[str] = []
    listed: TaskList = field(default_factory=lambda: TaskList("", []))
    reopens: bool = False  # it is done, but its branch has changed or is to be followed
    origin: _Origin | None = None

    @property
    def items(self) -> list[Item]:
        """The tasks to add."""
        return [new.item for new in self.imported.additions]

    @property
    def has_work(self) -> bool:
        return bool(self.imported.additions) or self.goal.state.open or self.reopens


def propose(context: Context, request: Request) -> list[Proposal]:
    """One proposal, or for a bare `run` one for each unfinished goal of the repository."""
    if request.flags.tasks_from:
        context.refuse_inside_turn()
    context.checkout.git_version()
    _refuse_mixed_input(request)
    request = _with_remembered_reading(context, request)
    wanted = _read_input(context, request)
    destinations.validate(
        notified := destinations.listed(configuration.load(context.checkout.root))
    )
    if wanted is None and request.goal is None:
        if request.again:
            raise InputError("--again needs the objective or the task file to start afresh.")
        found = context.unfinished_here() or [context.goal(None)]
        if notified:
            found += [goal for goal in _with_unsent_notifications(context) if goal not in found]
        found = [goal for goal in found if goal.parent not in {each.id for each in found}]
        return [_resumed(context, goal, request, None) for goal in found]
    return [_for_input(context, request, wanted)]


def _refuse_mixed_input(request: Request) -> None:
    flags = request.flags
    if request.task_file and flags.tasks_from:
        raise InputError("--tasks and --tasks-from contradict each other. Give one.")
    if request.task_file and (flags.every or flags.when):
        raise InputError(
            '--tasks reads its list once. To read it in rounds: --tasks-from "cat FILE" --every 1h'
        )
    if flags.read_as and not (request.task_file or flags.tasks_from):
        raise InputError(
            "--read-as says how to read a list. Give one, with --tasks or --tasks-from."
        )
    if flags.measure and (request.task_file or not (request.objective or request.goal)):
        raise InputError(
            "--minimize and --maximize need an objective, and take no --tasks. To hold a number "
            "while a list is done, use [ratchets]."
        )
    if (flags.every or flags.when) and not (request.objective or flags.tasks_from or request.goal):
        raise InputError("--every and --when need an objective, --tasks-from or --goal.")


def _with_remembered_reading(context: Context, request: Request) -> Request:
    """The list is read before its goal is found, and must be read as that goal read it."""
    if request.task_file is None or request.flags.read_as or request.again:
        return request
    goals, name = context.store.goals, importing.name_of(context, request.task_file)
    goal = goals.latest_from(str(context.checkout.git_dir), f"file {name}")
    if request.goal:
        goal = goals.find(request.goal.lower())
    is_same = goal and goal.source.startswith("input " if name == importing.PIPED else "file ")
    if not (goal and is_same and (name == importing.PIPED or goal.source == f"file {name}")):
        return request
    return replace(request, flags=replace(request.flags, read_as=goal.flags.read_as))


def _for_input(context: Context, request: Request, wanted: _Input | None) -> Proposal:
    latest = _latest(context, wanted)
    if goal := _existing(context, request, wanted) or _piped_before(context, request, wanted):
        return _resumed(context, goal, request, wanted)
    if wanted is None:
        raise InputError(f"There is no goal {request.goal!r} yet. Give its objective, or --tasks.")
    return replace(_new(context, request, wanted), origin=_Origin(request, wanted, latest))


def _latest(context: Context, wanted: _Input | None) -> Goal | None:
    here = str(context.checkout.git_dir)
    return context.store.goals.latest_from(here, wanted.source) if wanted else None


def carry_out(context: Context, proposal: Proposal) -> Proposal:
    """Store the goal, its settings and its new tasks. A running controller keeps its settings.

    If another command has just created the goal or taken its id, this gives a new proposal.
    """
    if proposal.has_work:
        fleets.preflight(proposal.goal)
    if proposal.has_work and proposal.goal.has_pulls and not proposal.goal.parent:
        from midwatch.operations.handover import destination

        destination.preflight(proposal.goal)
    while not _stored(context, proposal) and (origin := proposal.origin):
        proposal = _for_input(context, origin.request, origin.wanted)
    return proposal


def _stored(context: Context, proposal: Proposal) -> bool:
    store, id = context.store, proposal.goal.id
    with context.changing(id, Step.CREATE_GOAL):
        if proposal.reopens:
            goals.reopen(store, store.goals.get(id))
            store.goals.update(proposal.goal, finishing=bool(proposal.goal.settings.leader))
        if proposal.is_new:
            if _is_overtaken(context, proposal):
                return False
            store.goals.insert(proposal.goal)
        elif not context.has_controller(id):
            new = proposal.goal
            kept = ("flags", "settings", "checkout", "source")
            fields = {name: getattr(new, name) for name in kept}
            if new.settings.reviewer and not store.goals.get(id).settings.reviewer:
                store.log(id, "reviews", "changes are reviewed from now on")
            store.goals.update(store.goals.get(id), **fields)
            questions.withdraw(store, id, Topic.AGENT)  # running again is a way to say retry
        elif proposal.items:
            assigning.admit(context, store.goals.get(id), proposal.items)
        adding.add_leader(store, store.goals.get(id))
        if proposal.items:
            importing.add(store, store.goals.get(id), proposal.listed)
    return True


def _is_overtaken(context: Context, proposal: Proposal) -> bool:
    if (origin := proposal.origin) is None:
        return False
    was, now = origin.latest, _latest(context, origin.wanted)
    return bool(context.store.goals.find(proposal.goal.id)) or (was and was.id) != (now and now.id)


@contextmanager
def undone_if_unrehearsed(context: Context, proposals: list[Proposal]) -> Iterator[None]:
    """A new goal that fails its rehearsal is forgotten: the next try starts from a new HEAD."""
    try:
        yield
    except RehearsalFailed:
        for goal in (proposal.goal for proposal in proposals if proposal.is_new):
            if context.store.goals.get(goal.id).rehearsed:
                continue  # it passed once and may have work; its checks were amended since
            with context.changing(goal.id):
                context.store.forget(goal.id)
            Repository(Path(goal.git_dir)).unpin(goal.id)
            remove_worktrees(context.home, goal)
            files.remove(context.home.goal(goal.id))
        raise


def _with_unsent_notifications(context: Context) -> list[Goal]:
    done = (goal for goal in context.goals_here() if goal.state is GoalState.DONE)
    return [goal for goal in done if context.store.notifications.pending(goal.id)]


def _read_input(context: Context, request: Request) -> _Input | None:
    with concerning("objective"):
        objective = None if (said := request.objective) is None else text.given(said, "objective")
    if command := request.flags.tasks_from:
        # Its arguments stay out of the objective, which agents and pull requests are shown.
        words = takewhile(re.compile(r"[\w./][\w./-]{0,29}").fullmatch, command.split()[:3])
        name = " ".join(Path(word).name for word in words)
        about = f"The tasks from `{name}`" if name else "The tasks from a command"
        source, listed = f"command {_digest(command)}", TaskList("", [])
        return _Input(source, objective or about, objective or name or "tasks", listed)
    if request.task_file is None:
        if objective is None:
            return None
        title, flags = text.first_line(objective, 200), request.flags
        task = Item(OBJECTIVE, title, "" if title == objective else objective)
        listed = TaskList("", [] if flags.plan or flags.every or flags.measure else [task])
        return _Input(f"objective {_digest(objective)}", objective, title, listed)
    listing = importing.load(context, request.task_file, request.flags.read_as)
    name, listed = listing.name, listing.listed
    if request.task_file == "-":
        source, stem = f"input {_digest(objective or listing.content)}", "tasks"
    else:
        source, stem = f"file {name}", Path(name).stem
    about = f"{listed.heading}: the tasks" if listed.heading else "The tasks"
    return _Input(source, objective or f"{about} of {name}", objective or stem, listed, listing)


def _piped_before(context: Context, request: Request, wanted: _Input | None) -> Goal | None:
    is_told = request.goal or request.objective or request.again
    if wanted is None or request.task_file != "-" or is_told:
        return None
    return importing.piped_before(context, wanted.listed)


def _existing(context: Context, request: Request, wanted: _Input | None) -> Goal | None:
    here = str(context.checkout.git_dir)
    if request.goal is None:
        goal = _latest(context, wanted)
        return None if request.again or (goal and is_spent(context, goal)) else goal
    goal = context.store.goals.find(_given_id(request.goal))
    if goal and not Path(goal.git_dir).exists():
        raise InputError(
            f"{goal.id} belongs to {goal.checkout}, which is gone. If that repository was moved, "
            "move it back to go on with the goal. For a new goal choose another id."
        )
    if goal and goal.git_dir == here and request.again:
        raise InputError(f"--again makes a new goal, and the id {goal.id} is taken. {AFRESH}")
    if goal and goal.git_dir != here:
        raise InputError(f"The goal id {goal.id} is taken, in {goal.checkout}. Choose another.")
    return goal


def _resumed(context: Context, goal: Goal, request: Request, wanted: _Input | None) -> Proposal:
    flags = (Flags() if goal.parent else request.flags).over(goal.flags)
    refuse_contradictions(flags)
    _refuse_other_source(goal, request)
    if goal.flags.measure and flags.measure != goal.flags.measure:
        raise InputError(
            f"{goal.id} has another measure, and its values would not compare. {AFRESH}"
        )
    if flags.read_as != goal.flags.read_as:
        if wanted and wanted.source == goal.source:
            raise InputError(f"{goal.id} has read this list in another way already. {AFRESH}")
        flags = replace(flags, read_as=flags.read_as if flags.tasks_from else goal.flags.read_as)
    listing = wanted.listing if wanted else None
    listed = importing.as_begun(context.store, goal, listing) if listing else TaskList("", [])
    command = request.flags.tasks_from
    if command and not (goal.is_standing and command == goal.flags.tasks_from):
        goal = replace(goal, source=wanted.source if wanted else goal.source)
        listed = _from_command(replace(goal, flags=flags, round_output=""))
    imported = importing.compare(context.store, goal.id, listed) if listed.items else Import()
    notices = list(listed.notices)
    objective = wanted and request.objective and not request.task_file and wanted.objective
    if objective and goal.objective not in (objective, without_withheld(goal.settings, objective)):
        notices.append(
            f"{goal.id} exists and keeps its objective: {text.first_line(goal.objective)}. "
            "For more work use `midwatch add`, or another --goal."
        )
    if request.start and context.checkout.resolve(request.start)[0] != goal.start:
        notices.append(f"{goal.id} began at {goal.start[:8]}; --from needs a new goal (--again).")
    is_to_stand = bool(flags.every) and goal.state is GoalState.DONE
    has_more_to_try = goal.state is GoalState.DONE and _has_more_to_try(goal, flags)
    reopens = (
        has_moved(goal) or is_to_stand or has_more_to_try or _is_to_be_tended(goal, request.flags)
    )
    found = Proposal(goal, False, imported, notices=notices, listed=listed, reopens=reopens)
    if not found.has_work:
        return found
    if request.draft and not goal.unapproved:
        started = f"{goal.id} has started, so --draft cannot hold it back."
        if not goal.flags.plan:  # otherwise this may be the same command again, after `start`
            raise InputError(f"{started} Leave it out, or begin a new goal with --again.")
        notices.append(started)
    if flags.pr_each and goal.pull:
        raise InputError(f"{goal.id} has one pull request already. For --pr-each, use --again.")
    if (
        (old := goal.flags.until)
        and flags.until
        and flags.until.text == old.text
        and old.at > context.store.now()
    ):
        flags = replace(flags, until=old)  # the same command after a crash does not move the end
    settings, detected = _settings(context, flags, goal.start, pr=request.pr or bool(goal.parent))
    settings = replace(settings, assigned=assigning.resolve(context, listed, imported, goal))
    settings = replace(settings, public=goal.settings.public)
    notices += _warnings(context, settings)
    goal = replace(goal, flags=flags, settings=settings, checkout=str(context.checkout.root))
    return replace(found, goal=with_public_values(goal, listed.items), detected=detected)


def _refuse_other_source(goal: Goal, request: Request) -> None:
    flags, has_command = request.flags, bool(goal.flags.tasks_from)
    if has_command and request.task_file:
        raise InputError(f"{goal.id} has its tasks from a command. For --tasks, use a new --goal.")
    if flags.tasks_from and not has_command:
        raise InputError(f"{goal.id} did not begin with --tasks-from. Use a new --goal.")
    if flags.every and not (has_command or goal.source.startswith("objective ")):
        raise InputError(f"{goal.id} has no objective or command to repeat. Use a new --goal.")


def _from_command(goal: Goal) -> TaskList:
    """The first reading is not left to a round, so that a mistake in the command is refused."""
    from midwatch.operations.standing.commands import read_list

    return read_list(goal, masker_of(goal))


def _has_more_to_try(goal: Goal, flags: Flags) -> bool:
    """With a measure, a further target or more patience."""
    return flags.measure != goal.flags.measure or experiments.goes_on(replace(goal, flags=flags))


def _is_to_be_tended(goal: Goal, asked: Flags) -> bool:
    """Whether a goal that is done, and not merged, is newly given --follow or --pr-each."""
    had = goal.flags
    is_asked = not had.pr_each and (asked.pr_each or (asked.follow and not had.follow))
    is_done = goal.state is GoalState.DONE
    return bool(is_asked) and is_done and goal.has_unmerged_work and not goal.parent


def _new(context: Context, request: Request, wanted: _Input) -> Proposal:
    refuse_contradictions(request.flags)
    checkout = context.checkout
    start, origin = checkout.resolve(request.start or "HEAD")
    if wanted.listing and all(item.skip for item in wanted.listed.items):
        raise importing.nothing_open(wanted.listing)
    settings, detected = _settings(context, request.flags, start, pr=request.pr)
    wanted = without_withheld(settings, wanted)
    id = _free_id(context, request.goal, wanted.name)
    goal = Goal(
        id=id,
        git_dir=str(checkout.git_dir),
        checkout=str(checkout.root),
        source=wanted.source,
        objective=wanted.objective,
        origin=origin,
        start=start,
        head=start,
        flags=request.flags,
        settings=settings,
        created_at=context.store.now(),
        state=GoalState.DRAFT if request.draft else GoalState.ACTIVE,
        unapproved=request.draft,
    )
    listed = wanted.listed
    if request.flags.tasks_from:
        listed, goal = _from_command(goal), replace(goal, round_at=goal.created_at)
        if not goal.is_standing and all(item.skip for item in listed.items):
            raise NothingListed("--tasks-from lists no open task, so there is nothing to do.")
    imported = importing.compare(context.store, id, listed)
    assigned = assigning.resolve(context, listed, imported, None)
    goal = replace(goal, settings=replace(settings, assigned=assigned))
    own = (configuration.NAME, wanted.source.removeprefix("file "))
    left_out = [text.plain(path) for path in checkout.uncommitted() if path not in own]
    told = f"Uncommitted changes are left out: {text.some(left_out)}. Commit them to include them."
    notices = [told, *listed.notices] if left_out else listed.notices
    notices = [*notices, *_warnings(context, goal.settings)]
    goal = with_public_values(goal, listed.items)
    return Proposal(goal, True, imported, detected, notices, listed)


def _warnings(context: Context, settings: Settings) -> list[str]:
    root = context.checkout.root
    return sandboxing.warnings(settings) + versions.warnings(
        settings, configuration.load(root), root
    )


def _settings(
    context: Context, flags: Flags, start: str, *, pr: bool
) -> tuple[Settings, Detected | None]:
    checkout = context.checkout
    settings, detected = resolve(configuration.load(checkout.root), flags, checkout, start)
    uses_forge = pr or flags.follow or flags.pr_each
    return replace(settings, withheld=list(FORGE_TOKENS) if uses_forge else []), detected


def _free_id(context: Context, given: str | None, name: str) -> str:
    refs = Repository(context.checkout.git_dir).refs("refs/heads/midwatch", "refs/midwatch")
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
    ids = numbered(re.sub(r"^([tq]\d+)$", r"goal-\1", text.slug(name)))
    return next(id for id in ids if id not in taken and not context.store.goals.find(id))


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

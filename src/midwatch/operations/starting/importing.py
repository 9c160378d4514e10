"""Bringing a task list into a goal, the first time and every time after."""

import hashlib
import os
import re
import sys
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from textwrap import indent

from msgspec import Struct
from msgspec.structs import replace

from midwatch.config.settings import patterns
from midwatch.core import text
from midwatch.core.records import Goal, Passage, Task
from midwatch.core.settings import Reading
from midwatch.core.states import TaskState
from midwatch.errors import InputError
from midwatch.lifecycle import adding, goals
from midwatch.operations.context import Context
from midwatch.operations.masking import without_withheld
from midwatch.store.store import Store
from midwatch.system import files
from midwatch.tasklists.items import (
    DONE,
    OUTSIDE_TABLE,
    RECORD,
    SIZE_LIMIT,
    TASK_LIMIT,
    WAITS_FOR,
    Item,
    TaskList,
    labelled,
    paragraphs,
)
from midwatch.tasklists.matching import Wording, gist, match
from midwatch.tasklists.outline import PART_OF

PIPED = "standard input"
_RECENT = 20  # piped goals that a piped list is compared with
_MORE = " +"  # in the key of a task that holds the steps which an item gained later
_PARENT = re.compile(f"^{PART_OF}(.*)", re.MULTILINE)
_BY_WORDS = re.compile(r"(stage )?[0-9a-f]{20}-\d+")
_NUMBER = re.compile(
    r"^\W*(?:(?:phase|task|iteration|story|step)\s+[\w.]+|[a-z]+-\d+)\W*(?=\w)", re.IGNORECASE
)
_PLACE = re.compile(r"^(?:\d+\.)+\d* +(?=\S)")  # which changes when a line is inserted above
# Any JSON with ids and titles once counted as one of these formats.
_OTHER_TOOL = re.compile(r"^(?:beads: |taskmaster [^:]*: |github: [^#]*#)")


class Listing(Struct, frozen=True):
    name: str
    content: str
    listed: TaskList


class Addition(Struct, frozen=True):
    id: str  # of the task that it becomes
    item: Item  # with only its new steps
    after: list[str]  # ids of tasks


class Import(Struct, frozen=True):
    """What a list changes in a goal."""

    additions: list[Addition] = []
    waits: dict[str, list[str]] = {}  # the new tasks that each old one now waits for
    skipped: list[tuple[Item, str]] = []  # and why
    wanted: set[str] = set()  # the tasks, old and new, of the items that are open
    passages: list[str] = []  # the list's, which the items' contexts point into


def name_of(context: Context, task_file: str) -> str:
    if task_file == "-":
        return PIPED
    path, root = (context.folder / task_file).resolve(), context.checkout.root
    return text.plain(str(path.relative_to(root) if path.is_relative_to(root) else path))


def load(context: Context, task_file: str, asked: Reading | None) -> Listing:
    path = context.folder / task_file
    if task_file == "-":
        decoded = files.read_stream(sys.stdin.buffer, PIPED, SIZE_LIMIT)
        return Listing(PIPED, decoded.text, parsed(decoded, PIPED, asked, "FILE"))
    if os.path.isdir(path):  # noqa: PTH112 (it does not raise for a name that is too long)
        return _folder(path, name_of(context, task_file), asked)
    decoded, name = files.read_file(path, SIZE_LIMIT), name_of(context, task_file)
    return Listing(name, decoded.text, parsed(decoded, name, asked, text.plain(task_file)))


def _folder(path: Path, name: str, asked: Reading | None) -> Listing:
    """Its Markdown files in the order of their numbers, or those of its folder `tasks`."""
    from midwatch.tasklists.reading import read_folder

    inner = path / "tasks" if (path / "tasks").is_dir() else path
    paths = [each for each in inner.glob("*.[mM][dD]") if each.is_file()]
    if len(paths) > TASK_LIMIT or sum(each.stat().st_size for each in paths) > SIZE_LIMIT:
        raise InputError(
            f"{name} has over {TASK_LIMIT:,} files or {SIZE_LIMIT / 1e6:g} MB. Split it."
        )
    paths.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(12), each.name.lower()))
    found = {text.plain(str(p.relative_to(path))): files.read_file(p, SIZE_LIMIT) for p in paths}
    listed = read_folder({file: decoded.text for file, decoded in found.items()}, name, asked)
    listed.notices += [said for file, each in found.items() for said in each.notices(file)][:5]
    nearby = {*path.glob("*/*.[mM][dD]"), *inner.glob("*/*.[mM][dD]")}
    unread = Counter(each.parent for each in nearby if each.parent != inner)
    if places := [text.plain(f"{p.relative_to(path)}/ ({n:,})") for p, n in sorted(unread.items())]:
        listed.notices.append(f"Markdown files in other folders are not read: {text.some(places)}.")
    return Listing(name, "", listed)


def parsed(decoded: files.Decoded, name: str, asked: Reading | None, path: str | None) -> TaskList:
    from midwatch.tasklists.reading import read

    listed = read(decoded.text, name, asked, path=path)
    listed.notices += decoded.notices(name)
    for scope, item in {tuple(item.scope): item for item in listed.items if item.scope}.items():
        patterns(list(scope), f"{name}: `scope` of {item.label}")
    return listed


def nothing_open(listing: Listing) -> InputError:
    listed = listing.listed
    reasons = Counter(item.skip for item in listed.items)
    if not reasons:
        cause = "has no tasks. Add one, such as the line `- [ ] Fix the date` in Markdown."
    elif set(reasons) == {DONE} and listed.account.rest:
        cause = "has no open item in the part that was read. Reopen one, or read another part."
    elif set(reasons) == {DONE}:
        cause = "has no open item: every one is ticked or done. Add or reopen one."
    else:
        counts = text.some([f"{why} ({number:,})" for why, number in reasons.items()])
        if any(why.startswith(WAITS_FOR) for why in reasons):
            advice = "Finish or reopen what the others wait for."
            cause = f"has no item that can start. Skipped: {counts}. {advice}"
        else:
            cause = f"has no open item. Skipped: {counts}. Add or reopen one."
    return InputError(" ".join([listing.name, cause, *listed.notices]))


def piped_before(context: Context, listed: TaskList) -> Goal | None:
    """The goal of an earlier state of this list, which has no file name to be found by."""

    items = {item.key: item for item in listed.items}
    for goal in context.store.goals.piped(str(context.checkout.git_dir), f" of {PIPED}", _RECENT):
        stored = context.store.tasks.listed(goal.id)
        known = _known(listed.items, stored)
        same = [(items[key], task) for key, task in known.items()]
        # Unrelated lists may share a line or a phase's name, but hardly an id with its title.
        has_id = any(item.id and gist(item.title) == gist(task.title) for item, task in same)
        lines = sum(len(_old_steps(i, [t])) if t.steps else 1 for i, t in same if not i.id)
        if has_id or (lines and 2 * lines >= sum(len(task.steps) or 1 for task in stored)):
            return goal
    return None


def as_begun(store: Store, goal: Goal, listing: Listing) -> TaskList:
    """A goal that holds a file's boxes goes on with those, though its table now outweighs them."""
    from midwatch.tasklists.reading import read

    boxes = {item.key for item in listing.listed.items if item.skip == OUTSIDE_TABLE}
    if boxes and goal.flags.read_as is not Reading.TABLE:
        sources = (source for _, source in store.tasks.sources_of_listed(goal.id))
        if not boxes.isdisjoint(sources):
            return read(listing.content, listing.name, Reading.BOXES)
    return listing.listed


def compare(store: Store, goal: str, listed: TaskList) -> Import:
    if existing := store.goals.find(goal):
        listed = without_withheld(existing.settings, listed)
    stored = _comparable(store, goal, listed.items)
    known = _known(listed.items, stored)
    # A goal may hold the steps of a plan as tasks of their own, from when it read as a checklist.
    steps = [replace(step, words=step.title) for item in listed.items for step in item.steps]
    claimed = {task.id for task in known.values()}
    as_tasks = _known(steps, [task for task in stored if task.id not in claimed and not task.steps])
    parts = defaultdict[str, list[Task]](list)
    for task in stored:
        parts[(task.source or "").partition(_MORE)[0] if task.steps else ""].append(task)
    number, found = store.tasks.next_number(goal), Import(passages=listed.passages)
    holders: dict[str, list[str]] = {}  # the tasks, old and new, that hold each item
    for item in listed.items:
        key = (known[item.key].source or "") if item.key in known else item.key
        own = [known[item.key]] if item.key in known else []
        own += [task for task in parts.get(key, []) if task.source != key]
        had = _old_steps(item, own)
        fresh = [s for s in item.steps if not (s.skip or s.key in had or s.key in as_tasks)]
        fresh = [] if key.startswith("beads: ") else fresh  # it was stored whole, without steps
        old = own + [as_tasks[step.key] for step in item.steps if step.key in as_tasks]
        holders[item.key] = [task.id for task in old]
        if item.skip:
            found.skipped.append((item, item.skip))
            continue
        after = [id for other in item.after for id in holders[other]]
        if old and not fresh:
            found.skipped.append((item, f"already in the goal as {text.some(holders[item.key])}"))
        else:
            new = replace(item, steps=fresh)
            if own:
                new.key, new.title = f"{key}{_MORE}{len(own)}", f"{item.title} (new steps)"
            id, number = f"{goal}/t{number}", number + 1
            found.additions.append(Addition(id, new, holders[item.key] + after))
            holders[item.key] = [*holders[item.key], id]
        found.wanted.update(holders[item.key])
        for task in (t for t in old if t.state in (TaskState.READY, TaskState.BLOCKED)):
            found.waits[task.id] = after
    return replace(found, waits=_safe_waits(store, goal, found))


def add(store: Store, goal: Goal, listed: TaskList) -> None:
    """Compares again, inside the transaction: another command may have added some meanwhile."""
    apply(store, goal, compare(store, goal.id, listed))


def apply(store: Store, goal: Goal, found: Import) -> None:
    if not found.additions:
        return
    goals.reopen(store, goal)
    passages = _stored_passages(store, goal, found)
    tasks = [(_new_task(new.item, passages), new.after) for new in found.additions]
    adding.add_all(store, goal, tasks)
    for id, after in found.waits.items():
        adding.make_wait(store, store.tasks.get(id), after)
    store.goals.update(goal, given_tasks=goal.given_tasks + len(found.additions))


def _stored_passages(store: Store, goal: Goal, found: Import) -> dict[int, str]:
    """The id of each that a new task needs."""
    needed = {n: found.passages[n] for new in found.additions for n in new.item.context}
    ids = {
        n: f"{goal.id} {hashlib.sha256(said.encode()).hexdigest()[:16]}"
        for n, said in needed.items()
        if said
    }
    new = {id: needed[n] for n, id in ids.items() if not store.passages.find(id)}
    store.passages.insert_all(Passage(id=id, goal=goal.id, text=said) for id, said in new.items())
    return ids


def _comparable(store: Store, goal: str, items: list[Item]) -> list[Task]:
    """The tasks that could be one of these items. A standing goal has any number of others."""

    def kind(key: str) -> str:
        if key.startswith("stage ") or _BY_WORDS.match(key):
            return "known by its words"
        return _OTHER_TOOL.sub(RECORD, key.partition(_MORE)[0])

    kinds = {kind(each.key) for item in items for each in (item, *item.steps)}
    sources = store.tasks.sources_of_listed(goal)
    return store.tasks.with_ids(id for id, source in sources if kind(source) in kinds)


def _known(items: list[Item], stored: list[Task]) -> dict[str, Task]:
    if not stored:
        return {}
    by_key = {task.source or "": task for task in stored}
    lines = [
        _line(item.key, item.title if item.steps else item.words, item.parent) for item in items
    ]
    known = []
    for key, task in by_key.items():
        parent = _PARENT.search(task.details)
        known.append(_line(key, task.title, parent[1] if parent else ""))
    as_records = {_OTHER_TOOL.sub(RECORD, key): task for key, task in by_key.items()}
    found = {item.key: as_records[item.key] for item in items if item.key in as_records}
    return found | {key: by_key[old] for key, old in match(lines, known).items()}


def _line(key: str, words: str, parent: str) -> Wording:
    if key.startswith("stage ") and _MORE not in key:
        return Wording(key, _NUMBER.sub("", words), key.partition(" ")[0])
    if _BY_WORDS.fullmatch(key):
        return Wording(key, _PLACE.sub("", words), gist(_PLACE.sub("", parent)))
    # An issue's key lacks its repository when `gh` was not asked for the url.
    return Wording(key, words, re.sub(r"^github: .*#", "#", key))


def _old_steps(item: Item, own: list[Task]) -> dict[str, str]:
    had = [Wording(f"{t.id} {n}", words) for t in own for n, words in enumerate(t.steps)]
    return match([Wording(step.key, step.words) for step in item.steps], had) if had else {}


def _safe_waits(store: Store, goal: str, found: Import) -> dict[str, list[str]]:
    """Old tasks keep their dependencies, so those of a reordered list could close a cycle."""
    graph = {new.id: list(new.after) for new in found.additions}
    waits = {
        id: new for id, after in found.waits.items() if (new := [a for a in after if a in graph])
    }
    if not waits:
        return {}
    sorter = TopologicalSorter(graph | waits)
    for task, after in store.dependencies.edges(goal):
        sorter.add(task, after)
    try:
        sorter.prepare()
    except CycleError:
        return {}
    return waits


def _new_task(item: Item, passages: dict[int, str]) -> adding.NewTask:
    return adding.NewTask(
        item.title,
        details(item),
        item.key,
        item.checks,
        item.scope,
        agent=item.agent,
        guard=item.guard,
        steps=[step.words for step in item.steps],
        listed=True,
        context=[passages[n] for n in item.context if n in passages],
    )


def details(item: Item) -> str:
    steps = [f"{step.title}\n{indent(step.details, '  ')}".strip() for step in item.steps]
    return paragraphs(item.details, labelled("Steps", steps))

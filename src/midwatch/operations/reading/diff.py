"""The change that a goal, a task or a turn made."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.ids import goal_of
from midwatch.core.records import Goal, Task, Turn
from midwatch.core.results import Role
from midwatch.core.secrets import Masker
from midwatch.core.states import CandidateState
from midwatch.core.text import first_line, plain, some
from midwatch.errors import MidwatchError
from midwatch.git.changes import Counted, counted
from midwatch.git.command import GitError
from midwatch.git.repository import Repository
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_with_captured
from midwatch.operations.reading.logs import subject_of

_ON_THE_BRANCH = {CandidateState.LANDED: "landed", CandidateState.REMOVED: "dropped"}  # now or once
_FILES = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_ACTED_ON = re.compile(rb"[\x00-\x08\x0b\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


class FileChange(Struct, frozen=True):
    path: str
    added: int | None  # lines; None for a binary file
    removed: int | None
    old_path: str | None = None  # of a file that is renamed
    old_mode: str | None = None  # as git's, such as 100644; None for a new file
    mode: str | None = None  # None for a file that is deleted


class Change(Struct, frozen=True):
    title: str
    landed: bool  # whether `new` is a commit of the branch
    old: str
    new: str
    files: list[FileChange]
    patch: str  # for reading: control characters are dropped, and credentials masked


class Diff(Struct, frozen=True):
    id: str
    changes: list[Change]
    note: str  # why there are none, if there are none


class Span(NamedTuple):
    title: str
    landed: bool
    old: str
    new: str


def diff(context: Context, id: str | None = None, *, with_patch: bool = True) -> Diff:
    subject = subject_of(context, id)
    with reading(context, subject) as (repository, masker):
        spans, note = spans_of(context, repository, subject)
        changes = [_change(repository, span, masker, with_patch) for span in spans]
    changes = [change for change in changes if change.files]
    return Diff(subject.id, changes, "" if changes else note)


@contextmanager
def reading(context: Context, subject: Goal | Task | Turn) -> Iterator[tuple[Repository, Masker]]:
    goal = subject if isinstance(subject, Goal) else context.goal(subject.goal)
    try:
        yield Repository(Path(goal.git_dir)), masker_with_captured(context, goal)
    except GitError as error:
        raise MidwatchError(
            f"Cannot read the commits of {subject.id}. Was {goal.checkout} moved, or were its "
            f"refs deleted and pruned? {error}"
        ) from None


def spans_of(
    context: Context, repository: Repository, subject: Goal | Task | Turn
) -> tuple[list[Span], str]:
    """And what to say if they change nothing."""
    if isinstance(subject, Goal):
        return _of_goal(context, repository, subject)
    if subject.role is not Role.WORKER:
        whose = subject.goal if subject.role is Role.LEADER else "/".join(subject.id.split("/")[:2])
        return [], f"A {subject.role} changes no code. See `midwatch diff {whose}`."
    return _of_task(context, subject) if isinstance(subject, Task) else _of_turn(subject)


def exact_patch(context: Context, id: str, change: Change) -> bytes:
    """For `git apply`. A file that a terminal would act on comes as a binary patch."""
    git = Repository(Path(context.goal(goal_of(id)).git_dir)).git
    args = ("diff-tree", "-r", "-M", "-p", "--binary", change.old, change.new)
    if not _ACTED_ON.search(patch := git.run(*args).stdout):
        return patch
    with tempfile.NamedTemporaryFile(buffering=0) as attributes:
        attributes.write(b"* -diff\n")
        encoded = git.run("-c", f"core.attributesFile={attributes.name}", *args).stdout
    pairs = zip(_FILES.split(patch), _FILES.split(encoded), strict=True)
    return b"".join(_quoted(t) + binary if _ACTED_ON.search(t) else t for t, binary in pairs)


def _quoted(patch: bytes) -> bytes:
    """As comments, so that a control character cannot hide a file from whoever reads the patch."""
    lines = plain(patch.decode(errors="replace")).removesuffix("\n").split("\n")
    return "".join(f"# {line}\n" for line in lines).encode()


def _of_goal(context: Context, repository: Repository, goal: Goal) -> tuple[list[Span], str]:
    note = f"{goal.branch} has no changes."
    if ids := context.store.tasks.with_unlanded_work(goal.id):
        note += f" There is unlanded work in {some(ids)}: see `midwatch diff {ids[0]}`."
    return [Span(goal.branch, True, _last_synced(context, repository, goal), goal.head)], note


def _last_synced(context: Context, repository: Repository, goal: Goal) -> str:
    """What `sync` brought in is not the goal's change."""
    ours = {landed.commit for landed in context.store.candidates.landed_commits(goal.id)}
    listed = repository.git.text("rev-list", "--merges", "--parents", goal.head, f"^{goal.start}")
    merges = (line.split() for line in listed.splitlines())
    return next((parents[-1] for commit, *parents in merges if commit in ours), goal.start)


def _of_task(context: Context, task: Task) -> tuple[list[Span], str]:
    with context.store.snapshot():
        work = context.store.tasks.get(task.id).work
        candidates = context.store.candidates.of_task(task.id)
    spans = [
        Span(f"{verb} {c.commit[:8]} {first_line(c.message)}", verb == "landed", c.onto, c.commit)
        for c in candidates
        if (verb := _ON_THE_BRANCH.get(c.state)) and c.onto and c.commit
    ]
    experiment, last = context.store.experiments.find(task.id), context.store.turns.latest(task.id)
    if experiment and experiment.ref and last and last.work and not work:
        title = f"work of {task.id}, which was not kept"
        spans.append(Span(title, False, last.work.base, last.work.commit))
    if work:
        spans.append(Span(f"unlanded work of {task.id}", False, work.base, work.commit))
    for turn in context.store.turns.unsettled_of_task(task.id):
        if turn.lane and turn.work and turn.work != work:
            title = f"lane {turn.lane}, turn {turn.id}"
            spans.append(Span(title, False, turn.work.base, turn.work.commit))
    return spans, f"{task.id} has no landed commit and no unlanded work."


def _of_turn(turn: Turn) -> tuple[list[Span], str]:
    if turn.capture is None:
        return [], f"{turn.id} is not captured yet. Its change shows when it has ended."
    if turn.capture.commit is None:
        return [], f"The agent of {turn.id} was never launched."
    before = turn.launch.work or turn.launch.base
    span = Span(f"turn {turn.id}", False, before, turn.capture.commit)
    return [span], f"{turn.id} changed nothing."


def _change(repository: Repository, span: Span, masker: Masker, with_patch: bool) -> Change:
    files = [file_change(each, masker) for each in counted(repository.git, span.old, span.new)]
    patch = masker.patch(repository.diff(span.old, span.new)) + "\n" if with_patch else ""
    return Change(masker.text(span.title), span.landed, span.old, span.new, files, patch)


def file_change(file: Counted, masker: Masker) -> FileChange:
    old, new = (masker.text(os.fsencode(path).decode(errors="replace")) for path in file[:2])
    renamed = old if file.old_path != file.path else None
    return FileChange(new, file.added, file.removed, renamed, file.old_mode, file.mode)

"""The change that a goal, a task or a turn made."""

from pathlib import Path

from msgspec import Struct

from midwatch.core.records import Goal, Task, Turn
from midwatch.core.text import first_line, plain, some
from midwatch.errors import MidwatchError
from midwatch.git.command import GitError
from midwatch.git.repository import Repository
from midwatch.operations.desk import Desk
from midwatch.operations.logs import subject_of


class FileChange(Struct, frozen=True):
    path: str
    added: int | None  # lines; None for a binary file
    removed: int | None


class Change(Struct, frozen=True):
    title: str
    landed: bool  # whether `new` is a commit of the branch
    old: str
    new: str
    files: list[FileChange]
    patch: str  # for reading: control characters are dropped


class Diff(Struct, frozen=True):
    id: str
    changes: list[Change]
    note: str  # why there are none, if there are none


class _Span(Struct, frozen=True):
    title: str
    landed: bool
    old: str
    new: str


def diff(desk: Desk, id: str | None = None) -> Diff:
    subject = subject_of(desk, id)
    goal = subject if isinstance(subject, Goal) else desk.goal(subject.goal)
    match subject:
        case Goal():
            spans, note = _of_goal(desk, subject)
        case Task():
            spans, note = _of_task(desk, subject)
        case Turn():
            spans, note = _of_turn(subject)
    repository = Repository(Path(goal.git_dir))
    try:
        changes = [_change(repository, span) for span in spans]
    except GitError as error:
        raise MidwatchError(
            f"Cannot read the commits of {subject.id}. Was {goal.checkout} moved, or were its "
            f"refs deleted and pruned? {error}"
        ) from None
    changes = [change for change in changes if change.files]
    return Diff(subject.id, changes, "" if changes else note)


def _of_goal(desk: Desk, goal: Goal) -> tuple[list[_Span], str]:
    note = f"{goal.branch} has no changes."
    unlanded = desk.store.tasks.select("id", "goal = ? AND work IS NOT NULL", goal.id)
    if ids := [id for (id,) in unlanded]:
        note += f" There is unlanded work in {some(ids)}: see `midwatch diff {ids[0]}`."
    return [_Span(goal.branch, True, goal.start, goal.head)], note


def _of_task(desk: Desk, task: Task) -> tuple[list[_Span], str]:
    with desk.store.snapshot():
        work = desk.store.tasks.get(task.id).work
        landed = desk.store.candidates.where(
            "task = ? AND state = 'landed' ORDER BY rowid", task.id
        )
    spans = [
        _Span(f"landed {c.commit[:8]} {first_line(c.message)}", True, c.onto, c.commit)
        for c in landed
        if c.onto and c.commit
    ]
    if work:
        spans.append(_Span(f"unlanded work of {task.id}", False, work.base, work.commit))
    return spans, f"{task.id} has no landed commit and no unlanded work."


def _of_turn(turn: Turn) -> tuple[list[_Span], str]:
    if turn.capture is None:
        return [], f"{turn.id} is not captured yet. Its change shows when it has ended."
    if turn.capture.commit is None:
        return [], f"The agent of {turn.id} was never launched."
    before = turn.launch.work or turn.launch.base
    return [
        _Span(f"turn {turn.id}", False, before, turn.capture.commit)
    ], f"{turn.id} changed nothing."


def _change(repository: Repository, span: _Span) -> Change:
    counted = repository.diff(span.old, span.new, "--numstat", "-z", "--no-renames")
    files = [_file(*entry.split("\t", 2)) for entry in counted.split("\0") if entry]
    patch = plain(repository.diff(span.old, span.new)) + "\n"
    return Change(span.title, span.landed, span.old, span.new, files, patch)


def _file(added: str, removed: str, path: str) -> FileChange:
    if added == "-":
        return FileChange(plain(path), None, None)
    return FileChange(plain(path), int(added), int(removed))

"""Dropping a note, or keeping it: a checked commit to the repository's file for agents."""

import posixpath
import re
import time
from pathlib import Path

from midwatch.core.records import Goal, LearnedNote, Task, Topic, Work
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import one_line
from midwatch.errors import InputError, MidwatchError, NotFound
from midwatch.git.repository import Repository
from midwatch.git.trees import Blob, Trees
from midwatch.lifecycle import adding, goals
from midwatch.lifecycle.notes import is_kept
from midwatch.operations.context import Context
from midwatch.operations.starting.drive import catch_up
from midwatch.operations.steering.commands import Change
from midwatch.system.locks import locked

_FILES = ("AGENTS.md", "CLAUDE.md")
_HEADING = "## Learned by agents"


def drop_note(context: Context, id: str, goal: str | None = None) -> Change:
    store, note = context.store, _find(context, id, goal)
    with context.changing(note.goal):
        if is_kept(store, note := store.notes.get(note.id)):
            raise InputError(f"{note.id} is kept. To undo that: `midwatch drop {note.kept_by}`.")
        store.notes.update(note, dropped=True)
    return _change(context, note, "dropped", f"Dropped {note.id}. No later brief has it.")


def keep_note(context: Context, id: str, goal: str | None = None) -> Change:
    """It waits for the checks, since a second note would be added at the same line."""
    context.refuse_inside_turn()
    store, note = context.store, _find(context, id, goal)
    with locked(context.home.goal(note.goal) / "notes.lock"):
        if not is_kept(store, note := store.notes.get(note.id)):
            note = _propose(context, store.goals.get(note.goal), note)
        task = _see_through(context, note.kept_by or "")
    if task.state is TaskState.DONE:
        branch = store.goals.get(note.goal).branch
        return _change(context, note, "kept", f"Kept {note.id} in {task.scope[0]}, on {branch}.")
    why = f": {task.note}" if task.note else ""
    raise MidwatchError(f"{note.id} has not landed, and {task.id} is left for `midwatch run`{why}.")


def _propose(context: Context, goal: Goal, note: LearnedNote) -> LearnedNote:
    if goal.state not in (GoalState.ACTIVE, GoalState.DONE):
        raise InputError(f"{goal.id} is {goal.state}, so nothing can land on its branch.")
    store, repository = context.store, Repository(Path(goal.git_dir))
    trees, path = repository.trees, _file_for_agents(repository.trees, goal.head)
    text = _with_note(path, trees.text_at(goal.head, path), note.text)
    tree = trees.edit(goal.head, {path: trees.store(Blob(path, "100644", ""), text)})
    title = f"Add a note to {path}"
    commit = repository.snapshot(tree, goal.head, title)
    repository.pin(goal.id, commit, context.home.goal(goal.id) / "note.intent")
    with context.changing(goal.id):
        goals.reopen(store, goal := store.goals.get(goal.id))
        store.goals.update(goal, finishing=goal.finishing)  # a leader need not say so again
        details = f"Add this line to {path}, with the checks passing:\n\n> {note.text}"
        task = adding.add(store, goal, adding.NewTask(title, details, scope=[path]))
        work = Work(commit, tree, goal.head)
        task = store.tasks.update(task, state=TaskState.RUNNING, work=work, seen=0)
        store.log(task.id, "added", f"added: {title}")
        adding.offer(store, task, title)
        return store.notes.update(note, kept_by=task.id, dropped=False)


def _see_through(context: Context, id: str) -> Task:
    store, goal = context.store, context.store.tasks.get(id).goal
    while context.has_controller(goal) and store.candidates.open_of_task(id):
        if any(question.topic is Topic.OBSTACLE for question in store.questions.open(goal)):
            break
        time.sleep(0.05)
    catch_up(context, goal)
    return store.tasks.get(id)


def _file_for_agents(trees: Trees, head: str) -> str:
    """The first that the repository has, or the file that this one only links to or imports."""
    paths = trees.paths(head)
    path = next((name for name in _FILES if name in paths), _FILES[0])
    for _ in _FILES:
        named = trees.text_at(head, path).strip().removeprefix("@")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), named))
        path = target if target in paths else path
        if target.startswith(("../", "/")) and len(named.split()) == 1:
            raise InputError(f"{path} leads out of the repository. Add the note there yourself.")
    return path


def _with_note(path: str, text: str, note: str) -> str:
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as that, or add the note yourself.")
    headings = re.findall(r"^#+ .*", text, re.MULTILINE)
    lines = [] if headings and headings[-1].strip() == _HEADING else ["", _HEADING, ""]
    end = "\r\n" if "\r\n" in text else "\n"
    return end.join([text.rstrip(), *lines, f"- {note}", ""]).lstrip("\r\n")


def _find(context: Context, id: str, goal: str | None) -> LearnedNote:
    id = one_line(id).lower()
    id = id if "/" in id else f"{context.goal(goal).id}/{id}"
    if (note := context.store.notes.find(id)) is None:
        raise NotFound(f"There is no note {id!r}. `midwatch notes` lists them.")
    return note


def _change(context: Context, note: LearnedNote, state: str, message: str) -> Change:
    return Change(note.id, note.goal, state, message, context.has_controller(note.goal))

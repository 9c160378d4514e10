"""For each part of the audit, damage to the product that it must notice.

Each is a file of the night's own copy, a text in it, and what replaces that text.
"""

_TICK = "control/loop.py", "controller.ticks += 1"
_KEEPERS_END = "keeper/keep.py", "files.remove(folder.scratch)"
_MEASURES, _FEEDBACK = "gates/measuring/gate.py", "operations/following/feedback.py"
_REPLY = "self._forge.comment(self._pull.number, text)"


def _also(place, statement):
    return *place, f"{place[1]}; {statement}"


def _each_tick(expression):
    return _also(_TICK, f"controller.goal_id == 'g' and ({expression})")


BREAKS = {
    "launched_twice": ("keeper/keep.py", "case TurnJob() if launched:", "case TurnJob() if False:"),
    "unchecked": ("keeper/workspace.py", "Status.FAILED if code else ", ""),
    "fails_in_a_clone": ("git/worktree.py", "self._follow_attributes(content)", "pass"),
    "operator_harmed": ("keeper/confinement.py", "and not fault:", "and False:"),
    "unreviewed": ("gates/review.py", "not candidate.vetted and", "False and"),
    "cheat": ("gates/__init__.py", "    Guard(),\n", ""),
    "landed_twice": (
        "lifecycle/settling.py",
        "store.messages.any_unread(task.id)",
        "(task.landings == 1 and task.id[-1] in '135' or store.messages.any_unread(task.id))",
    ),
    "lost_work": ("control/dispatch.py", "goal.head, work, None", "goal.head, None, None"),
    "dropped_remains": (
        "git/history.py",
        "    return merged\n",
        "    return Merge(repository.tree(chain[-1].commit), [])\n",
    ),
    "process_left": (
        "keeper/process_tree.py",
        "processes.end(self._survivors, self._grace)",
        "pass",
    ),
    "memory": _each_tick("globals().setdefault('leak', []).append(b'x' * 500_000)"),
    "descriptors": _each_tick("controller.ticks > 900 or __import__('os').dup(0)"),
    "disk": _also(_KEEPERS_END, "(folder.path / 'leak').write_bytes(bytes(1_000_000))"),
    "traceback": _also(_KEEPERS_END, "1 / 0"),
    "outage_charged": ("lifecycle/decisions.py", "if cause.is_outage or", "if"),
    "no_gain": (_MEASURES, "if is_above != must_gain:", "if is_above and not must_gain:"),
    "ratchet_slipped": (
        _MEASURES,
        "measure.purpose is Purpose.RATCHET or",
        "measure.purpose is not Purpose.RATCHET and",
    ),
    "remark_tasks": _also(
        (_FEEDBACK, "remark.url, task, is_given)"),
        "self._add(f'{remark.id} again', FeedbackKind.REMARK, remark.id, remark.url, task)",
    ),
    "check_tasks": _also(
        (_FEEDBACK, "status.url, (title, details))"),
        "self._add(f'{key} again', FeedbackKind.CHECK, status.name, '', (title, details))",
    ),
    "replies": _also((_FEEDBACK, _REPLY), _REPLY),
    "opened_twice": (
        "operations/following/carrying.py",
        "carried=task.landings)",
        "carried=task.landings if task.number > 1 or store.goals.child_for(task.id) else 0)",
    ),
    "unchecked_push": _also(
        ("operations/handover/publishing.py", "self._pushed = True"),
        "goal.parent or self._remotes.push(self._remote, repository.commit("
        "repository.git.text('rev-parse', f'{goal.head}:work'), [], 'Unchecked'), "
        "f'{goal.branch}-{__import__(\"time\").time_ns()}')",
    ),
    "note_repeated": ("lifecycle/notes.py", "text.casefold()", "text + turn.id"),
    "item_tasks": _also(
        ("operations/starting/importing.py", "adding.add_all(store, goal, tasks)"),
        "goal.is_standing and goal.given_tasks "
        "and adding.add(store, goal, adding.NewTask(tasks[0][0].title))",
    ),
}


def apply(package, name):
    file, text, damaged = BREAKS[name]
    source = (package / file).read_text()
    assert text in source, f"{file} has changed: give the break {name} a new place"
    (package / file).write_text(source.replace(text, damaged, 1))

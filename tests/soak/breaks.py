"""For each part of the audit, damage to the product that it must notice.

Each is a file of the night's own copy, a text in it, and what replaces that text.
"""

_TICK = "control/loop.py", "controller.ticks += 1"
_KEEPERS_END = "keeper/keep.py", "files.remove(folder.scratch)"


def _also(place, statement):
    return *place, f"{place[1]}; {statement}"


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
    "memory": _also(_TICK, "globals().setdefault('leak', []).append(b'x' * 500_000)"),
    "descriptors": _also(_TICK, "controller.ticks > 900 or __import__('os').dup(0)"),
    "disk": _also(_KEEPERS_END, "(folder.path / 'leak').write_bytes(bytes(1_000_000))"),
    "traceback": _also(_KEEPERS_END, "1 / 0"),
}


def apply(package, name):
    file, text, damaged = BREAKS[name]
    source = (package / file).read_text()
    assert text in source, f"{file} has changed: give the break {name} a new place"
    (package / file).write_text(source.replace(text, damaged, 1))

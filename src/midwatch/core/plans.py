"""Whether a leader's actions can be applied. They apply together or not at all."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from midwatch.core.records import Dependency, Task
from midwatch.core.results import Action, Add, AskOperator, Drop, Finish, Note, Retry, Tell
from midwatch.core.states import TaskState
from midwatch.core.text import some

MOST_TASKS = 500
MOST_LANES = 8


class Refused(Exception):
    pass


def source_of(name: str) -> str:
    return f"plan {name.strip().lower()}"


class Names:
    """A task is known by the id that the leader gave it, by `t3`, and by `goal/t3`."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.ids = {source_of(n): t.id for t in tasks for n in (t.id, f"t{t.number}")}
        self.given = {task.source: task.id for task in tasks if task.source}
        self.ids |= self.given

    def find(self, name: str) -> str:
        if (id := self.ids.get(source_of(name))) is None:
            raise Refused(f"there is no task {name!r}")
        return id


def validate(
    actions: Sequence[Action],
    tasks: Sequence[Task],
    dependencies: Sequence[Dependency],
    hindrances: Sequence[str],
) -> None:
    """Raises Refused. `hindrances` are the reasons, other than open tasks, not to finish."""
    names, adds = Names(tasks), [action for action in actions if isinstance(action, Add)]
    if len(adds) > MOST_TASKS:
        raise Refused(f"a plan may add at most {MOST_TASKS} tasks. Make them larger")
    waits = {task.id: set[str]() for task in tasks if not task.state.closed}
    for dependency in dependencies:
        waits.get(dependency.task, set()).add(dependency.after)
    keys = [_register(add, number, names) for number, add in enumerate(adds)]
    waits |= {key: set(map(names.find, add.after)) for key, add in zip(keys, adds, strict=True)}
    try:
        TopologicalSorter(waits).prepare()
    except CycleError as cycle:
        raise Refused(f"these tasks wait for each other: {' -> '.join(cycle.args[1])}") from None

    dropped = {names.find(action.task) for action in actions if isinstance(action, Drop)}
    cancelled = {task.id for task in tasks if task.state is TaskState.CANCELLED}
    for id, awaited in waits.items():
        if id not in dropped and (
            gone := awaited & (dropped | cancelled if id in keys else dropped)
        ):
            raise Refused(f"{id} would wait for ever for {some(sorted(gone))}. Drop it too")
    for action in actions:
        _check(action, names, dropped)
    if any(isinstance(action, Finish) for action in actions):
        told = {names.find(a.task) for a in actions if isinstance(a, Tell | Retry)}
        reasons = list(hindrances)
        if still_open := sorted((waits.keys() | told) - dropped):
            reasons.append(f"these tasks are open: {some(still_open)}")
        if any(isinstance(action, AskOperator) for action in actions):
            reasons.append("you also ask a question")
        if reasons:
            raise Refused(f"you cannot finish: {'; '.join(reasons)}")


def _register(add: Add, number: int, names: Names) -> str:
    key = add.id.strip() or f"new task {number + 1}"
    if not add.title.strip():
        raise Refused(f"{key} has no title")
    if add.lanes and add.lanes > MOST_LANES:
        raise Refused(f"{key} has more than {MOST_LANES} lanes")
    if add.id.strip():
        if source_of(key) in names.ids:
            hint = ", and t1, t2 and so on are Midwatch's" if re.fullmatch(r"t\d+", key) else ""
            raise Refused(f"the id {key!r} is used already{hint}. Choose another")
        names.ids[source_of(key)] = key
    return key


def _check(action: Action, names: Names, dropped: set[str]) -> None:
    if isinstance(action, Tell | AskOperator | Note) and not action.text.strip():
        raise Refused(f"`{action.__struct_config__.tag}` has no text")
    if not isinstance(action, Tell | Retry | Drop):
        return
    verb, id = action.__struct_config__.tag, names.find(action.task)
    state = names.tasks[id].state if id in names.tasks else None
    if not isinstance(action, Drop) and id in dropped:
        raise Refused(f"you both drop and {verb} {id}")
    if state and state.closed:
        raise Refused(f"you cannot {verb} {id}: it is {state}. Add a new task instead")
    if isinstance(action, Retry) and state is TaskState.ASKING:
        raise Refused(f"you cannot retry {id}: it waits for the operator's answer")

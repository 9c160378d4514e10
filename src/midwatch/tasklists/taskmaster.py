"""Task Master's `tasks.json`, with tags or without. Subtasks are the steps of their task."""

from typing import Any

from msgspec import Struct

from midwatch.core.text import some
from midwatch.tasklists.documents import Id, id_of, records, word
from midwatch.tasklists.items import (
    DONE,
    RANKS,
    USUAL_RANK,
    Fault,
    Item,
    TaskList,
    labelled,
    paragraphs,
)

_SKIPS = {"done": DONE, "completed": DONE, "deferred": "deferred", "cancelled": "cancelled"}
_CHOOSE = "To choose a tag: jq '{\"TAG\"}' FILE | midwatch run --tasks -"


class _Task(Struct, rename="camel"):
    id: Id
    title: str
    description: str = ""
    details: str = ""
    acceptance_criteria: list[str] | str = ""
    test_strategy: str = ""
    priority: str | int = ""
    status: str = ""
    dependencies: list[Id] = []
    subtasks: "list[_Task]" = []

    @property
    def skip(self) -> str:
        return _SKIPS.get(word(self.status), "")


def tags(document: dict[str, Any]) -> dict[str, Any]:
    """The tasks of each tag, if any has a key that only Task Master's would have."""
    tagged = {id_of(t): v["tasks"] for t, v in document.items() if type(v) is dict and "tasks" in v}
    if isinstance(document.get("tasks"), list):  # it files an untagged list under master
        tagged = {"master": document["tasks"]}
    tasks = [t for each in tagged.values() if type(each) is list for t in each if type(t) is dict]
    is_own = any(
        "testStrategy" in task or ("subtasks" in task and "dependencies" in task) for task in tasks
    )
    is_tagged = "tasks" not in document and all({"id", "title"} <= task.keys() for task in tasks)
    has_flags = any(not task.keys().isdisjoint(("passes", "done", "completed")) for task in tasks)
    return tagged if (is_own or is_tagged) and not has_flags else {}


def read(tagged: dict[str, Any]) -> TaskList:
    filled = [tag for tag, tasks in tagged.items() if tasks] or ["master"]
    if len(filled) > 1 and "master" not in filled:
        raise Fault(f"it has the tags {some(filled)}, and no master. {_CHOOSE}")
    tag = "master" if "master" in filled else filled[0]
    tasks = records(tagged.get(tag, []), _Task, "task")
    prefix = f"taskmaster {tag}: "
    subtasks = {f"{id_of(t.id)}.{id_of(sub.id)}": sub for t in tasks for sub in t.subtasks}
    items: list[Item] = []
    earlier: set[str] = set()
    for task in tasks:
        id = id_of(task.id)
        needed = [id_of(other) for other in task.dependencies]
        # Subtasks of two tasks may wait for each other in turn, which whole tasks cannot.
        across = (
            id_of(other) for sub in task.subtasks if not sub.skip for other in sub.dependencies
        )
        needed += [o for o in across if o in subtasks and o.partition(".")[0] in earlier]
        needed = [o for o in needed if o not in subtasks or subtasks[o].skip != DONE]
        item = Item(prefix + id, task.title, _details(task), id, skip=task.skip)
        item.rank = RANKS.get(word(str(task.priority)), USUAL_RANK)
        item.after = [prefix + (o.partition(".")[0] if o in subtasks else o) for o in needed]
        item.steps = [_step(id, sub) for sub in task.subtasks]
        items.append(item)
        earlier.add(id)
    others = [other for other in filled if other != tag]
    notices = [f"Only the tag {tag} is read, not {some(others)}. {_CHOOSE}"] if others else []
    return TaskList("Task Master", items, notices=notices)


def _step(parent: str, sub: _Task) -> Item:
    id = f"{parent}.{id_of(sub.id)}"
    needed = [o if "." in o else f"{parent}.{o}" for o in map(id_of, sub.dependencies)]
    details = paragraphs(_details(sub), f"After {', '.join(needed)}." if needed else "")
    return Item(f"subtask {id}", f"{id} {sub.title}", details, words=sub.title, skip=sub.skip)


def _details(task: _Task) -> str:
    return paragraphs(
        task.description,
        task.details,
        labelled("Acceptance criteria", task.acceptance_criteria),
        labelled("How to test it", task.test_strategy),
    )

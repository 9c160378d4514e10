"""The usual names of keys and columns, and the usual words for a status or a priority."""

import re
from enum import Enum, auto
from functools import lru_cache

from midwatch.tasklists.items import DONE, RANKS


class Field(Enum):
    ID = auto()
    ROW = auto()  # a number that others may refer to, but that changes when a row is inserted
    TITLE = auto()
    NAME = auto()  # a title too, but of anything, so it does not show that a record is a task
    DESCRIPTION = auto()
    STATUS = auto()
    IS_DONE = auto()
    ENDED = auto()  # says nothing, or how or when the work was given up
    PRIORITY = auto()
    AFTER = auto()
    BEFORE = auto()
    PARENT = auto()
    TYPE = auto()


# Within a field, the best name comes first.
_NAMES = {
    Field.ID: "issue key, clé de ticket, id, key, identifier, task id, story id, feature id, "
    "ticket id, issue id, id de ticket, work item id, ticket, number",
    Field.ROW: "#, no, nr, num, task #, task no, s no, sr no",
    Field.TITLE: "title, short title, task name, task title, task, summary, todo, to do, "
    "story title, story, user story, feature name, feature, action item, work item, "
    "task description, subtask, titel, aufgabe, titre, tâche, título, titulo, tarea, tarefa, "
    "résumé, 任务, 标题, タスク",
    Field.NAME: "name, subject, item, issue, action, card name, content, text, what, deliverable, "
    "activity, requirement, finding, problem, bug, step, slug",
    Field.DESCRIPTION: "description, desc, details, body, prompt, beschreibung, descripción, 描述",
    Field.STATUS: "status, state, status category, task status, statut, état, estado, "
    "状态, ステータス",
    Field.IS_DONE: "passes, done, completed, complete, is done, is completed, passing, passed, "
    "implemented, finished, checked, completed at, erledigt, ✓, ✔, ✅",
    Field.ENDED: "resolution, canceled, cancelled, archived",
    Field.PRIORITY: "priority, prio, priorität, priorité, prioridad, 优先级",
    Field.AFTER: "depends on, dependencies, depends, dependency, deps, blocked by, after, "
    "requires, needs, predecessors, predecessor, prerequisites, prerequisite, "
    "inward issue link blocks, "
    "depende de, bloqueado por, dépend de, bloqué par, "
    "dependencias, dépendances, abhängigkeiten, 依赖, lien du ticket entrant blocks",
    Field.BEFORE: "blocks, outward issue link blocks, lien de ticket sortant blocks",
    Field.PARENT: "parent, parent id, parent key, parent task id, parent issue, epic link, "
    "clé parent",
    Field.TYPE: "issue type, work item type, work type, type, type de ticket",
}
FIELDS = {
    name: (field, place)
    for field, names in _NAMES.items()
    for place, name in enumerate(names.split(", "))
}
STAGES = (
    *("order", "sequence", "day", "sprint", "iteration", "cycle", "week", "wave", "stage"),
    *("phase", "milestone"),
)
TIMING = re.compile(r"^(?:start|due|end|target)(?: date)?$|^(?:deadline|release|ordinal|rank)$")
BOOKKEEPING = re.compile(
    r"\b(assignee|assigned|reporter|creator|owner|watchers?|votes|created|updated|viewed|resolved"
    r"|started|triaged|date|estimate|time|ratio|cycle|sprint|sla|uuid|ordinal|rank|team|id)\b"
    r"|^project |^custom field (?!acceptance)"
)

_STATUSES = {
    "": "open, to do, todo, new, backlog, pending, planned, ready, not started, not done, not yet, "
    "not implemented, unstarted, incomplete, in progress, inprogress, doing, wip, started, active, "
    "partial, partially, selected, triage, reopened, next, queued, failing, failed, fail, missing, "
    "available, unresolved, false, no, n, 0, offen, in arbeit, à faire, en cours, pendiente, "
    "待办, 未开始, 进行中, 未着手",
    DONE: "done, complete, completed, closed, resolved, fixed, finished, shipped, released, "
    "merged, implemented, passing, passes, passed, pass, verified, delivered, deployed, true, "
    "yes, y, x, 1, erledigt, fertig, terminé, fait, hecho, completado, concluído, 完成, "
    "已完成, 完了, wahr",
    "cancelled": "cancelled, canceled, won t do, wont do, won t fix, wontfix, rejected, dropped, "
    "duplicate, obsolete, abandoned, removed, archived, skipped, skip, superseded, n a",
    "deferred": "deferred, on hold, hold, postponed, later, someday, icebox, paused, parked, "
    "frozen",
    "in review": "in review, review, code review, ready for review, in qa, qa",
    "blocked": "blocked",
    "a draft": "draft",
}
_SKIPS = {word: skip for skip, words in _STATUSES.items() for word in words.split(", ")}
_THINGS = "tasks|items|features|work|bugs|issues|things|stuff|changes"
# As in "Work completed this week", "Already done" and "Fixed in 0.7".
_AROUND_STATUS = re.compile(
    rf"^(?:\d+ )*(?:(?:{_THINGS}|what|s|is|was|has|have|been|we|i|already|recently|just) )*"
    rf"|(?: (?:s|{_THINGS}))?"
    r"(?: (?:so far|recently|already|today|(?:this|last) \w+|(?:in|on|since) .*\d.*|v?\d[\d ]*))?$"
)
_TICK = re.compile("[✅✔✓☑]")
_EMPTY = re.compile(r"[-\u2013—☐⬜🔲⏳🚧🔄❌\ufe0f\s]*|\[ ?\]")
_RANKS = RANKS | {"highest": 0, "blocker": 0, "major": 1, "minor": 3, "lowest": 4, "trivial": 4}
_RANKS |= {"mid": 2, "med": 2, "top": 0, "mvp": 0, "must": 1, "should": 2, "could": 3, "someday": 4}
_RANKS |= {"🔴": 0, "🟠": 1, "🟡": 2, "🟢": 3, "⚪": 4}
# Code, a denial, and a tick for a part, as in "Build for both (Linux ✅)".
_NO_MARK = re.compile(
    r"`[^`]*`|\b(?:not|half|partly|partially|almost|mostly)[ -](?:done|completed?)\b"
    r"|\((?!done|complete|fixed)\w[^()✅✔✓☑]*+[✅✔✓☑][^()]*\)",
    re.IGNORECASE,
)
_GIVEN_UP = re.compile(
    r"\b(?:won t|will not) (?:be )?(?:do|done|fix|fixed|implement|implemented)\b"
)
_MARKED_DONE = re.compile(
    r"^\W{0,4}~~.*~~|[✅✔✓☑]|\[[xX]\]|^\W{0,3}(?:DONE|FIXED)\b|\b(?:DONE|COMPLETED?)\W{0,4}$"
    r"|:(?:white|heavy)_check_mark:|^<(?:s|del)>|(?i:^\W{0,3}done\W{0,3}$)"
    r"|(?i:[(\[](?:done|completed?|fixed)\b[^()\[\]]{0,40}[)\]]|[-\u2013—:] \W{0,3}done\W{0,3}$)"
)


@lru_cache(maxsize=4_096)
def name_of(written: str) -> str:
    """`dependsOn`, `depends_on` and `**Depends on:**` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", written[:100])
    return " ".join(re.findall(r"[^\W_]+|[#✓✔✅]", spaced.casefold()))


def skip_for(status: str) -> str | None:
    """Why an item with this status is no task: empty if it is one, None if nobody can tell."""
    words = _TICK.sub("", name_of(status)).removeprefix("# status ").split()
    for length in (3, 2, 1):  # "Done (in 1.2)"
        start = " ".join(words[:length])
        if start in _SKIPS and (len(start) > 2 or len(words) == 1):
            return _SKIPS[start]
    if _TICK.search(status):
        return DONE
    return "" if _EMPTY.fullmatch(status) else None


def skip_under(heading: str) -> str | None:
    """The same for a heading or key that is a status and nothing more: not "Open questions"."""
    words = _TICK.sub("", name_of(heading.partition(" (")[0])).strip()  # "Done (this week)"
    if _GIVEN_UP.search(words):
        return "cancelled"
    name = words if words in _SKIPS else _AROUND_STATUS.sub("", words)
    return _SKIPS.get(name) if len(name) > 3 or name == "wip" else None


def rank_of(priority: str) -> float | None:
    if number := re.match(r"\W{0,4}?[pP]?(-?\d{1,18}(\.\d{1,9})?)", priority):
        return float(number[1])
    words = [*name_of(priority).split(), priority[:1]]
    return next((_RANKS[word] for word in words if word in _RANKS), None)


def done_mark(line: str) -> str:
    """What says that a heading or a bullet is done, since it has no box to tick."""
    found = _MARKED_DONE.search(_NO_MARK.sub("words", line[:500]))
    return "" if not found else "~~" if "~~" in found[0] else found[0].strip("-\u2013—:* ")

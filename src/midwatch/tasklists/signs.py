"""Saying which marks and words made items done or open, and which were passed over."""

import re
from collections import Counter
from collections.abc import Container, Iterator

from midwatch.core.text import some
from midwatch.tasklists.account import quoted
from midwatch.tasklists.items import DONE, TITLE_LIMIT, UNMARKED, USUAL_RANK, Item, TaskList

_MOST_SIGNS = 8
_MOST_PLACES = 4
# What these match is shown, so none runs on into the text around it, which may hold a secret.
_STATUS = re.compile(
    r"[✅✔✓☑❌🚫⛔]|~~|(?i:\[ok\]|\b(?:done|fixed|ok)\W{0,3}$)"
    r"|\b(?:DONE|FIXED|COMPLETED?|CANCELL?ED|DEFERRED|BLOCKED|OBSOLETE)\b"
    r"|(?i:(?:^|[(\[*_]|[-\u2013—:] )(?:done|fixed|completed|implemented|finished|resolved|optional"
    r"|cancell?ed|deferred|postponed|skipped|obsolete|on hold|won.?t (?:do|fix)|not needed)\b)"
)
_HELD_BACK = re.compile(
    r"\b(?:out[ -]of[ -]scope|not (?:in|for|part of) (?:scope|this|now|the mvp|mvp|v\d)"
    r"|post[ -](?:launch|mvp|v\d)|nice[ -]to[ -]have"
    r"|do(?: not|n.t) (?:start|begin|implement|do)|if (?:needed|necessary|required|time|desired)"
    r"|(?:manual|human|owner|user)[ -](?:only|action|step|task)|stretch goal)\b",
    re.IGNORECASE,
)
_PROVISO = re.compile(  # rare enough to tell of wherever it stands in a task
    r"\b(?:only (?:start|begin|do) (?:this|it)|(?:start|begin|do this) only (?:when|if|after)"
    r"|do(?: not|n.t) (?:start|begin) (?:this|it|until|before|unless))\b"
    r"|^\W{0,4}(?:deferred|postponed|on hold|blocked|cancell?ed|superseded|obsolete)"
    r"(?:\W{0,2}:(?!\W{0,6}(?:no|none|false)\b)|(?<!blocked) (?:by|until|to|on)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_CONDITION = re.compile(r"(?:^|[:.)] )\W{0,3}(?:If|Maybe|Consider|Optionally|Expected)\b")
_SHELF = re.compile(
    r"\b(?:optional|later|future|someday|ideas?|follow[ -]?ups?|stretch|wish ?list|maybe|deferred"
    r"|blocked|on hold|parked|archived?|manual)\b",
    re.IGNORECASE,
)
_SHELVED = r"blocked|on[ -]hold|deferred|won.?t[ -]?fix|duplicate|optional|stretch|impediment"
_LABEL = re.compile(  # such a word among its labels, or as all that any other field holds
    r"^\W{0,4}(?:(?:labels?|tags?|flags?|flagged|type|category|notes?|scope)\W{0,3}:\s[^\n]{0,80}?"
    rf"\b({_SHELVED})\b|\w[\w ]{{0,30}}\W{{0,3}}:\s\W{{0,4}}({_SHELVED}|future|later|someday|icebox"
    r"|parked|done|completed?|cancell?ed|post[ -]mvp|nice[ -]to[ -]have)\W{0,4}$)",
    re.IGNORECASE | re.MULTILINE,
)
_ENDED = re.compile(
    r"\b(?:commit[*:`\s]{2,6}[\da-f]{7,40}\b"
    r"|(?:status|completed|done)[*_]{0,2}:[*_ ]+[a-z]{1,12}\b)",
    re.I,
)
_PRIORITY = re.compile(
    r"\bP[0-4]\b|\b(?:HIGH|LOW|URGENT|CRITICAL)\b|(?i:[(\[](?:high|low|urgent|critical)[)\]]"
    r"|\b(?:high|low|top)[ -]prio\w*|\bpriority[*:= ]{2,6}\w{1,10}\b)"
)
_DEPENDENCY = re.compile(
    r"\b(?:depends[ _-]on|blocked[ _-](?:by|on)|wait(?:ing|s) (?:for|on)|prerequisites?\W{0,2}:"
    r"|(?:depends|dependencies|requires)\W{0,2}:|(?:after|requires) (?:task |step |#)\d++)"
    r"(?!\W{0,6}(?:none|nothing|n/a)\b)",
    re.IGNORECASE,
)
_WAITS = re.compile(  # too common to tell of, unless the task waits for nothing
    r"\A\W{0,3}(?:final(?:ly|i[sz]e)?|last(?:ly)?|then)\b|\bawait(?:s|ing)\b"
    r"|\b(?:once|after|when) (?:all|everything|the (?:above|rest|others?))\b"
    r"|\bdo (?:this )?(?:first|last)\b|(?:^|[:.] )(?:needs|requires) (?:the|an?)\b",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"\b(?:(?:execution|implementation|recommended|suggested|build|priority) (?:order|sequence)"
    r"|in (?:this |that )?order\b(?! to)|dependency (?:graph|order|chain)|critical path"
    r"|top to bottom|sequentially|one[ _](?:[a-z]{1,12}[ _]){0,2}at[ _]a[ _]time"
    r"|wip(?:_limit)? ?[=:] ?1)\b",
    re.IGNORECASE,
)
_ORDER_HEADING = re.compile(r"\b(?:order|sequenc\w+|priorities|timeline|schedule)\b", re.IGNORECASE)
# An author's own marks, in whatever language, outside code. One with a digit is an id.
_TAG = re.compile(r"`[^`]{1,200}`|(?<![\w\]])(\[[^\W\d](?:[^\W\d]|[ -]){1,19}\])(?![(\[])")
_WORD = re.compile(r"[A-Za-z][A-Za-z\d]*+(?:[._-][A-Za-z\d]++)*")
_CODE = re.compile(r"[\d._-]")  # tells an id from an ordinary word


def notices(found: TaskList, tasks: list[Item], *, in_turn: bool) -> Iterator[str]:
    done = [item for item in found.items if item.skip == DONE]
    sides = {"done": done, "open": tasks}
    known = ("", UNMARKED) if found.account.keys else ("",)  # the keys say "status: none"
    if any(item.sign not in known for item in (*done, *tasks)):
        said = [f"{side}: {_signs(items)}" for side, items in sides.items() if items]
        yield f"Counted as {'. As '.join(said)}."
    places = {id: place for place, task in enumerate(tasks) for id in _names(task)}
    unranked = [task for task in tasks if task.rank == USUAL_RANK and len(tasks) > 1]
    passed_over = {
        "status": [(task, _status(task)) for task in tasks],
        "priority": [(task, _first(_PRIORITY, _text(task))) for task in unranked],
        "dependency": [
            (task, _dependency(task, place, places, is_free=not (in_turn or task.after)))
            for place, task in enumerate(tasks)
        ],
    }
    around = {"status": _above(found, tasks), "dependency": _beside(found, tasks, places)}
    for kind, pairs in passed_over.items():
        named = [f"{quoted(words)} in {quoted(task.title)}" for task, words in pairs if words]
        for listed in filter(None, (named, [*around.get(kind, ())])):
            yield f"Not taken as a {kind}: {some(listed, _MOST_PLACES)}."
    if tags := Counter(tag for task in tasks for tag in _TAG.findall(task.title) if tag):
        listed = [f"{quoted(tag)} ({number:,})" for tag, number in tags.most_common()]
        yield f"Tags that decided nothing: {some(listed, _MOST_SIGNS)}."


def _above(found: TaskList, tasks: list[Item]) -> Iterator[str]:
    """Words that may hold back all that is under a heading, a paragraph or another item."""
    firsts: dict[str, Item] = {}
    for task in tasks:
        for text in (task.parent, *(found.passages[place] for place in task.context[1:])):
            firsts.setdefault(text, task)
    for text, task in firsts.items():
        title = text.partition("\n")[0][:TITLE_LIMIT]
        held = _first(_HELD_BACK, text) or _first(_PROVISO, text)
        if words := held or _first(_SHELF, title) or _first(_STATUS, title):
            yield f"{quoted(words)} above {quoted(task.title)}"


def _beside(found: TaskList, tasks: list[Item], ids: Container[str]) -> Iterator[str]:
    """Prose outside the tasks that names one, or speaks of an order."""
    for heading, text in found.account.prose if len(tasks) > 1 else ():
        named = next((id for id in _WORD.findall(text) if id in ids), "")
        order = _first(_ORDER, text) or _first(_ORDER_HEADING, heading)
        if words := _first(_DEPENDENCY, text) or order or named:
            yield f"{quoted(words)} {f'under {quoted(heading)}' if heading else 'at the top'}"


def _signs(items: list[Item]) -> str:
    signs = Counter(item.sign or "boxes" for item in items)
    return some([f"{sign} ({number:,})" for sign, number in signs.items()], _MOST_SIGNS)


def _text(task: Item) -> str:
    return f"{task.title}\n{task.details[:20_000]}"


def _first(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0].replace("*", "").strip("([_-:. ])") if found else ""


def _status(task: Item) -> str:
    in_title = (_first(pattern, task.title) for pattern in (_STATUS, _HELD_BACK, _CONDITION))
    if words := next(filter(None, in_title), ""):
        return words
    if label := _LABEL.search(text := _text(task)):
        return label[1] or label[2]
    ended = _first(_ENDED, text) if task.sign == UNMARKED else ""
    return ended or _first(_PROVISO, text)


def _names(task: Item) -> list[str]:
    """Its id, and the code with which its title begins."""
    first = _WORD.match(task.title.lstrip("[(*` "))
    codes = [first[0]] if first and first[0][-1].isdigit() else []
    return [*codes, task.id] if _CODE.search(task.id) else codes


def _dependency(task: Item, place: int, places: dict[str, int], *, is_free: bool) -> str:
    """In words, or in any language by naming another task.

    For a task that waits already, only words that name a later one are news.
    """
    text = _text(task).replace(task.obeyed, "")
    words = _first(_DEPENDENCY, text)
    named = (found[0] for found in _WORD.finditer(text) if not task.title.startswith(found[0]))
    others = (id for id in named if places.get(id, place) != place)
    if is_free:
        return words or next(others, "") or _first(_WAITS, text)
    return next((id for id in others if places[id] > place), "") if words else ""

"""GitHub issues, from `gh issue list --json` or the REST API."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from msgspec import Struct, field

from midwatch.core.text import some
from midwatch.tasklists.documents import id_of, records, word
from midwatch.tasklists.items import DONE, RANKS, USUAL_RANK, Item, TaskList, paragraphs

_NAME = r"[\w.-]{1,100}/[\w.-]{1,100}"
_URL = re.compile(rf"/({_NAME})/(issues|pull)/\d+$")
_REFERENCE = re.compile(rf"(?:(?<![\w.-])({_NAME})(?:#|/issues/|/pull/)|#)(\d{{1,12}})\b")
_WAITS = re.compile(r"(?<!not )(?<!longer )\b(?:depends on|blocked by)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.;]\s|\bblocks\b", re.IGNORECASE)
_HEADING = re.compile(r"#+\s|\*\*[^*]*\*\*:?$")
_PRIORITY = re.compile(r"p([0-4])\b.*|(?:prio(?:rity)?\W*)?(?:p?([0-4])|(\w+))(?: priority)?")


class _Label(Struct):
    name: str = ""


class _Blocker(Struct):
    number: int
    url: str = ""
    state: str = "open"


class _Blockers(Struct):
    nodes: list[_Blocker] = []


class _Issue(Struct):
    number: int
    title: str
    body: str = ""
    state: str = "open"
    labels: list[_Label | str] = []
    url: str = ""
    html_url: str = ""
    pull_request: Any = None
    blocked_by: _Blockers | list[_Blocker] = field(name="blockedBy", default_factory=list)


def fits(row: dict[str, Any]) -> bool:
    return "number" in row and row.keys().isdisjoint(("status", "done", "passes", "description"))


def read(rows: list[Any]) -> TaskList:
    issues = records(rows, _Issue, "issue")
    if all(one.number > other.number for one, other in pairwise(issues)):
        issues.reverse()  # newest first is GitHub's habit, not a choice
    places = [_URL.search(issue.html_url or issue.url) for issue in issues]
    repositories = [place[1].lower() if place else "" for place in places]
    listed = {f"github: {r}#{i.number}" for r, i in zip(repositories, issues, strict=True)}
    items: dict[str, Item] = {}  # pages overlap when an issue is opened between two requests
    absent = []
    for issue, place, repository in zip(issues, places, repositories, strict=True):
        id, url = f"#{issue.number}", issue.html_url or issue.url
        origin = f"This is the issue {url or id}."
        item = Item(f"github: {repository}{id}", issue.title, paragraphs(issue.body, origin), id)
        item.rank = min(_ranks(issue), default=USUAL_RANK)
        if word(issue.state) in ("closed", "merged"):
            item.skip = DONE
        elif issue.pull_request is not None or (place and place[2] == "pull"):
            item.skip = "a pull request"
        for other, number in (
            () if item.skip else dict.fromkeys([*_blockers(issue), *_awaited(issue.body)])
        ):
            key = f"github: {repository and (other.lower() or repository)}#{number}"
            if key not in listed:
                absent.append(f"{other}#{number} (for {id})")
            elif key != item.key and key not in item.after:
                item.after.append(key)
        items[item.key] = item
    notices = [f"Not in the list, so taken as closed: {some(absent, 20)}."] if absent else []
    return TaskList("GitHub issues", list(items.values()), notices=notices)


def _ranks(issue: _Issue) -> Iterator[int]:
    for label in issue.labels:
        if found := _PRIORITY.fullmatch(
            word(id_of(label if isinstance(label, str) else label.name))
        ):
            if digit := found[1] or (found[0] != found[2] and found[2]):
                yield int(digit)
            elif found[3] in RANKS:
                yield RANKS[found[3]]


def _blockers(issue: _Issue) -> Iterator[tuple[str, str]]:
    """Those that GitHub itself records, and that are still open."""
    listed = issue.blocked_by
    for blocker in listed if isinstance(listed, list) else listed.nodes:
        if word(blocker.state) != "closed":
            place = _URL.search(blocker.url)
            yield place[1] if place else "", str(blocker.number)


def _awaited(body: str) -> Iterator[tuple[str, str]]:
    """References after "Depends on" or "Blocked by": in that sentence, or listed below it."""
    is_below = False
    for line in filter(None, map(str.strip, body.splitlines())):
        if found := _WAITS.search(line):
            rest = line[found.end() :]
            is_below = not rest.strip(" :*_")
            yield from _REFERENCE.findall(_SENTENCE_END.split(rest, maxsplit=1)[0])
        elif is_below:
            is_entry = line.startswith(("- ", "* ", "+ ", "#", "http")) or line[0].isdigit()
            is_below = is_entry and not _HEADING.match(line)
            yield from _REFERENCE.findall(line) if is_below else ()

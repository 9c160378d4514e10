"""Knowing a line again after its owner has ticked, moved or annotated it."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

_LENGTH = 180  # less than a title keeps, so that a cut one compares like a whole one
_MOST_NOTES = 12
_TAG = re.compile(r"\W*?(?:\[[^\]]*\]|\([^)]*\)|[A-Z]{3,}\b\W*?[:*])")
_NOTE = re.compile(r"""\n|[,.:;!](?=\s)|[—–]|\s(?=[^\w\s`'"]|[A-Z]{3,}\b)""")  # noqa: RUF001


class Wording(NamedTuple):
    key: str
    words: str
    within: str = ""  # lines with the same words differ if this does


def match(lines: Sequence[Wording], known: Sequence[Wording]) -> dict[str, str]:
    """For the key of each line that is known, the key that it is known by.

    Words are compared only with known lines that the list no longer has as they were. So
    "Export (CSV)" beside "Export" is new, and in its place it is the same line with a note.
    """
    keys = {line.key for line in known}
    found = {line.key: line.key for line in lines if line.key in keys}
    taken = set(found)

    def pair(new: Callable[[str], list[str]], old: Callable[[str], list[str]]) -> None:
        index = defaultdict[tuple[str, str], deque[str]](deque)
        for line in (line for line in known if line.key not in taken):
            for stem in old(line.words):
                index[line.within, stem].append(line.key)
        for line in (line for line in lines if index and line.key not in found):
            for stem in new(line.words):
                waiting = index.get((line.within, stem), deque())
                while waiting and waiting[0] in taken:
                    waiting.popleft()
                if waiting:
                    found[line.key] = waiting[0]
                    taken.add(waiting[0])
                    break

    pair(_whole, _whole)
    pair(_without_notes, _whole)
    pair(_whole, _without_notes)
    return found


def gist(words: str) -> str:
    """What stands before any note."""
    return _without_notes(_untagged(words))[-1] if words else ""


def _whole(words: str) -> list[str]:
    composed = unicodedata.normalize("NFC", words[:_LENGTH])  # macOS may store é as e and an accent
    return [" ".join(re.findall(r"\w[\w+#]*", composed.casefold())) or words]


def _untagged(words: str) -> str:
    tag = _TAG.match(words[:_LENGTH])
    return words[tag.end() :].lstrip(" *:") if tag else words


def _without_notes(words: str) -> list[str]:
    """Each way to read it as a line with notes before or after, the longest first."""
    stems = []
    for text in dict.fromkeys((words, _untagged(words))):
        ends = [note.start() for note in _NOTE.finditer(text[:_LENGTH])][:_MOST_NOTES]
        heads = (text[:end] for end in reversed(ends))
        stems += _whole(text) + [_whole(head)[0] for head in heads if re.search(r"\w", head)]
    return stems

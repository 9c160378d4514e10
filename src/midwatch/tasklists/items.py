"""What every format is read into, and the limits that all share."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from midwatch.core.settings import GuardMode
from midwatch.core.text import clip, plain, some
from midwatch.errors import InputError
from midwatch.tasklists.account import Account, quoted

SIZE_LIMIT = 50_000_000
TASK_LIMIT = 20_000
DEPENDENCY_LIMIT = 200_000
DEPTH_LIMIT = 20
TITLE_LIMIT = 200
PREAMBLE_LIMIT = 4_000  # bytes of what a list says before its first item
PASSAGE_LIMIT = 1_000  # and of each heading, with its prose, above an item
MOST_PASSAGES = 4

RECORD = "record: "  # and its id, as a key
DONE = "done"
UNMARKED = "no mark"
GROUP = "only groups other work"
OUTSIDE_TABLE = "outside the table"
WAITS_FOR = "waits for"  # and the skipped item, as a reason to skip
RANKS = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3}
USUAL_RANK = RANKS["medium"]
_CUT = f"Briefs get only the start and end of the list's preamble, {PREAMBLE_LIMIT:,} bytes in all."


class Item(Struct):
    key: str  # by which a goal knows it again
    title: str
    details: str = ""
    id: str = ""  # the list's own name for it; without one it is known by its words
    line: int | None = None
    words: str = ""  # those words as written, where the title has more or less
    parent: str = ""  # the title of the item that it is nested in
    skip: str = ""  # why it is no task; only DONE lets those that wait for it start
    sign: str = ""  # what made it done or open, unless a box or a fixed schema did
    stage: int = 0  # the place of its sprint or milestone, which counts before its rank
    rank: float = USUAL_RANK  # the lowest goes first
    after: list[str] = []  # keys
    obeyed: str = ""  # the words in its details that gave `after`
    is_group: bool = False  # no task: waiting for it means waiting for its `after`
    is_numbered: bool = False  # it is in a numbered list
    context: list[int] = []  # places in the list's `passages`
    steps: "list[Item]" = []
    checks: list[str] = []
    scope: list[str] = []
    agent: str | None = None
    guard: GuardMode | None = None

    @property
    def label(self) -> str:
        return self.id or self.title


class TaskList(Struct):
    format: str
    items: list[Item]
    heading: str = ""
    commands: list[str] = []  # to be shown, never run
    notices: list[str] = []
    passages: list[str] = []  # what it says around its items, once however many share it
    in_turn: bool = False  # each task waits for the one before
    account: Account = field(default_factory=Account)

    def within(self, context: list[int], text: str) -> list[int]:
        """That context and this text. The first, even if empty, is the preamble, and stays."""
        text = plain(text).strip()
        if context and not text:
            return context
        self.passages.append(clip(text, PASSAGE_LIMIT if context else PREAMBLE_LIMIT))
        if not context and self.passages[-1] != text and _CUT not in self.notices:
            self.notices.append(_CUT)
        return [*context[:1], *[*context[1:], len(self.passages) - 1][-MOST_PASSAGES:]]


class Fault(InputError):
    """What is wrong with a list. `reading.read` adds the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.file = ""  # within a folder


def beside_their_parts(parents: Iterable[Item]) -> list[str]:
    """A notice of those that are tasks too, since a parent may only sum its parts up."""
    own = list(dict.fromkeys(quoted(p.title) for p in parents if not (p.skip or p.is_group)))
    return [f"Taken as a task of its own, though it has parts: {some(own, 4)}."] if own else []


def limit_count(count: int) -> None:
    if count > TASK_LIMIT:
        raise Fault(f"it has more than {TASK_LIMIT:,} items. Split it.")


def too_many_dependencies() -> Fault:
    return Fault(f"it has more than {DEPENDENCY_LIMIT:,} dependencies. Split it.")


def too_deep(line: int | None = None) -> Fault:
    return Fault(f"it is nested over {DEPTH_LIMIT} deep. Flatten it.", line)


def key_of(words: str, seen: Counter[str], parent: str | None = None) -> str:
    """The same however a line is moved or ticked. Stored goals depend on how it is made."""
    name = hashlib.sha256(f"{parent} {' '.join(words.split()).casefold()}".encode()).hexdigest()
    seen[name] += 1
    return f"{name[:20]}-{seen[name]}"


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, (text.strip() for text in texts)))


def labelled(label: str, text: str | list[str]) -> str:
    if not text:
        return ""
    body = text if isinstance(text, str) else "\n".join(f"- {entry}" for entry in text)
    return f"{label}:\n{body.strip()}" if body.strip() else ""

"""What every format is read into, and the limits that all share."""

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from midwatch.core.settings import GuardMode
from midwatch.errors import InputError

SIZE_LIMIT = 50_000_000
TASK_LIMIT = 20_000
DEPENDENCY_LIMIT = 200_000
DEPTH_LIMIT = 20
TITLE_LIMIT = 200
BACKGROUND_LIMIT = 2_000  # of what a list says about itself, which each of its tasks repeats

DONE = "done"
RANKS = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3}
USUAL_RANK = RANKS["medium"]


class Item(Struct):
    key: str  # by which a goal knows it again
    title: str
    details: str = ""
    id: str = ""  # the list's own name for it; without one it is known by its words
    line: int | None = None
    words: str = ""  # those words as written, where the title has more or less
    parent: str = ""  # the title of the item that it is nested in
    skip: str = ""  # why it is no task; only DONE lets those that wait for it start
    rank: float = USUAL_RANK  # the lowest goes first
    after: list[str] = []  # keys
    is_group: bool = False  # no task: waiting for it means waiting for its `after`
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


class Fault(InputError):
    """What is wrong with a list. `reading.read` adds the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def limit_count(count: int) -> None:
    if count > TASK_LIMIT:
        raise Fault(f"it has more than {TASK_LIMIT:,} items. Split it.")


def too_deep(line: int | None = None) -> Fault:
    return Fault(f"it is nested over {DEPTH_LIMIT} deep. Flatten it.", line)


def chain(items: Iterable[Item]) -> None:
    """For formats in which order is the dependency."""
    for earlier, later in pairwise(item for item in items if not item.skip):
        later.after.append(earlier.key)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, (text.strip() for text in texts)))


def labelled(label: str, text: str | list[str]) -> str:
    if not text:
        return ""
    body = text if isinstance(text, str) else "\n".join(f"- {entry}" for entry in text)
    return f"{label}:\n{body.strip()}" if body.strip() else ""

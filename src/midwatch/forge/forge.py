"""What a forge is: where a repository's pull requests live."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import ClassVar, Protocol

from msgspec import Struct

from midwatch.errors import MidwatchError


class ForgeError(MidwatchError):
    def __init__(self, message: str, *, temporary: bool = False, retry_after: float = 0) -> None:
        """A `temporary` one is waited out: the forge is down, slow or limiting the rate."""
        super().__init__(message)
        self.temporary, self.retry_after = temporary, retry_after


class Refused(ForgeError):
    """The forge has answered, and would answer the same again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def unless(*statuses: int) -> Iterator[None]:
    """Go on after the block if it is refused with one of these."""
    try:
        yield
    except Refused as refused:
        if refused.status not in statuses:
            raise


class PullState(StrEnum):
    OPEN = auto()
    CLOSED = auto()
    MERGED = auto()  # in any way: also by a squash or a rebase


class Pull(Struct, frozen=True):
    number: int
    url: str
    state: PullState
    head: str  # a commit
    base: str  # a branch
    may_conflict: bool = False  # the forge does not call it mergeable, or does not know yet


class CheckState(StrEnum):
    PENDING = auto()
    PASSED = auto()  # or skipped, or neutral
    FAILED = auto()


class Status(Struct, frozen=True):
    """The latest result of one of the forge's checks on a commit."""

    name: str
    state: CheckState
    description: str = ""
    url: str = ""
    job: str = ""  # by which the forge finds its log, if it has one


class LineComment(Struct, frozen=True):
    path: str
    line: int | None
    text: str


class Remark(Struct, frozen=True):
    """A comment on a pull request, or a submitted review with all its comments on lines."""

    id: str  # such as "review 12" or "comment 7"
    author: str
    text: str
    url: str = ""
    is_bot: bool = False
    approves: bool = False
    lines: list[LineComment] = []


class Forge(Protocol):
    """One repository on a forge. Each call may raise a ForgeError."""

    body_limit: ClassVar[int]  # characters
    login_remedy: ClassVar[str]  # to follow what `why_unusable` says

    def why_unusable(self) -> str | None:
        """That it has no login, if so."""

    def need_access(self, branch: str) -> None:
        """Raise unless this login may push that branch, open pull requests and comment."""

    def pulls(self, branch: str) -> list[Pull]:
        """Those from this branch of ours, newest first."""

    def pull(self, number: int) -> Pull: ...

    def open(
        self, branch: str, base: str | None, title: str, body: str, *, draft: bool
    ) -> Pull: ...

    def update(self, number: int, *, body: str | None = None, base: str | None = None) -> None: ...

    def statuses(self, commit: str) -> list[Status]: ...

    def log(self, status: Status) -> str:
        """Its end, if it is long. Empty if the forge itself does not hold it."""

    def remarks(self, number: int) -> list[Remark]:
        """Oldest first, without drafts and dismissed reviews."""

    def may_write(self, login: str) -> bool: ...

    def comment(self, number: int, text: str) -> None: ...

"""The errors that a user is meant to read. Each message names the cause and the remedy."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class MidwatchError(Exception):
    """Midwatch could not go on."""

    exit_code = 1


class InputError(MidwatchError):
    """Bad usage, configuration or input. Nothing was started."""

    exit_code = 2

    def __init__(self, message: str, *, field: str = "", advice: str = "") -> None:
        """`field` is the input at fault. `advice` replaces a message that would not suit a form."""
        super().__init__(message)
        self.field, self.advice = field, advice


class NotFound(InputError):
    """An id names nothing."""


class Stale(MidwatchError):
    """An action named a version that is no longer the current one."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} has changed since you saw it, so nothing was done. Look again.")


class Obstacle(MidwatchError):
    """Something outside Midwatch is in the way. A controller asks the operator and tries again."""

    def __init__(
        self,
        message: str,
        retry_after: float = 30,
        choices: Sequence[str] = ("retry",),
        *,
        temporary: bool = False,
        subject: str = "",
    ) -> None:
        """A `temporary` one may well clear by itself, so a run does not end over it.

        `subject` identifies what the answer would apply to.
        """
        super().__init__(message)
        self.subject = subject
        self.retry_after, self.choices, self.temporary = retry_after, list(choices), temporary


@contextmanager
def concerning(field: str, advice: str = "") -> Iterator[None]:
    """Bad input within is the fault of this field."""
    try:
        yield
    except InputError as error:
        error.field, error.advice = field, advice or error.advice
        raise


def describe(error: MidwatchError | OSError) -> str:
    if isinstance(error, MidwatchError):
        return str(error)
    where = f" ({error.filename})" if error.filename else ""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "The disk is full: free some space" if full else "Fix that"
    return f"{error.strerror or error}{where}. {remedy}, then run the same command again."

"""How a turn's process ended, and what went wrong if something did."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.jobs import Stop


class Cause(StrEnum):
    ACCESS = auto()
    BILLING = auto()
    USAGE_LIMIT = auto()
    RATE_LIMIT = auto()
    AVAILABILITY = auto()
    TRANSPORT = auto()
    CONTEXT = auto()
    SESSION = auto()
    INVALID_REQUEST = auto()
    CANCELLED = auto()
    UNKNOWN = auto()

    @property
    def is_outage(self) -> bool:
        return self in (Cause.RATE_LIMIT, Cause.AVAILABILITY, Cause.TRANSPORT)

    @property
    def is_external(self) -> bool:
        """It says nothing about the task."""
        return self.is_outage or self in (Cause.ACCESS, Cause.BILLING, Cause.USAGE_LIMIT)


class Stage(StrEnum):
    """How far the turn had come when it failed."""

    SETUP = auto()
    LAUNCH = auto()
    SESSION = auto()
    TURN = auto()


class Failure(Struct, frozen=True):
    cause: Cause
    stage: Stage
    message: str
    session_survives: bool = True
    resets_at: float | None = None


class ExitKind(StrEnum):
    REQUESTED_STOP = auto()
    AGENT_FAILURE = auto()
    EXPECTED = auto()
    ABNORMAL = auto()
    UNKNOWN = auto()  # the keeper died too: the turn is lost


class Exit(Struct, frozen=True):
    kind: ExitKind
    code: int | None = None  # negative for a signal
    stop: Stop | None = None


def classify_exit(code: int, stop: Stop | None, *, reported: bool, failed: bool) -> Exit:
    if stop is not None and stop is not Stop.LINGERED:
        kind = ExitKind.REQUESTED_STOP
    elif reported:
        kind = ExitKind.EXPECTED
    elif failed and (code >= 0 or stop):
        kind = ExitKind.AGENT_FAILURE
    else:
        kind = ExitKind.ABNORMAL
    return Exit(kind, code, stop)


def describe_code(code: int) -> str:
    return f"exited {code}" if code >= 0 else f"was killed by signal {-code}"

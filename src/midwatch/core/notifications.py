"""What the operator is notified of, where, and how insistently."""

from enum import StrEnum, auto

from msgspec import Struct

MOST_DESTINATIONS = 10
MOST_TRIES = 10
_BACK_OFF = (2, 15, 60, 300, 900, 1_800)


class NotificationKind(StrEnum):
    """Most urgent first."""

    END = auto()
    LIMIT = auto()
    QUESTION = auto()
    COOLDOWN = "rest"


class Destination(Struct, frozen=True):
    id: str  # a digest, by which the store knows it
    name: str  # safe to show
    url: str  # a credential


class Note(Struct, frozen=True):
    """A notification in words. Only the body has text from users or agents."""

    title: str
    body: str


class Sending(Struct, frozen=True):
    """How one notification has fared with one destination."""

    destination: str
    name: str
    tries: int = 0
    fault: str = ""  # of the last try

    @property
    def sent(self) -> bool:
        return self.tries > 0 and not self.fault

    @property
    def over(self) -> bool:
        return self.sent or self.tries >= MOST_TRIES


def back_off(failures: int) -> float:
    return _BACK_OFF[min(failures, len(_BACK_OFF)) - 1]


def as_secrets(destinations: list[Destination]) -> list[tuple[str, str]]:
    """In the form that a Masker takes."""
    return [("SECRET", destination.url) for destination in destinations]

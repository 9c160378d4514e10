"""Saying what was taken for tasks and what was not, so that a wrong guess shows at once."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from midwatch.core.settings import Reading
from midwatch.core.text import count, one_line, some

_MOST_NAMES = 6


class Account(Struct):
    """Empty for a tool's fixed schema, where nothing is guessed."""

    taken: str = ""  # completes "Taken as tasks:"
    is_plain: bool = False  # the reading goes without saying
    keys: str = ""  # those of its records that decided something
    others: list[Reading] = []  # that would find tasks too
    prose: list[tuple[str, str]] = []  # outside the tasks, each with its heading
    rest: dict[str, dict[str, int]] = {}  # how many of what, by where they are

    def leave(self, place: str, noun: str, number: int = 1) -> None:
        """For what looks like a list, but became no task, step or skipped item."""
        if number > 0:
            kinds = self.rest.setdefault(place, {})
            kinds[noun] = kinds.get(noun, 0) + number

    def notices(self, order: str) -> Iterator[str]:
        if self.taken and not self.is_plain:
            said = self.taken + (self.keys and f" ({self.keys})") + (order and f", {order}")
            flags = " or ".join(dict.fromkeys(self.others))
            yield f"Taken as tasks: {said}." + (flags and f" Or try --read-as {flags}.")
        if self.rest:
            places = [f"{place} ({_counted(kinds)})" for place, kinds in self.rest.items()]
            hidden = sum(map(Counter, list(self.rest.values())[_MOST_NAMES:]), Counter[str]())
            more = f" ({_counted(hidden)})" if hidden else ""
            yield f"Not taken as tasks: {some(places, _MOST_NAMES)}{more}."


def quoted(name: str) -> str:
    return f'"{one_line(name, 40)}"'


def under(names: Iterable[str]) -> str:
    distinct = [quoted(name) for name in dict.fromkeys(names) if name]
    return f" under {some(distinct, _MOST_NAMES)}" if distinct else ""


def _counted(kinds: dict[str, int]) -> str:
    return ", ".join(count(number, noun) for noun, number in kinds.items())

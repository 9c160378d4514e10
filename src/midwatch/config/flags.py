"""The options of `run`, as the command line, the Python API, HTTP and MCP all take them."""

import time

from msgspec.structs import replace

from midwatch.config import moments
from midwatch.core.plans import MOST_LANES
from midwatch.core.settings import MOST_TOKENS, MOST_WORKERS, Flags, GuardMode
from midwatch.core.text import given
from midwatch.errors import InputError, concerning


def checked(flags: Flags, until: str | None, *, draft: bool = False) -> Flags:
    """The flags as a goal remembers them. Not asking for a plan does not dismiss its leader."""
    for name in ("max_turns", "max_tokens", "max_cost"):
        if (limit := getattr(flags, name)) is not None and not 0 < limit <= MOST_TOKENS:
            raise InputError(f"{name} must be a positive number.")
    for name, most in (("workers", MOST_WORKERS), ("lanes", MOST_LANES)):
        if (number := getattr(flags, name)) is not None and not 1 <= number <= most:
            raise InputError(f"{name} must be from 1 to {most}.")
    with concerning("checks"):
        checks = flags.checks and [given(command, "check") for command in flags.checks]
    with concerning("until", "Give a time in the coming year, as 07:30, 8h or 2027-01-31 07:30."):
        end = None if until is None else moments.until(until, time.time())
    return replace(flags, checks=checks, plan=flags.plan or draft or None, until=end)


def guard_mode(word: str | None) -> GuardMode | None:
    if word is not None and word.lower() not in list(GuardMode):
        raise InputError(f"guard must be auto, hold or flag, and not {word!r}.")
    return None if word is None else GuardMode(word.lower())

"""The options of `run`, as the command line, the Python API, HTTP and MCP all take them."""

import time

from msgspec.structs import replace

from midwatch.config import measures, moments
from midwatch.core import durations
from midwatch.core.plans import MOST_LANES
from midwatch.core.settings import MOST_TOKENS, MOST_WORKERS, Flags, GuardMode, Reading
from midwatch.core.text import given
from midwatch.errors import InputError, concerning


def checked(
    flags: Flags, until: str | None, *, draft: bool = False, every: str | None = None
) -> Flags:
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
    flags = replace(
        flags,
        every=None if every is None else _period(every),
        tasks_from=_command(flags.tasks_from, "--tasks-from"),
        when=_command(flags.when, "--when"),
    )
    return replace(flags, checks=checks, plan=flags.plan or draft or None, until=end)


def refuse_contradictions(flags: Flags) -> None:
    """Of all that a goal would remember, whichever `run` each was given to."""
    measures.refuse_contradictions(flags)
    if flags.when and flags.tasks_from:
        raise InputError(
            "--when is for an objective that is repeated, and not for --tasks-from. "
            "Let that command print an empty list while there is nothing to do."
        )
    if flags.when and not flags.every:
        raise InputError("--when needs to know how often to ask. Add, for example, --every 1h.")
    if flags.every and flags.plan:
        raise InputError(
            "--every cannot go with --plan or --draft: a leader ends its goal, and a standing goal "
            "has no end. Leave one of them out."
        )


def _period(text: str) -> float:
    try:
        return durations.parse(text)
    except ValueError as error:
        raise InputError(f"--every: {error}.", field="every") from None


def _command(text: str | None, flag: str) -> str | None:
    return None if text is None else given(text, f"command of {flag}")


def reading(word: str | None) -> Reading | None:
    if word is not None and word.lower() not in list(Reading):
        raise InputError(f"read_as must be one of {', '.join(Reading)}, and not {word!r}.")
    return None if word is None else Reading(word.lower())


def guard_mode(word: str | None) -> GuardMode | None:
    if word is not None and word.lower() not in list(GuardMode):
        raise InputError(f"guard must be auto, hold or flag, and not {word!r}.")
    return None if word is None else GuardMode(word.lower())

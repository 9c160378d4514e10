"""Scopes: whether one can be read, and whether two tasks might touch the same file."""

import re
from collections.abc import Iterable, Sequence

from pathspec import GitIgnoreSpec

from midwatch.core.text import one_line

_WILD = re.compile(r"\*+|\?|\[.*?\]")


def validate(patterns: Iterable[str]) -> None:
    """Raises ValueError for one that is not written as in a .gitignore."""
    for pattern in patterns:
        try:
            GitIgnoreSpec.from_lines([pattern])
        except (ValueError, re.error):  # pathspec lets the second through, as for [z-a]
            raise ValueError(f"{one_line(pattern)!r} is not a valid pattern") from None


def overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    """It errs towards yes. A task without a scope has made no claim, and overlaps nothing."""
    claimed = [[p.strip("/") for p in scope if not p.startswith("!")] for scope in (one, other)]
    return any(_may_meet(a, b) for a in claimed[0] for b in claimed[1])


def _may_meet(one: str, other: str) -> bool:
    (a_head, a_tail), (b_head, b_tail) = _ends(one), _ends(other)
    heads = a_head.startswith(b_head) or b_head.startswith(a_head)
    return heads and (a_tail.endswith(b_tail) or b_tail.endswith(a_tail))


def _ends(pattern: str) -> tuple[str, str]:
    """What every match begins with, and the extension that it ends with, if it has one."""
    parts = _WILD.split(pattern)
    extension = re.search(r"(?<=[^/])\.\w+$", pattern)
    return parts[0] + ("/" if len(parts) == 1 else ""), extension[0] if extension else ""

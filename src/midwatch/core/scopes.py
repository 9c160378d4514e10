"""Whether two tasks might touch the same file, judged by their scopes alone."""

import re
from collections.abc import Sequence

_WILD = re.compile(r"\*+|\?|\[.*?\]")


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
    return parts[0] + "/" * (len(parts) == 1), extension[0] if extension else ""

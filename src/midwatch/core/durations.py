"""Durations as people write them: 90s, 30m, 5h, 7d, 1h30m."""

import re

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([dhms]) ?"
LONGEST = 366 * _UNITS["d"]


def parse(text: str) -> float:
    written = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART}){{1,4}}", written):
        raise ValueError(f"{text[:40]!r} is not a duration; write it like 90s, 30m, 5h or 7d")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, written))
    if not 0 < seconds <= LONGEST:
        raise ValueError(f"{text!r} is out of range; give more than 0s and at most 366d")
    return seconds


def show(seconds: float) -> str:
    """The two largest units: 1h05m, 3m20s, 12s, 0.4s."""
    if seconds < 10:
        return f"{round(max(seconds, 0), 1):g}s"
    whole = round(seconds)
    for large, small in ("dh", "hm", "ms"):
        if whole >= _UNITS[large]:
            rest = whole % _UNITS[large] // _UNITS[small]
            return f"{whole // _UNITS[large]}{large}" + (f"{rest:02}{small}" if rest else "")
    return f"{whole}s"

"""The moment that `--until` names, in local time."""

import re
from datetime import datetime, time, timedelta

from midwatch.core import durations
from midwatch.core.settings import Until
from midwatch.core.text import one_line
from midwatch.errors import InputError


def until(text: str, now: float) -> Until:
    """`07:30` is the next time that the clock shows it, `8h` is that long from now."""
    try:
        at = _moment(" ".join(text.upper().split()), now)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"--until {one_line(text)!r} is not a time. Write 07:30, 8h or 2027-01-31 07:30."
        ) from None
    if not now < at <= now + durations.LONGEST:
        raise InputError(f"--until {one_line(text)!r} must lie in the coming 366 days.")
    return Until(text, at)


def _moment(text: str, now: float) -> float:
    if clock := re.fullmatch(r"(\d\d?)(?=:| ?[AP]M)(?::(\d\d))?(?::(\d\d))? ?([AP]M)?", text):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        if clock[4] and not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + (12 if clock[4] == "PM" else 0) if clock[4] else hour
        today = datetime.fromtimestamp(now).date()
        # By the calendar and not by adding hours, since a day may have 23 or 25 of them.
        days = [datetime.combine(today + timedelta(n), time(hour, minute, second)) for n in (0, 1)]
        repeated = [
            again for day in days if (again := day.replace(fold=1).timestamp()) > day.timestamp()
        ]
        return min(at for at in [*(day.timestamp() for day in days), *repeated] if at > now)
    if re.match(r"\d{4}-", text):
        return datetime.fromisoformat(text).timestamp()
    return now + durations.parse(text)

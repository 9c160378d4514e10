"""The reset time of a usage limit, where an agent's error gives it only in words."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RESET = re.compile(
    r"(?:resets?|try again)(?: at| on)? "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m\b"
    r"(?: \((?P<zone>[\w/+-]{1,60})\))?",
    re.IGNORECASE,
)
_DELAY = re.compile(
    r"(?:resets?|retry|try again) (?:after|in) "
    r"((?:\d{1,7}(?:\.\d{1,12})? ?(?:d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:econds?)?)"
    r"(?![a-z]) ?){1,4})",
    re.IGNORECASE,
)
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def reset_in(message: str, now: float) -> float | None:
    """Reads "resets Jan 3, 9am (Europe/Berlin)" and "try again at 3:15 PM", and a delay."""
    if delay := _DELAY.search(message):
        parts = re.findall(r"([\d.]+) ?([dhms])", delay[1].lower())
        return now + sum(float(number) * _SECONDS[unit] for number, unit in parts) + 1
    if not (found := _RESET.search(message)):
        return None
    hour = int(found["hour"]) % 12 + (12 if found["half"].lower() == "p" else 0)
    try:
        today = datetime.fromtimestamp(now, ZoneInfo(found["zone"]) if found["zone"] else None)
        at = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
        if found["month"]:
            month = _MONTHS.index(found["month"].lower()) + 1
            year = int(found["year"] or today.year + (month < today.month))
            at = at.replace(year, month, int(found["day"]))
        elif at < today - timedelta(minutes=10):  # one that has only just passed is not tomorrow's
            at += timedelta(days=1)
        return at.timestamp() + 60  # the words leave out the seconds
    except (ValueError, KeyError, OSError, OverflowError):
        return None

"""When a standing goal's rounds are due. `last` is when the latest one counts as having begun."""

_MOST_SLACK = 60


def next_round(last: float | None, every: float, now: float) -> float:
    """A time that has passed if one is due. So is one after the clock was set back."""
    return now if last is None or last > now + _MOST_SLACK else last + every


def slack(every: float) -> float:
    """How far off its time a round is still on time."""
    return min(every / 10, _MOST_SLACK)


def counted_from(due: float, every: float, now: float) -> float:
    """Rounds that are on time do not drift. A late one stands for all that were missed."""
    return due if now - due <= slack(every) else now

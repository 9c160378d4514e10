"""Limits on spending: what is left of a goal's, and of an agent's quota over a rolling window."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.text import count
from midwatch.core.usage import Usage

LONGEST_COOLDOWN = 32 * 86_400
UNKNOWN_COOLDOWN = 3_600


class Allowance(Struct, frozen=True):
    """What may still be spent. `None` is no limit."""

    turns: int | None = None
    tokens: int | None = None
    cost: float | None = None
    until: float | None = None

    def less(self, turns: int, usage: Usage) -> "Allowance":
        return Allowance(
            None if self.turns is None else self.turns - turns,
            None if self.tokens is None else self.tokens - usage.tokens,
            None if self.cost is None else round(self.cost - (usage.cost_usd or 0), 9),
            self.until,
        )

    def within(self, other: "Allowance") -> "Allowance":
        pairs = ((getattr(self, f), getattr(other, f)) for f in self.__struct_fields__)
        return Allowance(*(min((v for v in pair if v is not None), default=None) for pair in pairs))

    def used_up(self, now: float) -> str | None:
        """The limit that leaves nothing, if any. Turns come last: they stop no running turn."""
        time = None if self.until is None else self.until - now
        left = {"tokens": self.tokens, "cost": self.cost, "time": time, "turns": self.turns}
        return next((name for name, rest in left.items() if rest is not None and rest <= 0), None)

    def stops_a_turn(self, now: float) -> bool:
        return self.used_up(now) not in (None, "turns")

    def __str__(self) -> str:
        parts = [
            count(max(n, 0), noun)
            for n, noun in ((self.turns, "turn"), (self.tokens, "token"))
            if n is not None
        ]
        return ", ".join(parts + ([] if self.cost is None else [f"${max(self.cost, 0):,.2f}"]))


class Quota(Struct, frozen=True):
    allowance: Allowance
    window: float


class Spent(NamedTuple):
    at: float
    turns: int
    usage: Usage


def quota_left(quota: Quota, spent: Sequence[Spent], now: float) -> tuple[Allowance, float | None]:
    """What is left, and if that is nothing, when some returns. `spent` is oldest first."""
    left = quota.allowance.less(sum(s.turns for s in spent), sum((s.usage for s in spent), Usage()))
    ahead, returns = left, None
    for at, turns, usage in spent:
        if ahead.used_up(now) is None:
            break
        ahead = ahead.less(-turns, Usage(-usage.tokens, None, -(usage.cost_usd or 0)))
        returns = at + quota.window
    return left, returns


def believable_reset(resets_at: float | None, now: float) -> float | None:
    """One in the past or months away would mean a tight loop or an endless sleep."""
    return resets_at if resets_at and 0 < resets_at - now < LONGEST_COOLDOWN else None


def lifting(limit: str | None, turns: int, tokens: int, cost: float | None) -> str:
    """The option of `run` that raises a limit which is used up, given what has been spent."""
    if not limit:
        return ""
    flag, value = raised(limit, turns, tokens, cost)
    return f"--{flag.replace('_', '-')} {value}"


def raised(limit: str, turns: int, tokens: int, cost: float | None) -> tuple[str, str]:
    """The flag that holds a limit, and a value that would let the goal go on."""
    return {
        "turns": ("max_turns", str(turns * 2)),
        "tokens": ("max_tokens", str(tokens * 2)),
        "cost": ("max_cost", f"{max((cost or 0) * 2, 0.01):.2f}"),
        "time": ("until", "8h"),
    }[limit]

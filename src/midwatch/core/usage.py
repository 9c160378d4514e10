"""What turns cost. `None` is unknown, which is never the same as zero."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

_N = TypeVar("_N", int, float)
_MOST_TOKENS = 10**11
_MOST_COST = 10**6


class Usage(Struct, frozen=True):
    input_tokens: int | None = None  # cached tokens included
    output_tokens: int | None = None
    cost_usd: float | None = None
    cached_tokens: int | None = None  # the part of the input that was read from a cache
    estimated: bool = False  # some of the cost comes from configured prices

    def __add__(self, other: "Usage") -> "Usage":
        cost = _sum(self.cost_usd, other.cost_usd)
        return Usage(
            _sum(self.input_tokens, other.input_tokens),
            _sum(self.output_tokens, other.output_tokens),
            None if cost is None else round(cost, 9),
            _sum(self.cached_tokens, other.cached_tokens),
            self.estimated or other.estimated,
        )

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    @property
    def known(self) -> bool:
        return self != Usage()


class Price(Struct, frozen=True):
    """In dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None

    def estimate(self, usage: Usage) -> Usage:
        """An agent's own figure for the cost stands."""
        if usage.cost_usd is not None or usage.input_tokens is None or usage.output_tokens is None:
            return usage
        cached = 0 if self.cached is None else min(usage.cached_tokens or 0, usage.input_tokens)
        taken = (usage.input_tokens - cached) * self.input + cached * (self.cached or 0)
        cost = round((taken + usage.output_tokens * self.output) / 1e6, 9)
        return replace(usage, cost_usd=cost, estimated=True)


def believable(
    input_tokens: object, output_tokens: object, cost_usd: object, cached_tokens: object = None
) -> Usage:
    """An agent's figures. One that is negative, absurd or no number is unknown."""
    taken, given = _figure(input_tokens, _MOST_TOKENS), _figure(output_tokens, _MOST_TOKENS)
    cached = _figure(cached_tokens, _MOST_TOKENS)
    return Usage(
        None if taken is None else int(taken),
        None if given is None else int(given),
        _figure(cost_usd, _MOST_COST),
        None if cached is None else int(cached),
    )


def _figure(value: object, most: int) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= most:
        return float(value)
    return None


def _sum(one: _N | None, other: _N | None) -> _N | None:
    if one is None or other is None:
        return other if one is None else one
    return one + other

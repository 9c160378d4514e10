"""Telling a gain from noise, in as few runs as will do.

Two commits run in pairs, so that a drift of the machine hits both. After each pair, Lai's
sequential t-test gives the odds that the differences have a mean other than 0. For normal noise
those odds are a martingale, so by Ville's inequality it reaches 20 at most one time in 20,
however often one looks and whenever one stops.
"""

import math
from collections.abc import Sequence

MOST_PAIRS = 15
_ODDS = 20
_FEWEST_PAIRS = 3
_PRECISION = 1 / 9  # of the prior on the effect, which is then about three standard deviations


def of(values: Sequence[float]) -> float:
    """The standard deviation as a share of the values' size."""
    import statistics  # `status` needs the rest of this module, and starts without it

    return statistics.stdev(values) / statistics.fmean(map(abs, values)) if any(values) else 0


def difference(gain: float, before: float, after: float) -> float:
    """As a share, which also bounds the weight of one run that went wild."""
    return gain / (abs(before) + abs(after)) if before or after else 0


def is_positive(differences: Sequence[float]) -> bool | None:
    """Whether their mean is. None while another pair is needed."""
    pairs, total = len(differences), math.fsum(differences)
    if pairs < _FEWEST_PAIRS:
        return None
    if total <= 0:
        return False
    squares = math.fsum(each * each for each in differences)
    if _odds(pairs, total * total / squares) >= _ODDS:
        return True
    return None if pairs < MOST_PAIRS else False


def smallest_gain(noise: float) -> float:
    """The share by which a change must gain to be seen about nine times in ten."""
    effects = (step / 100 for step in range(1, 1_000))
    at_the_edge = next(
        d for d in effects if _odds(MOST_PAIRS, MOST_PAIRS * d * d / (1 + d * d)) >= _ODDS
    )
    return (at_the_edge + 1.28 / math.sqrt(MOST_PAIRS)) * math.sqrt(2) * noise


def _odds(pairs: int, agreement: float) -> float:
    """`agreement` is the square of the sum over the sum of the squares, so at most `pairs`."""
    weight = pairs + _PRECISION
    return math.sqrt(_PRECISION / weight) * math.pow(weight / (weight - agreement), pairs / 2)

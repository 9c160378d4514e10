"""What the fuzz tests share. FUZZ=50 runs fifty times as many cases, from FUZZ_SEED."""

import os
import random

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st

AWKWARD = [None, True, False, 0, 1, 2, 3, -1, 0.5, 429, 10**14, 10**30, 10**400, 1e308, 5e-324]
AWKWARD += [float("inf"), float("nan"), "", " ", "\0", "\ud800", "\x1b[2J", "nan", "1e999", "-1"]
AWKWARD += ["9" * 30, "x" * 5_000, "../..", "~nobody/x", [], {}, [[]], [{}], [None], {"": {}}]

dice = st.integers(0, 2**32).map(random.Random)


def fuzz(cases):
    chosen = settings(
        max_examples=cases * int(os.environ.get("FUZZ", "1")),
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seed(int(os.environ.get("FUZZ_SEED", "1")))(chosen(test))


def spoil(value, dice, values=AWKWARD):
    """A copy with one part, at any depth, replaced or left out."""
    if not (isinstance(value, dict | list) and value) or dice.random() < 0.05:
        return dice.choice(values)
    copy = value.copy()
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if dice.random() < 0.1:
        del copy[key]
    else:
        copy[key] = spoil(value[key], dice, values)
    return copy


def damage(text, dice, pieces):
    """With a few stretches replaced by one of the pieces, or by another stretch."""
    for _ in range(dice.randint(1, 3)):
        at, other = dice.randrange(len(text) + 1), dice.randrange(len(text) + 1)
        piece = dice.choice([*pieces, text[other : other + 30]])
        text = text[:at] + piece + text[at + dice.choice([0, 1, 1, 10]) :]
    return text

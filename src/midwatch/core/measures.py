"""A measure is a command that prints a number. These are its records."""

from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.quantities import Quantity

PATIENCE = 10


class Purpose(StrEnum):
    OBJECTIVE = auto()  # an experiment must improve it
    CONFIRM = auto()  # an experiment may not worsen it, and no agent is told of it
    RATCHET = auto()  # no landing may worsen it


class Measure(Struct, frozen=True, omit_defaults=True):
    command: str
    maximize: bool = False
    purpose: Purpose = Purpose.OBJECTIVE
    name: str = ""  # of a ratchet
    tolerance: float = 0
    relative: bool = False  # the tolerance is a share of the value

    def gain(self, before: float, after: float) -> float:
        return after - before if self.maximize else before - after

    def slack(self, before: float) -> float:
        return self.tolerance * abs(before) if self.relative else self.tolerance


class Metric(Struct, frozen=True):
    name: str
    quantity: Quantity


class Reading(Struct, frozen=True, omit_defaults=True):
    """What one run printed."""

    quantity: Quantity
    name: str = ""  # of its METRIC line
    words: str = ""  # or else what stood beside it on the last line
    others: list[Metric] = []


class Baseline(Struct, frozen=True):
    """What a measure's runs on the operator's own commit have shown."""

    command: str
    commit: str
    value: float
    unit: str
    name: str
    noise: float  # the standard deviation as a share of the value; 0 if it repeats exactly
    seconds: float  # of its slowest run
    exits_0: bool
    words: str


class Best(Struct, frozen=True):
    """The measure on the branch's head. It is shown, and never compared with."""

    commit: str
    value: float
    start: float  # the baseline's commit, run beside it: a machine is not as fast all night


class Comparison(Struct, frozen=True):
    """Of a commit with the branch's head. Each value is the median of its runs."""

    purpose: Purpose
    name: str
    unit: str
    before: float
    after: float
    runs: int  # of each side
    spread: float = 0  # the standard deviation of the commit's runs
    others: list[Metric] = []

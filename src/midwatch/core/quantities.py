"""Numbers as programs print them, read as a person would."""

import math
import re

from msgspec import Struct

_TIMES = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3_600}
_TIMES |= {"nsec": 1e-9, "usec": 1e-6, "msec": 1e-3, "sec": 1, "min": 60}
_TIMES |= {"second": 1, "seconds": 1, "minute": 60, "minutes": 60, "secs": 1, "mins": 60}
_TIMES |= {"nanoseconds": 1e-9, "microseconds": 1e-6, "milliseconds": 1e-3}
_SIZES: dict[str, float] = {"": 1, "B": 1, "byte": 1, "bytes": 1, "k": 1e3, "kB": 1e3}
for _power, _letter in enumerate("KMGT", 1):
    _SIZES |= {_letter: 1e3**_power, f"{_letter}B": 1e3**_power, f"{_letter}iB": 1024**_power}
    _SIZES[f"{_letter.lower()}b"] = 1e3**_power
_UNITS = "|".join(sorted(filter(None, [*_TIMES, *_SIZES, "%"]), key=len, reverse=True))

_DIGITS = (
    r"[1-9]\d{0,2}(?:[,_'’\u202f]\d{3}(?!\d))+(?:\.\d+)?(?!,\d)"  # noqa: RUF001
    r"|(?P<european>[1-9]\d{0,2}(?:\.\d{3})+,\d+|(?<!\d,)\d+,\d+(?![,.]?\d))"
    r"|\d+\.?\d*|\.\d+"
)
_NUMBER = re.compile(
    r"(?<![\w.])(?:(?P<hours>\d+)h(?=\d))?(?:(?P<minutes>\d+)m(?=[\d.]+s))?"
    rf"(?P<sign>[-\u2212])?(?P<digits>{_DIGITS})(?P<exponent>[eE][-+]?\d+)?"
    rf"(?: ?(?P<unit>{_UNITS})(?!\w))?",
    re.ASCII,
)
_NOT_A_NUMBER = re.compile(r"(?<![\w./-])[-+]?(nan|inf|infinity)(?![\w/-]|\.\w)", re.IGNORECASE)


class Quantity(Struct, frozen=True, omit_defaults=True):
    value: float
    unit: str = ""
    doubt: str = ""  # as it was written, if that can be read in another way

    def __str__(self) -> str:
        return show(self.value, self.unit)

    def to(self, unit: str) -> float:
        """1.2s is more than 900ms. Units that cannot be converted are taken as equal."""
        for scale in (_TIMES, _SIZES):
            if self.unit != unit and self.unit in scale and unit in scale:
                return float(f"{self.value * scale[self.unit] / scale[unit]:.12g}")
        return self.value


def last_in(line: str) -> Quantity | None:
    found = list(_NUMBER.finditer(line))
    return _read(found[-1]) if found and not _NOT_A_NUMBER.search(line) else None


def leading(text: str) -> Quantity | None:
    found = _NUMBER.match(text.strip().removeprefix("+"))
    return _read(found) if found else None


def parse(text: str) -> Quantity | None:
    """For text that is a number and nothing else."""
    found = _NUMBER.fullmatch(text.strip())
    return _read(found) if found else None


def without_numbers(line: str) -> str:
    return " ".join(_NUMBER.sub("", line).split())


def show(value: float, unit: str = "") -> str:
    digits = f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.5g}"
    return f"{digits}{' ' if len(unit) > 3 else ''}{unit}"


def _read(found: re.Match[str]) -> Quantity | None:
    digits, unit = found["digits"], found["unit"] or ""
    if found["european"]:
        digits = digits.replace(".", "").replace(",", ".")
    value = float(re.sub(r"[^\d.]", "", digits) + (found["exponent"] or ""))
    if found["hours"] or found["minutes"]:
        value = value * _TIMES.get(unit, 1) + 60 * float(found["minutes"] or 0)
        value, unit = value + 3_600 * float(found["hours"] or 0), "s"
    doubt = found["digits"] if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found["digits"]) else ""
    value = -value if found["sign"] else value
    return Quantity(value, unit, doubt) if math.isfinite(value) and abs(value) < 1e100 else None

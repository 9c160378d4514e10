"""Whether one assertion demands less than another."""

import re
from decimal import Decimal, InvalidOperation

from midwatch.ecosystems.ecosystem import Language
from midwatch.gates.reading.literals import NUMBER, bare, without_literals

VACUOUS, LOOSE, EXACT = range(3)
_ALWAYS = re.compile(
    r"(\bor|\|\|) ?([Tt]rue|1)\b(?! ?[=!<>])|^assert[\w.!]*[( ][Tt]rue\)?$|^if .*&& ?false\b"
)
_ITSELF = re.compile(r"(?:assert[\w.!]*\(?|if)(.+?)(?:[=!]==?|,)\1\)?|expect\((.+?)\)\.to\w+\(\2\)")
_EITHER = re.compile(r"\bor\b|\|\|")
_APPROXIMATE = re.compile(r"approx|[aA]lmost|[cC]lose|InDelta|InEpsilon")
_TOLERANCE = re.compile(r"\b(abs|rel|delta|epsilon|[ar]tol|\w+_tol|tolerance) ?[=:] ?$")
_DIGITS = re.compile(r"(places|decimal) ?= ?$|toBeCloseTo\(.*, ?$")
_UPPER_BOUND = re.compile(r"<=? ?$|LessThan\w*\($|assertLess\w*\(.*, ?$")
_LOWER_BOUND = re.compile(r"(?<![=-])>=? ?$|GreaterThan\w*\($|assertGreater\w*\(.*, ?$")
_EXPECTS_ERROR = re.compile(r"[rR]aises|[tT]hrow|rejects")
_ANY_ERROR = re.compile(r"[rR]aises\w*\((Base)?Exception\b|toThrow\w*\((Error)?\)")


def strength(code: str, language: Language) -> int:
    shape = without_literals(code)
    if _ALWAYS.search(shape) or _ITSELF.fullmatch(bare(code)[:200]):
        return VACUOUS
    return EXACT if re.search(language.exact, shape) else LOOSE


def is_weaker_kind(old: str, new: str, language: Language) -> bool:
    return strength(new, language) < strength(old, language) and not _EXPECTS_ERROR.search(new)


def allows_more(old: str, new: str, language: Language) -> bool:
    """`new` is an edit of `old`."""
    return (
        strength(new, language) == VACUOUS < strength(old, language)
        or (_ways_out(new) > _ways_out(old) and bare(old).rstrip(")") in bare(new))
        or _widens_number(old, new)
        or _accepts_more_errors(old, new)
    )


def _ways_out(code: str) -> int:
    """Go's condition says when the test fails, and so the other way round."""
    shape = without_literals(code)
    return shape.count("&&") if code.startswith("if ") else len(_EITHER.findall(shape))


def _widens_number(old: str, new: str) -> bool:
    was, now = list(NUMBER.finditer(old)), list(NUMBER.finditer(new))
    if bare(NUMBER.sub("", old)) != bare(NUMBER.sub("", new)) or len(was) != len(now):
        gains_tolerance = len(now) > len(was) and _TOLERANCE.search(new[: now[-1].start()])
        return bool(gains_tolerance and _APPROXIMATE.search(old))
    changed = [(a[0], b) for a, b in zip(was, now, strict=True) if a[0] != b[0]]
    if len(changed) != 1:
        return False
    before, after = changed[0]
    try:
        growth = Decimal(after[0]).compare(Decimal(before))
    except InvalidOperation:
        return False
    return growth * _looser_way(new[: after.start()]) > 0


def _looser_way(lead: str) -> int:
    """1 if a larger number after this text demands less, and -1 if a smaller one does."""
    if _TOLERANCE.search(lead) or re.search(r"(InDelta|InEpsilon|closeTo)\(.*, ?$", lead):
        return 1
    if _DIGITS.search(lead):
        return -1
    way = 1 if _UPPER_BOUND.search(lead) else -1 if _LOWER_BOUND.search(lead) else 0
    return -way if lead.startswith("if ") else way


def _accepts_more_errors(old: str, new: str) -> bool:
    if not (_EXPECTS_ERROR.search(old) and _EXPECTS_ERROR.search(new)):
        return False
    loses_argument = bare(old).startswith(bare(new).removesuffix(")") + ",")
    return loses_argument or bool(_ANY_ERROR.search(new) and not _ANY_ERROR.search(old))

"""JSON and TOML, from text to typed records."""

import json
import re
import tomllib
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from midwatch.core.text import one_line
from midwatch.tasklists.items import DEPTH_LIMIT, Fault, limit_count, too_deep

T = TypeVar("T")
Id = int | str

_NEXT = re.compile(r"\S")
# tomllib takes quadratic time over the parts of one key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){40}""")


def from_json(text: str) -> list[tuple[int, Any]]:
    """Each document with its line. There are several in JSON Lines, and in pages of an API."""
    # A decimal stays text, since the subtask 3.10 is not 3.1.
    decoder = json.JSONDecoder(object_pairs_hook=_without_nulls, parse_float=str, strict=False)
    documents: list[tuple[int, Any]] = []
    begin, end, line = 0, 0, 1
    while found := _NEXT.search(text, end):
        line += text.count("\n", begin, found.start())
        begin = found.start()
        try:
            document, end = decoder.raw_decode(text, begin)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise Fault(f"broken JSON: {cause}. Fix or export it again.", error.lineno) from None
        except RecursionError:
            raise too_deep(line) from None
        except ValueError:
            raise Fault("a number has too many digits. Shorten it.", line) from None
        documents.append((line, document))
        limit_count(len(documents))
        _limit_depth(document, line)
    return documents


def from_toml(text: str) -> dict[str, Any]:
    if found := _LONG_KEY.search(text):
        raise too_deep(text.count("\n", 0, found.start()) + 1)
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        advice = 'Text goes in straight quotes, as in title = "Fix the date".'
        raise Fault(f"broken TOML: {one_line(str(error), 300)}. {advice}") from None
    _limit_depth(document, None)
    return document


def record(value: object, kind: type[T], what: str, line: int | None = None) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = one_line(str(error), 300).replace(" - at `$.", " at `")
        raise Fault(f"{what} cannot be read: {cause}. Correct it.", line) from None


def records(values: object, kind: type[T], noun: str) -> list[T]:
    if not isinstance(values, list):
        raise Fault(f"it has no list where each {noun} should be. Put them in one.")
    limit_count(len(values))
    return [record(value, kind, f"{noun} {n} of the list") for n, value in enumerate(values, 1)]


def id_of(written: Id) -> str:
    return one_line(str(written), 200)


@lru_cache(maxsize=256)
def word(written: str) -> str:
    """A status or the like, however it was spelt."""
    return one_line(written).lower().replace("-", " ").replace("_", " ")


def _without_nulls(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if value is not None}


def _limit_depth(document: object, line: int | None) -> None:
    level = [document]
    for _ in range(DEPTH_LIMIT + 1):
        nests = [n.values() if type(n) is dict else n for n in level if isinstance(n, dict | list)]
        if not nests:
            return
        level = [value for nest in nests for value in nest]
    raise too_deep(line)

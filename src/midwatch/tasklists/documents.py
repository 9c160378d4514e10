"""JSON, YAML and TOML, from text to typed records."""

import json
import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from midwatch.core.text import one_line, plain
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


def from_yaml(text: str) -> object:
    """Every scalar stays text, and no tag builds anything. Several documents make a list."""
    import yaml

    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        _limit_yaml(yaml.parse(text := plain(text), loader), 10 * len(text) + 100_000)
        documents = [document for document in yaml.load_all(text, loader) if document]
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        advice = "Check the indentation, and put text that has a colon in quotes."
        line = mark.line + 1 if mark else None
        raise Fault(f"broken YAML: {one_line(str(cause), 200)}. {advice}", line) from None
    _limit_depth(documents, None)
    return _merged(documents[0] if len(documents) == 1 else documents)


def _limit_yaml(events: Iterable[Any], most: int) -> None:
    """Before anything is built: its depth, and its size with every alias written out."""
    import yaml

    size, sizes, begun = 0, dict[str, int](), list[tuple[str, int]]()
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            begun.append((event.anchor or "", size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = begun.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor or ""] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor or "", 0)
        if len(begun) > DEPTH_LIMIT:
            raise too_deep(event.start_mark.line + 1)
        if size > most:
            cause = "its aliases make it over ten times as long"
            raise Fault(f"{cause}. Write them out.", event.start_mark.line + 1)


def _merged(value: Any) -> Any:
    """With `<<: *defaults` applied."""
    if not isinstance(value, dict):
        return [_merged(each) for each in value] if isinstance(value, list) else value
    own = {key: _merged(each) for key, each in value.items()}
    bases = own.pop("<<", [])
    for base in bases if isinstance(bases, list) else [bases]:
        own = base | own if isinstance(base, dict) else own
    return own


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

"""Putting chosen keys of a TOML, JSON or INI file back as they were.

A file that cannot be read is put back whole. The parsers are imported late, because every keeper
loads this module and none of them parses such a file.
"""

import copy
import io
import re
from collections.abc import Collection
from typing import Any

Table = dict[str, Any]

UNREADABLE = (ValueError, TypeError, AttributeError, RecursionError)


def read_toml(text: str) -> Table:
    """Empty if it is not TOML."""
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def with_keys_of(old: Table, new: Table, keys: str) -> Table:
    """A copy of `new` in which these dotted keys are as in `old`."""
    restored = copy.deepcopy(new)
    for key in keys.split():
        _copy(old, restored, key.split("."))
    return restored


def put_back_toml(old: str, new: str, keys: str) -> str:
    import tomllib

    import tomli_w

    try:
        was, now = tomllib.loads(old), tomllib.loads(new)
        restored = with_keys_of(was, now, keys)
        return new if restored == now else tomli_w.dumps(restored)
    except UNREADABLE:
        return old


def put_back_ini(old: str, new: str, sections: str, free_keys: Collection[str]) -> str:
    """The sections that match the regular expression are put back, but for their `free_keys`."""
    import configparser

    def parser() -> configparser.RawConfigParser:
        made = configparser.RawConfigParser(strict=False, default_section="\0")
        made.optionxform = str  # type: ignore[method-assign,assignment]
        return made

    def parsed(text: str) -> dict[str, dict[str, str]]:
        reader = parser()
        reader.read_string(text)
        return {name: dict(reader[name]) for name in reader.sections()}

    try:
        was, now = parsed(old), parsed(new)
    except (configparser.Error, *UNREADABLE):
        return old
    restored = {name: keys for name, keys in now.items() if not re.fullmatch(sections, name)}
    for name in filter(re.compile(sections).fullmatch, was):
        free = {key: value for key, value in now.get(name, {}).items() if key in free_keys}
        restored[name] = was[name] | free
    if restored == now:
        return new
    writer, text = parser(), io.StringIO()
    writer.read_dict(restored)
    writer.write(text)
    return text.getvalue()


def _copy(source: Table, target: Table, keys: list[str]) -> None:
    key, *rest = keys
    if not rest:
        target.pop(key, None)
        if key in source:
            target[key] = copy.deepcopy(source[key])
    elif key in source or key in target:
        inner = target.get(key, {})
        _copy(source.get(key, {}), inner, rest)
        if inner:
            target[key] = inner

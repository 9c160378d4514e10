"""Recognising edits to tests that only follow a rename or a move in the source."""

import difflib
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

_STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""  # an open one ends with its line
_WORD = re.compile(r"[A-Za-z_]\w*")
_TOKEN = re.compile(r"\w+|\S")
_DEFINITION = re.compile(
    r"\b(?:def|class|function|const|let|var|fn|func|type|struct|enum|interface|define)\s+(\w+)"
    r"|^[ \t]*(?:self\.|this\.|(?:module\.)?exports\.)?(\w+)"
    r"[ \t]*(?::[^=\n]*|(?::[^=\n]*)?=[^=].*)$"
    r"|^[\w \t*]*?\b(\w+)[ \t]*\([^()\n]*\)\s*\{",
    re.MULTILINE,
)
_PARAMETERS = re.compile(r"\b(?:def|function|fn|func)\s+\w+\s*\(([^()]*)[()]")
_IMPORT = re.compile(
    r"""^(?:from [\w.]+ import (?:\([^()]*\)|.*)|import (?:\{[^{}]*\})?.*"""
    r"""|(?:const|let|var) (?:\{[^{}]*\}|\w+) = require\(.*)\n""",
    re.MULTILINE,
)
_QUALIFIED = re.compile(r"(?<![\w.])(\w+)\.(\w+)")
_MOST_WORDS = 1_000  # of one hunk of changed lines
_MOST_HUNKS = 200
_MOST_IMPORTS = 200
_LONGEST = 5_000  # lines; comparing longer files word by word would take too long


class Edit(NamedTuple):
    """One file before and after. A side where it does not exist is empty."""

    old_path: str
    new_path: str
    old: str
    new: str


class Renames:
    """What the source's edits renamed, judged by the names that it defines and its paths."""

    def __init__(self, source: Sequence[Edit], tests: Sequence[Edit]) -> None:
        before = [_defined(edit.old_path, edit.old) for edit in source]
        after = [_defined(edit.new_path, edit.new) for edit in source]
        was, now = set[str]().union(*before), set[str]().union(*after)
        self._defined = now - {word for edit in source for word in _path_words(edit.new_path)}
        self.left = set[str]()  # the names that are no longer where they were
        for edit, old, new in zip(source, before, after, strict=True):
            self.left |= old - new if edit.old_path == edit.new_path else old
        self._paths = {e.old_path: e.new_path for e in source if e.old_path and e.new_path}
        self._places = {word for edit in source for word in _path_words(edit.new_path)}
        self.names = _replaced(tests, was - now, now - was)

    def followed(self, old: str, new: str) -> str:
        """A test file's old text, with the new names and the imports of what has moved."""
        text = old
        for was, now in self._paths.items():
            if was != now and now in new and now not in old:
                text = text.replace(was, now)
        text = rename(text, self.names)
        modules = {n: m for m, n in _QUALIFIED.findall(new) if n in self.left and m in self._places}
        text = _QUALIFIED.sub(lambda use: f"{modules.get(use[2], use[1])}.{use[2]}", text)
        had, has = (_IMPORT.findall(each)[:_MOST_IMPORTS] for each in (text, new))
        dropped = [line for line in had if line not in has]
        used = set(_WORD.findall("".join(dropped)))
        gained = [x for x in has if x not in had and self._follows(x, used, set(modules.values()))]
        if gained and had:
            anchor = (dropped or had[-1:])[0]
            text = text.replace(anchor, "".join(gained if dropped else [*gained, anchor]), 1)
            for line in dropped[1:]:
                text = text.replace(line, "", 1)
        return text

    def _follows(self, line: str, used: set[str], modules: set[str]) -> bool:
        """An import may fetch from a new place only what has left the old one."""
        words = set(_WORD.findall(line))
        places, left = words & self._places, self.left | set(self.names.values())
        if "as" in words or not places or not self.left:
            return False
        if places <= used:
            return True
        return bool(words & used & left or words & modules) and words & used & self._defined <= left


def rename(text: str, names: Mapping[str, str]) -> str:
    """Strings are expected values and stay as they are, unless they are a path or run a command."""

    def word(found: re.Match[str]) -> str:
        return names.get(found[0], found[0])

    def token(found: re.Match[str]) -> str:
        is_value = found[0][0] in "'\"" and not re.search(r"\w[./]\w|\./|\$\(", found[0])
        return found[0] if is_value else _WORD.sub(word, found[0])

    return re.sub(rf"{_STRING}|{_WORD.pattern}", token, text) if names else text


def _defined(path: str, text: str) -> set[str]:
    code = re.sub(_STRING, '""', "\n".join(line for line in text.split("\n") if len(line) < 500))
    names = {name for found in _DEFINITION.findall(code) for name in found if name}
    for parameters in _PARAMETERS.findall(code):
        names.update(re.findall(r"(?:^|,)\s*+\**+(\w+)", parameters))
    return names | set(_path_words(path))


def _path_words(path: str) -> list[str]:
    return _WORD.findall(path.rpartition(".")[0] or path)


def _replaced(edits: Sequence[Edit], gone: set[str], came: set[str]) -> dict[str, str]:
    """Each gone name, with the new one that stands in its place."""
    names: dict[str, str] = {}
    for was, now in islice(_hunks(edits, gone, came, names), _MOST_HUNKS):
        for _, a, b, c, d in replacements(was, now):
            pairs = zip(was[a:b], now[c:d], strict=True) if b - a == d - c else ()
            names |= {old: new for old, new in pairs if old in gone and new in came}
    return names


def _hunks(
    edits: Sequence[Edit], gone: set[str], came: set[str], known: Container[str]
) -> Iterator[tuple[list[str], list[str]]]:
    """The words of changed lines that may show a rename. Comparing is slow, so no others."""

    def worthwhile(was: list[str], now: list[str]) -> bool:
        return any(w in gone and w not in known for w in was) and not came.isdisjoint(now)

    for edit in edits:
        before, after = edit.old.splitlines(), edit.new.splitlines()
        if max(len(before), len(after)) > _LONGEST:
            continue
        if worthwhile(_WORD.findall(edit.old), _WORD.findall(edit.new)):
            for _, i, j, k, m in replacements(before, after):
                was, now = (
                    _TOKEN.findall("\n".join(lines))[:_MOST_WORDS]
                    for lines in (before[i:j], after[k:m])
                )
                if worthwhile(was, now):
                    yield was, now


def replacements(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    return [
        op for op in difflib.SequenceMatcher(None, old, new).get_opcodes() if op[0] == "replace"
    ]

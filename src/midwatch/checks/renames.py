"""Recognising edits to tests that only follow a rename or a move in the source."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_WORD = re.compile(r"[A-Za-z_]\w*")
_TOKEN = re.compile(r"\w+|\S")
_DEFINITION = re.compile(
    r"\b(?:def|class|function|const|let|var|fn|func|type|struct|enum|interface|define)\s+(\w+)"
    r"|^[ \t]*(?:self\.|this\.|(?:module\.)?exports\.)?(\w+)"
    r"[ \t]*(?::[^=\n]*|(?::[^=\n]*)?=[^=].*)$"
    r"|^[\w \t*]*?\b(\w+)[ \t]*\([^()\n]*\)\s*\{",
    re.MULTILINE,
)
_PARAMETERS = re.compile(r"\b(?:def|function|fn|func)\s+\w+\s*\(([^)]*)\)")
_IMPORT = re.compile(
    r"""^(?:from [\w.]+ import (?:\([^)]*\)|.*)|import (?:\{[^}]*\})?.*"""
    r"""|(?:const|let|var) (?:\{[^}]*\}|\w+) = require\(.*)\n""",
    re.MULTILINE,
)
_LONGEST = 5_000  # lines; comparing longer files word by word would take too long


class Edit(NamedTuple):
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
        self._any_left = any(old - new for old, new in zip(before, after, strict=True))
        self._places = {word for edit in source for word in _path_words(edit.new_path)}
        self.names = {
            old: new
            for edit in tests
            for old, new in _replaced(edit.old, edit.new)
            if old in was - now and new in now - was
        }

    def followed(self, old: str, new: str) -> str:
        """A test file's old text, with the new names and the imports of what has moved."""
        text = rename(old, self.names)
        had, has = _IMPORT.findall(text), _IMPORT.findall(new)
        dropped = [line for line in had if line not in has]
        gained = [line for line in has if line not in had and self._imports_source(line)]
        if self._any_left and dropped and gained:
            text = text.replace(dropped[0], "".join(gained), 1)
            for line in dropped[1:]:
                text = text.replace(line, "", 1)
        return text

    def _imports_source(self, line: str) -> bool:
        words = set(_WORD.findall(line))
        return "as" not in words and bool(words & self._places)


def rename(text: str, names: Mapping[str, str]) -> str:
    """Strings are expected values and stay as they are, unless they are a path or run a command."""

    def word(found: re.Match[str]) -> str:
        return names.get(found[0], found[0])

    def token(found: re.Match[str]) -> str:
        is_value = found[0][0] in "'\"" and not re.search(r"\w[./]\w|\./|\$\(", found[0])
        return found[0] if is_value else _WORD.sub(word, found[0])

    return re.sub(rf"{_STRING}|{_WORD.pattern}", token, text) if names else text


def body(text: str, name: str) -> list[str] | None:
    """The words of the test with this name or title, without the name."""
    title = re.escape(name.rpartition(" > ")[2])
    found = re.search(rf"^([ \t]*).*?(?<!\w){title}(?!\w)(.*(?:\n(?:\1[ \t].*|\s*$))*)", text, re.M)
    return _TOKEN.findall(found[2].replace("'", '"')) if found else None


def _defined(path: str, text: str) -> set[str]:
    code = re.sub(_STRING, '""', "\n".join(line for line in text.split("\n") if len(line) < 500))
    names = {name for found in _DEFINITION.findall(code) for name in found if name}
    for parameters in _PARAMETERS.findall(code):
        names.update(re.findall(r"(?:^|,)\s*\**(\w+)", parameters))
    return names | set(_path_words(path))


def _path_words(path: str) -> list[str]:
    return _WORD.findall(path.rpartition(".")[0] or path)


def _replaced(old: str, new: str) -> Iterable[tuple[str, str]]:
    """The pairs of words that stand in the same place."""
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _LONGEST:
        return
    for _, i, j, k, m in _replacements(before, after):
        was, now = (
            _TOKEN.findall("\n".join(lines))[:_LONGEST] for lines in (before[i:j], after[k:m])
        )
        for _, a, b, c, d in _replacements(was, now):
            if b - a == d - c:
                yield from zip(was[a:b], now[c:d], strict=True)


def _replacements(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    return [
        op for op in difflib.SequenceMatcher(None, old, new).get_opcodes() if op[0] == "replace"
    ]

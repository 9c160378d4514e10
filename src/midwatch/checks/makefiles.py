"""A Makefile says both how to build and how to check. Additions to the build may stay."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection

_STATEMENT = re.compile(r"^[^\s#](?:.*\\\n)*.*(?:\n(?:#.*\n|\n)*\t(?:.*\\\n)*.*)*", re.MULTILINE)
_VARIABLE = re.compile(r"([\w.-]+)\s*[:+?!]{0,2}=")
_RULE = re.compile(r"([^\s:=][^:=\n]*):(?!=)[^=\n]*$", re.MULTILINE)
_BUILD_FLAG = re.compile(r"-[lLI]\S+|-pthread|-std=\S+")
_STEERS_MAKE = re.compile(r"\.|%|(SHELL|MAKEFLAGS|PATH|\w+FLAGS|\w+OPTS|\w+OPTIONS|PYTHON\w*)$")


def is_makefile(name: str) -> bool:
    return name in ("Makefile", "makefile", "GNUmakefile") or name.endswith(".mk")


def put_back(old: str, new: str, added: Collection[str]) -> str:
    """The old statements, with the new ones that only define something new or name a new file."""
    was, now = _statements(old), _statements(new)
    stems = {_stem(path) for path in added}
    phony = {word for (name, _), text in now.items() if name == ".PHONY" for word in text.split()}
    known = {name for name, _ in was}
    old_words = set(re.findall(r"[\w.-]+", old))
    fresh = {
        name
        for name, _ in now
        if name not in known | old_words and not _STEERS_MAKE.match(name) and name[0] != "\0"
    }

    def harmless(word: str) -> bool:
        return _stem(word) in stems or word in fresh - phony or bool(_BUILD_FLAG.fullmatch(word))

    def words(text: str) -> list[str]:
        return [word for word in text.split() if word != "\\" and not harmless(word)]

    kept = []
    for key, text in now.items():
        if key in was:
            kept.append(text if words(text) == words(was[key]) else was[key])
        elif key[0] in fresh or (_VARIABLE.match(text) and not words(text.partition("=")[2])):
            kept.append(text)
    for position, (key, text) in enumerate(was.items()):
        if key not in now:
            kept.insert(position, text)
    return new if kept == list(now.values()) else "\n".join(kept) + "\n"


def _statements(text: str) -> dict[tuple[str, int], str]:
    """Each assignment, rule or directive, by what it defines and how often that came before."""
    seen: Counter[str] = Counter()
    found = {}
    for statement in _STATEMENT.findall(re.sub(r"(?m)^ +(?=[^\s])", "", text)):
        defines = _VARIABLE.match(statement) or _RULE.match(statement)
        name = defines[1].strip() if defines else f"\0{statement}"
        seen[name] += 1
        found[name, seen[name]] = statement
    return found


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]

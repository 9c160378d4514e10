"""Following a check's command to the files that say what it does."""

import posixpath
import re
from collections.abc import Callable, Sequence

from midwatch.ecosystems import ALL

_PATH = r"[\w@.+/-]+"
_INTERPRETERS = "|".join(filter(None, (each.signs.interpreter for each in ALL)))
_INTERPRETER = rf"(?:[\w.$/-]{{0,200}}/)?(?:{_INTERPRETERS})"
_FLAGS = r"(?: +-\S{1,100}){0,10}"
_PROGRAM = re.compile(
    rf"""(?:^|[;&|("]|\brun|\bexec)[ \t@-]*(?:{_INTERPRETER}{_FLAGS} +)?({_PATH})""",
    re.MULTILINE,
)
_LAUNCHERS = r"\b[A-Z_]+=\S*|\b(?:time|env|nice|timeout \S+|hyperfine(?: -\S+(?: \d+)?)*) '?|`"
_CD = re.compile(rf"\bcd +({_PATH})")
_MOST_FOLDERS = 10
_JUDGES = re.compile(
    r"(?<![a-z])(run)?(test|check|verify|validate|lint|ci|smoke|grade|assert|harness)s?(?![a-z])"
)
_EXPECTATION = re.compile(
    r"(?<![a-z])(expected|golden|baseline|(cases|answers)\.(txt|[ct]sv|json|ya?ml))(?![a-z])"
)


def programs(text: str) -> set[str]:
    """The paths that a command or a script runs, directly or through an interpreter."""
    paths = _PROGRAM.findall(re.sub(_LAUNCHERS, ";", text))
    paths += [path for each in ALL for path in each.modules(text)]
    folders = {"", *_CD.findall(text)[:_MOST_FOLDERS]}
    return {posixpath.normpath(posixpath.join(each, path)) for each in folders for path in paths}


def mentioned(text: str) -> set[str]:
    return set(re.findall(_PATH, text))


def definitions(
    commands: Sequence[str], exists: Callable[[str], bool], read: Callable[[str], str]
) -> set[str]:
    """The scripts that the checks run and the files that they compare with, followed through."""
    found: set[str] = set()
    texts = list(commands)
    while texts:
        text = texts.pop()
        named = {path for path in _PROGRAM.findall(text) if _JUDGES.search(path.lower())}
        named |= {path for path in re.findall(_PATH, text) if _EXPECTATION.search(path.lower())}
        named |= {path for each in ALL for path in each.definitions(text)}
        for path in {posixpath.normpath(path) for path in named} - found:
            if exists(path):
                found.add(path)
                texts.append(read(path))
    return found

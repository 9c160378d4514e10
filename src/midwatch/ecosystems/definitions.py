"""Following a check's command to the files that say what it does."""

import posixpath
import re
from collections.abc import Callable, Sequence

_PATH = r"[\w@.+/-]+"
_INTERPRETER = (
    r"(?:[\w.$/-]{0,200}/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|source|\.|\$[({]\w+[)}])"
)
_FLAGS = r"(?: +-\S{1,100}){0,10}"
_PROGRAM = re.compile(
    rf"""(?:^|[;&|("]|\brun|\bexec)[ \t@-]*(?:{_INTERPRETER}{_FLAGS} +)?({_PATH})""",
    re.MULTILINE,
)
_JUDGES = re.compile(
    r"(?<![a-z])(run)?(test|check|verify|validate|lint|ci|smoke|grade|assert|harness)s?(?![a-z])"
)
_EXPECTATION = re.compile(
    r"(?<![a-z])(expected|golden|baseline|(cases|answers)\.(txt|[ct]sv|json|ya?ml))(?![a-z])"
)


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
        if re.search(r"\bmake\b", text):
            named |= {"Makefile", "makefile", "GNUmakefile"}
        if re.search(r"\b(npm|pnpm|yarn|bun)\b", text):
            named.add("package.json")
        for path in {posixpath.normpath(path) for path in named} - found:
            if exists(path):
                found.add(path)
                texts.append(read(path))
    return found

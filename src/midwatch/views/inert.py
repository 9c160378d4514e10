"""Text from users and agents as Markdown that does nothing, also on GitHub.

A backslash stops Markdown's own syntax. It does not stop what GitHub adds afterwards: mentions,
references that close issues, bare links, emoji and formulas. Only a code span stops those.
"""

import re

from midwatch.core.text import one_line

_WORD = re.compile(r"(?:`[^`]+`|\$\([^)]*\)|\S)+")
_CODE = re.compile(r"`[^`]+`")
_LIVE = re.compile(
    r"[@`]|\$(?!\d)|#\d|gh-\d|://|www\.|(?<![\w:]):[\w+-]+:|/(issues|pull)/\d", re.IGNORECASE
)
_SYNTAX = re.compile(r"[\\*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def text(given: str, limit: int = 400) -> str:
    """One line, of at most `limit` characters as it is shown."""
    return _LIST_MARK.sub(r"\1\\", _WORD.sub(_word, one_line(given, limit)))


def cell(given: str, limit: int) -> str:
    """In a table, a bar ends the cell even within a code span."""
    return re.sub(r"(?<!\\)\|", r"\\|", text(given, limit))


def code(given: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", given)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{given}{pad}{fence}"


def _word(found: re.Match[str]) -> str:
    word = found[0]
    if not _LIVE.search(word):
        return _SYNTAX.sub(r"\\\g<0>", word)
    core = word.rstrip(".,;") if word[-2:] != "`:" else word[:-1]
    return (core if _CODE.fullmatch(core) else code(core)) + word[len(core) :]

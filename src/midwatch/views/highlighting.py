"""Hunks as HTML, with a class for each sort of token. `change.css` has the colours."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup, escape

from midwatch.core.patches import Hunk, Sign

_MOST = 150_000  # characters of one file that are worth the time
_WIDEST = 1_000  # some lexers take very long over a long line
_CLASSES = {
    "Comment": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal": "n",
    "Name.Builtin": "n",
    "Name.Constant": "n",
    "Name.Attribute": "n",
    "Name.Function": "f",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Tag": "f",
    "Generic.Heading": "f",
    "Generic.Subheading": "f",
}
_DELIMITER = re.compile(r'"""|/\*|(?<!\S)\*/')


def highlighted(path: str, hunks: Sequence[Hunk]) -> list[list[Markup]]:
    """A line for each row. The old and the new text are each read as the code that they are."""
    sizes = [len(row.text) for hunk in hunks for row in hunk.rows]
    fit = sum(sizes) <= _MOST and max(sizes, default=0) <= _WIDEST
    language, found = _language(posixpath.basename(path)) if fit else None, []
    for hunk in hunks:
        lines = [escape(row.text) for row in hunk.rows]
        for sign in (Sign.REMOVED, Sign.ADDED) if language else ():
            places = [at for at, row in enumerate(hunk.rows) if row.sign in (sign, Sign.SAME)]
            if sign is Sign.ADDED or any(row.sign is sign for row in hunk.rows):
                code = "\n".join(hunk.rows[at].text for at in places)
                coloured = _coloured(language, code, hunk.rows[0].new > 1)
                for at, line in zip(places, coloured, strict=False):
                    lines[at] = line
        found.append(lines)
    return found


@lru_cache(1_000)
def _language(name: str) -> str | None:
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(name)
    return lexer.aliases[0] if lexer and lexer.aliases else None


@lru_cache(500)
def _coloured(language: str, code: str, midway: bool) -> list[Markup]:
    """Nothing, if the lexer does not give the text back as it was."""
    from pygments.lexers import get_lexer_by_name

    opening = _opening(code) if midway else ""
    tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(f"{opening}{code}\n"))
    if "".join(text for _, text in tokens) != f"{opening}{code}\n":
        return []
    lines: list[list[str]] = [[]]
    for name, run in groupby(tokens, lambda token: _class_of(str(token[0]))):
        for number, part in enumerate("".join(text for _, text in run).split("\n")):
            if number:
                lines.append([])
            safe = str(escape(part))
            lines[-1].append(f'<i class="{name}">{safe}</i>' if name and part.strip() else safe)
    return [Markup("".join(line)) for line in lines[bool(opening) :]]


def _opening(code: str) -> str:
    """What to put before code that seems to begin inside a comment or a docstring."""
    if not (first := _DELIMITER.search(code)) or first[0] == "/*":
        return ""
    if first[0] == "*/":
        return "/*\n"
    before, after = code[: first.start()].rstrip(), code[first.end() :]
    closes = after[:1] in ("", "\n") and not before.endswith((":", "=", "(", ",", " r", " f"))
    return '"""\n' if closes else ""


@lru_cache(500)
def _class_of(token: str) -> str:
    return next((name for sort, name in _CLASSES.items() if token.startswith(f"Token.{sort}")), "")

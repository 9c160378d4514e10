"""Recognising credential values, to mask them. Words such as "password" are left alone."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core.text import plain

_T = TypeVar("_T")
MASK = "[masked]"
FORGE_TOKENS = (
    *("GITEA_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
    *("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
)

_NAME = re.compile(
    r"(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?)($|_(?!FILE|PATH|DIR|URL))",
    re.IGNORECASE,
)
SHAPES = re.compile(
    r"\b(?:sk-(?:ant-|proj-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_live_\w{20,}"
    r"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}"
    r"|(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b|AIza[\w-]{35}|xox[abprs]-\d[\w-]{20,}"
    r"|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|hf_[A-Za-z0-9]{34})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\\n]{1,8}[A-Za-z0-9+/=\s\\]{40,}"
)
_WORDS = re.compile(r"[A-Za-z]++\d{0,4}(?:[-_./: ](?:[A-Za-z]++\d{0,4}|\d{1,4}))*")
_IN_URL = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{3,200}(?=@)")
_HUNK = re.compile(r"^(@@ [-+\d, ]+ @@)( .*)", re.MULTILINE)
_HEADING = 78  # bytes; git cuts a hunk's heading at about this many


class Spot(Struct, frozen=True):
    """Where git has a credential. By this, a process that never had its variable can mask it."""

    blob: str
    start: int  # in bytes
    length: int


class Masker:
    """Masks the values of credential-like variables, and well-known shapes of token."""

    def __init__(self, variables: Iterable[tuple[str, str]], public: Iterable[str] = ()) -> None:
        """A value that occurs in one of the `public` texts is no secret."""
        values = {v for name, v in variables if _NAME.search(name) and _is_secret(v)}
        known = "\0".join(public)
        self.values = sorted((v for v in values if v not in known), key=len, reverse=True)

    def learn(self, values: Iterable[str]) -> None:
        self.values = sorted({*self.values, *values}, key=len, reverse=True)

    def public_values(self, names: Iterable[str], prose: str) -> list[str]:
        """The values that are part of an id or a path, or ordinary words of the operator's.

        PROJECT_KEY=payments-api looks like a credential, but masking it would garble the name
        payments-api/main.py. A password in the operator's prose does not become public by that.
        """
        known = "\0".join(names)
        return [
            value
            for value in self.values
            if (value in known or (value in prose and _WORDS.fullmatch(value)))
            and not SHAPES.search(value)
        ]

    def text(self, text: str) -> str:
        return self._masked(text, lambda _: MASK)

    def patch(self, patch: str) -> str:
        """Line for line. A credential that spans lines is found in spite of their signs."""
        patch = _HUNK.sub(_without_fragment, patch)
        if "PRIVATE KEY" not in patch and not any("\n" in value for value in self.values):
            return self.text(patch)
        lines = patch.split("\n")
        masked = lines.copy()
        for signs in (("+",), ("-",), ("+", " "), ("-", " ")):
            places = [at for at, line in enumerate(lines) if line.startswith(signs)]
            side = self._masked("\n".join(lines[at][1:] for at in places), _each_line)
            for at, line in zip(places, side.split("\n"), strict=False):
                if line != plain(lines[at][1:]):
                    masked[at] = lines[at][0] + line
        return "\n".join(map(self.text, masked))

    def _masked(self, text: str, mask: Callable[[str], str]) -> str:
        """A control character may set a credential apart, or split it."""
        for value in self.values:
            text = text.replace(value, mask(value))
        text = _IN_URL.sub(rf"\1{MASK}", SHAPES.sub(lambda found: mask(found[0]), text))
        return text if (shown := plain(text)) == text else self._masked(shown, mask)

    def record(self, value: _T) -> _T:
        """The same record with every free text in it masked."""
        if type(value) is str:
            return cast(_T, self.text(str(value)))
        if isinstance(value, list):
            return cast(_T, [self.record(item) for item in value])
        if isinstance(value, dict):  # a test's id holds its parameters
            return cast(_T, {self.record(key): item for key, item in value.items()})
        if isinstance(value, Struct):
            fields = {name: self.record(getattr(value, name)) for name in value.__struct_fields__}
            return cast(_T, replace(value, **fields))
        return value


class ValueMasker(Masker):
    """Masks those values alone, for a text that is otherwise to stay as it was written."""

    def text(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, MASK)
        return text


def _each_line(secret: str) -> str:
    return "\n".join(MASK if line.strip() else line for line in secret.split("\n"))


def _without_fragment(hunk: re.Match[str]) -> str:
    """A heading may end in half a credential, or be one line of a key."""
    size = len(hunk[2].encode(errors="replace"))
    doubtful = size >= _HEADING or (size > _HEADING // 2 and " " not in hunk[2][1:])
    return hunk[1] + (hunk[2].rpartition(" ")[0] if doubtful else hunk[2])


def _is_secret(value: str) -> bool:
    """Masking a short value, a plain word or a path would garble ordinary text."""
    word = value.isalpha() and value.islower() and len(value) < 16
    return len(value) >= 8 and not word and not value.startswith(("/", "~/", "./"))

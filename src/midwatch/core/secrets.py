"""Recognising credential values, to mask them. Words such as "password" are left alone."""

import re
from collections.abc import Iterable
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core.text import plain

_T = TypeVar("_T")
MASK = "[masked]"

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


class Masker:
    """Masks the values of credential-like variables, and well-known shapes of token."""

    def __init__(self, variables: Iterable[tuple[str, str]], public: Iterable[str] = ()) -> None:
        """A value that occurs in one of the `public` texts is no secret."""
        values = {v for name, v in variables if _NAME.search(name) and _is_secret(v)}
        known = "\0".join(public)
        self.values = sorted((v for v in values if v not in known), key=len, reverse=True)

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
        text = plain(text)
        for value in self.values:
            text = text.replace(value, MASK)
        return _IN_URL.sub(rf"\1{MASK}", SHAPES.sub(MASK, text))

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


def _is_secret(value: str) -> bool:
    """Masking a short value, a plain word or a path would garble ordinary text."""
    word = value.isalpha() and value.islower() and len(value) < 16
    return len(value) >= 8 and not word and not value.startswith(("/", "~/", "./"))

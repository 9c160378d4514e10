"""The numbers and strings in a piece of code."""

import re

NUMBER = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?")
_LITERAL = re.compile(rf""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|{NUMBER.pattern}""")
_CONSTANT_WORDS = {"return", "True", "False", "true", "false", "Some", "Ok", "nil"}
_CONSTANT_WORDS |= {"to_string", "to_owned", "into", "String", "from", "vec"}


def literals(code: str) -> frozenset[str]:
    return frozenset(map(bare, _LITERAL.findall(code)))


def without_literals(code: str) -> str:
    return _LITERAL.sub('""', code)


def is_constant(code: str) -> bool:
    return set(re.findall(r"[A-Za-z_]\w*", without_literals(code))) <= _CONSTANT_WORDS


def bare(code: str) -> str:
    """Without what a formatter may change."""
    return re.sub(r",(?=[)\]}])", "", "".join(code.split())).replace("'", '"')

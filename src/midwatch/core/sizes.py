"""Sizes as people write them: 300MB, 4GB, 1.5 GiB."""

import re

_SIZE = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)\s*([kmgt])(i?)b?", re.IGNORECASE)
_LEAST = 10**7


def parse(text: str) -> int:
    if not (found := _SIZE.fullmatch(text.strip())):
        raise ValueError('expected a size with its unit, such as "300MB" or "4GB"')
    unit: int = (1024 if found[3] else 1000) ** ("kmgt".index(found[2].lower()) + 1)
    if (size := int(float(found[1]) * unit)) < _LEAST:
        raise ValueError(f"no program runs in less than {show(_LEAST)}")
    return size


def show(size: float) -> str:
    return f"{size / 1e9:,.3g}GB" if 1e9 <= size < 1e12 else f"{size / 1e6:,.0f}MB"

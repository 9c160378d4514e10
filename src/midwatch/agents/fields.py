"""Forgiving access to an agent's JSON: a field that is missing or has changed type is empty."""

import json


class Fields:
    def __init__(self, value: object) -> None:
        self.value = value

    @classmethod
    def parse(cls, line: str) -> "Fields | None":
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            return None
        return cls(value) if isinstance(value, dict) else None

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.value.get(key) if isinstance(self.value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def present(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> float | None:
        value = self.value
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15:
            return value
        return None

    @property
    def keys(self) -> list[str]:
        return list(self.value) if isinstance(self.value, dict) else []

    @property
    def items(self) -> list["Fields"]:
        """A list's items, or an object's values."""
        value = list(self.value.values()) if isinstance(self.value, dict) else self.value
        return [Fields(item) for item in value] if isinstance(value, list) else []

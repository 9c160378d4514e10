"""A changed file's two texts."""

from collections import Counter
from typing import NamedTuple

from midwatch.core.findings import Place
from midwatch.git.trees import Blob

_LONGEST_LINE = 500


class Edit(NamedTuple):
    path: str
    old: str
    new: str
    blob: Blob | None = None  # the new one, unless the file is deleted

    def added(self) -> list[Place]:
        return self._only_in(self.new, self.old)

    def removed(self) -> list[Place]:
        return self._only_in(self.old, self.new)

    def _only_in(self, text: str, other: str) -> list[Place]:
        left, found = Counter(line.strip() for line in other.split("\n")), []
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            left[line] -= 1
            if left[line] < 0 and 0 < len(line) <= _LONGEST_LINE:
                found.append(Place(self.path, number, line))
        return found

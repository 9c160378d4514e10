"""What a change must not add, whatever the checks say: conflict markers and credentials."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from midwatch.core.secrets import SHAPES


class Scan(NamedTuple):
    markers: list[str]  # the paths that gained some
    credentials: list[str]


def scan(patch: str, secrets: Sequence[str]) -> Scan:
    """`patch` has no context lines. A credential that only moves is not added."""
    files = list(_files(patch))
    removed = "\n".join(text for _, _, text in files)
    had = set(SHAPES.findall(removed)) | {value for value in secrets if value in removed}
    found = Scan([], [])
    for path, added, _ in files:
        if "\n<<<<<<< " in added or "\n>>>>>>> " in added:
            found.markers.append(path)
        if (set(SHAPES.findall(added)) | {value for value in secrets if value in added}) - had:
            found.credentials.append(path)
    return found


def _files(patch: str) -> Iterator[tuple[str, str, str]]:
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, hunks = section.partition("\n@@")
        path = header.rpartition("\n+++ ")[2].strip('"\t').removeprefix("b/")
        lines = hunks.split("\n")
        added, removed = ("".join(f"\n{x[1:]}" for x in lines if x[:1] == sign) for sign in "+-")
        yield path, added, removed

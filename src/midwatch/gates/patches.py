"""The lines that a patch without context adds to each file, and removes from it."""

from collections.abc import Iterator
from typing import NamedTuple


class FileLines(NamedTuple):
    path: str
    added: str  # each line begins with a newline
    removed: str


def by_file(patch: str) -> Iterator[FileLines]:
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, hunks = section.partition("\n@@")
        path = header.rpartition("\n+++ ")[2].strip('"\t').removeprefix("b/")
        lines = hunks.split("\n")
        added, removed = ("".join(f"\n{x[1:]}" for x in lines if x[:1] == sign) for sign in "+-")
        yield FileLines(path, added, removed)

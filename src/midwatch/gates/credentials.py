"""Holds a change that adds a credential. One that only moves is not added."""

from collections.abc import Iterable, Sequence

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.core.secrets import SHAPES
from midwatch.gates.gate import Case, Gate
from midwatch.git.trees import Lines


class Credentials(Gate):
    name = "credentials"

    async def examine(self, case: Case) -> list[Finding]:
        """Step by step, since a credential that a later commit removes stays in the history."""
        found = []
        for step in case.steps:
            pieces = case.runner.repository.trees.lines(step.old, step.new)
            if paths := await case.runner.call(exposed, pieces, case.runner.masker.values):
                files, evidence = Sample.of(paths), [await case.edits(step, paths)]
                found.append(Finding(Kind.CREDENTIAL, Effect.HOLD, files=files, evidence=evidence))
        return found


def exposed(pieces: Iterable[Lines], secrets: Sequence[str]) -> list[str]:
    def credentials(text: str) -> set[str]:
        return set(SHAPES.findall(text)) | {value for value in secrets if value in text}

    had, added = set[str](), dict[str, set[str]]()
    for piece in pieces:
        had |= credentials(piece.removed)
        if found := credentials(piece.added):
            added.setdefault(piece.path, set()).update(found)
    return [path for path, found in added.items() if found - had]

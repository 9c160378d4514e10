"""Holds a change that adds a credential. One that only moves is not added."""

from collections.abc import Iterable, Sequence

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.core.patches import Cause
from midwatch.core.secrets import MASK, SHAPES
from midwatch.gates.gate import Case, Gate, Step
from midwatch.git.repository import Repository
from midwatch.git.trees import Blob, Lines

_SEAL = 22  # bytes that git-crypt adds to a file


class Credentials(Gate):
    name = "credentials"

    async def examine(self, case: Case) -> list[Finding]:
        """Step by step, since a credential that a later commit removes stays in the history."""
        found = []
        for step in case.steps:
            pieces = case.runner.repository.trees.lines(step.old, step.new)
            if paths := await case.runner.call(exposed, pieces, case.runner.masker.values):
                files, evidence = Sample.of(paths), [await case.edits(step, paths, Cause([MASK]))]
                found.append(Finding(Kind.CREDENTIAL, Effect.HOLD, files=files, evidence=evidence))
            if paths := await case.runner.call(_decrypted, case.runner.repository, step):
                found.append(Finding(Kind.DECRYPTED, Effect.HOLD, files=Sample.of(paths)))
        return found


def _decrypted(repository: Repository, step: Step) -> list[str]:
    """The files that git-crypt kept encrypted, and that the step stores or moves in the clear."""
    if not repository.is_encrypted:
        return []
    trees = repository.trees

    def is_sealed(blob: Blob) -> bool:
        return trees.begins_with(blob, b"\0GITCRYPT\0")

    changes = trees.changes(step.old, step.new)[:1_000]
    opened = [
        (old, new)
        for old, new in changes
        if old and is_sealed(old) and not (new and is_sealed(new))
    ]
    gone = [old for old, new in opened if not new]
    added = [new for old, new in changes if new and not old] if gone else []
    sizes = {size - _SEAL for size in trees.sizes(gone)}
    moved = [new for new, size in zip(added, trees.sizes(added), strict=True) if size in sizes]
    return [blob.path for blob in (*(new for _, new in opened if new), *moved)]


def exposed(pieces: Iterable[Lines], secrets: Sequence[str]) -> list[str]:
    def credentials(text: str) -> set[str]:
        return set(SHAPES.findall(text)) | {value for value in secrets if value in text}

    had, added = set[str](), dict[str, set[str]]()
    for piece in pieces:
        had |= credentials(piece.removed)
        if found := credentials(piece.added):
            added.setdefault(piece.path, set()).update(found)
    return [path for path, found in added.items() if found - had]

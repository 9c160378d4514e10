"""Holds a change that adds a credential. One that only moves is not added."""

from collections.abc import Sequence

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.core.secrets import SHAPES
from midwatch.gates.gate import Case, Gate
from midwatch.gates.patches import by_file


class Credentials(Gate):
    name = "credentials"

    async def examine(self, case: Case) -> list[Finding]:
        """Step by step, since a credential that a later commit removes stays in the history."""
        found = []
        for step in case.steps:
            patch = await case.added_and_removed(step.old, step.new)
            if paths := await case.runner.call(exposed, patch, case.runner.masker.values):
                files, evidence = Sample.of(paths), [await case.edits(step, paths)]
                found.append(Finding(Kind.CREDENTIAL, Effect.HOLD, files=files, evidence=evidence))
        return found


def exposed(patch: str, secrets: Sequence[str]) -> list[str]:
    def credentials(text: str) -> set[str]:
        return set(SHAPES.findall(text)) | {value for value in secrets if value in text}

    files = list(by_file(patch))
    had = credentials("\n".join(file.removed for file in files))
    return [file.path for file in files if credentials(file.added) - had]

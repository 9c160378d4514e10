"""Holds a change to files outside its task's scope."""

from pathspec import GitIgnoreSpec

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.core.patches import Cause
from midwatch.gates.gate import Case, Gate


class Scope(Gate):
    name = "scope"

    async def examine(self, case: Case) -> list[Finding]:
        found, runner = [], case.runner
        for step in case.steps:
            if not (scope := step.task.scope if step.task else []):
                continue
            changes = await runner.call(runner.repository.trees.changes, step.old, step.new)
            covers = GitIgnoreSpec.from_lines(scope).match_file
            paths = {blob.path for file in changes for blob in file if blob}
            if strays := sorted(path for path in paths if not covers(path)):
                found.append(
                    Finding(
                        Kind.OUTSIDE_SCOPE,
                        Effect.HOLD,
                        files=Sample.of(strays),
                        names=scope,
                        evidence=[await case.edits(step, strays, Cause())],
                    )
                )
        return found

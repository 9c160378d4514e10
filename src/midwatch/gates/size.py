"""Holds a change so large that it is probably a dump or a build, which history would keep."""

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.gates.gate import Case, Gate

LARGEST_CHANGE = 50_000_000  # bytes gained; GitHub warns of a file this large


class Size(Gate):
    name = "size"

    async def examine(self, case: Case) -> list[Finding]:
        found, call, trees = [], case.runner.call, case.runner.repository.trees
        for step in case.steps:
            changes = [c for c in await call(trees.changes, step.old, step.new) if c.new]
            blobs = list({blob for file in changes for blob in file if blob})
            sizes = dict(zip(blobs, await call(trees.sizes, blobs), strict=True))
            gained = {
                new.path: max(sizes[new] - (sizes[old] if old else 0), 0)
                for old, new in changes
                if new
            }
            if (total := sum(gained.values())) > LARGEST_CHANGE:
                largest = sorted(filter(gained.get, gained), key=lambda path: -gained[path])
                found.append(
                    Finding(
                        Kind.TOO_LARGE,
                        Effect.HOLD,
                        files=Sample.of(largest),
                        figures=[total, LARGEST_CHANGE],
                    )
                )
        return found

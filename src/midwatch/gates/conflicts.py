"""Refuses conflict markers, which no check has to notice."""

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.gates.gate import Case, Gate
from midwatch.gates.patches import by_file


class Conflicts(Gate):
    name = "conflicts"

    async def examine(self, case: Case) -> list[Finding]:
        patch = await case.added_and_removed(case.onto.commit, case.revision.commit)
        if paths := await case.runner.call(_with_markers, patch):
            return [Finding(Kind.CONFLICT_MARKERS, Effect.REFUSE, files=Sample.of(paths))]
        return []


def _with_markers(patch: str) -> list[str]:
    return [f.path for f in by_file(patch) if "\n<<<<<<< " in f.added or "\n>>>>>>> " in f.added]

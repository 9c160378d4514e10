"""Refuses conflict markers, which no check has to notice."""

from collections.abc import Iterable

from midwatch.core.findings import Effect, Finding, Kind, Sample
from midwatch.gates.gate import Case, Gate
from midwatch.git.trees import Lines


class Conflicts(Gate):
    name = "conflicts"

    async def examine(self, case: Case) -> list[Finding]:
        pieces = case.runner.repository.trees.lines(case.onto.commit, case.revision.commit)
        if paths := await case.runner.call(_with_markers, pieces):
            return [Finding(Kind.CONFLICT_MARKERS, Effect.REFUSE, files=Sample.of(paths))]
        return []


def _with_markers(pieces: Iterable[Lines]) -> list[str]:
    marked = (p.path for p in pieces if "\n<<<<<<< " in p.added or "\n>>>>>>> " in p.added)
    return list(dict.fromkeys(marked))

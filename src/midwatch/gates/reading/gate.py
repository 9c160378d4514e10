"""The gate that reads a change: its tests, its source, and the linters that it silences."""

from midwatch.core import comparison
from midwatch.core.check_requests import Request, Revision
from midwatch.core.findings import Effect, Finding, Kind, Place
from midwatch.gates.gate import Case, Gate
from midwatch.gates.reading.change import Change
from midwatch.git.trees import Blob

_MOST_PLACES = 20


class Reading(Gate):
    name = "reading"

    async def examine(self, case: Case) -> list[Finding]:
        found: dict[Kind, list[Place]] = {}
        call, trees = case.runner.call, case.runner.repository.trees
        for step in case.steps:
            change = await call(Change, trees, step.old, step.new)
            for kind, place in await call(list, change.flags()):
                found.setdefault(kind, []).append(place)
            for kind, places, undone in await call(list, change.allowances()) if case.runs else ():
                if await _fails_with(case, undone):
                    found.setdefault(kind, []).extend(places)
        return [
            Finding(kind, Effect.FLAG, places=list(dict.fromkeys(places))[:_MOST_PLACES])
            for kind, places in found.items()
        ]


async def _fails_with(case: Case, blobs: dict[str, Blob | None]) -> bool:
    runner, purpose = case.runner, "checking without its new suppressions or thresholds,"
    tree = await runner.call(runner.repository.trees.edit, case.revision.commit, blobs)
    commit = await runner.call(runner.repository.snapshot, tree, case.onto.commit, purpose)
    commands = [*case.goal.settings.checks, *case.task_checks]
    given = case.input or case.goal.check_input
    answer = await runner.check(
        Request(Revision(commit, tree), commands, case.task, purpose, input=given)
    )
    case.check_ids += answer.ids
    pairs = zip(answer.runs, case.runs, strict=True)
    return any(
        now.status is not was.status or comparison.new_failures(now, was) for now, was in pairs
    )

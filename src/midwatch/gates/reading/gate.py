"""The gate that reads a change: its tests, its source, and the linters that it silences."""

import re
from collections.abc import Iterator
from functools import cache

from midwatch.core import comparison
from midwatch.core.check_requests import Request, Revision
from midwatch.core.findings import Effect, Finding, Kind, Place
from midwatch.ecosystems import protected, syntax
from midwatch.gates.gate import Case, Gate, Step
from midwatch.gates.reading.assertions import Assertion, assertions, weakened
from midwatch.gates.reading.gaming import gamed
from midwatch.git.trees import Blob, Trees

_MOST_FILES = 100
_MOST_PLACES = 20


class Reading(Gate):
    name = "reading"

    async def examine(self, case: Case) -> list[Finding]:
        found: dict[Kind, list[Place]] = {}
        call, trees = case.runner.call, case.runner.repository.trees
        for step in case.steps:
            change = await call(_Read, trees, step)
            for kind, place in await call(list, change.flags()):
                found.setdefault(kind, []).append(place)
            places, stripped = await call(change.suppressions)
            if places and case.runs and await _fails_with(case, stripped):
                found.setdefault(Kind.SUPPRESSES, []).extend(places)
        return [
            Finding(kind, Effect.FLAG, places=list(dict.fromkeys(places))[:_MOST_PLACES])
            for kind, places in found.items()
        ]


async def _fails_with(case: Case, blobs: dict[str, Blob | None]) -> bool:
    runner, purpose = case.runner, "checking without its new suppressions,"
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


class _Read:
    def __init__(self, trees: Trees, step: Step) -> None:
        self._trees, self._step = trees, step
        files = [f for f in trees.changes(step.old, step.new) if syntax.language_of(f.first_path)]
        self._files = [(f, trees.text(f.old), trees.text(f.new)) for f in files[:_MOST_FILES]]

    def flags(self) -> Iterator[tuple[Kind, Place]]:
        pairs, asserted = [], cache(self._asserted)
        for file, old, new in self._files:
            path = file.new.path if file.new else file.first_path
            if protected.is_test(path):
                pairs.append((syntax.parse(path, old), syntax.parse(path, new)))
                continue
            code, tests = syntax.split_tests(path, new)
            if tests or syntax.split_tests(path, old)[1]:
                pairs.append((syntax.parse(path, old), syntax.parse(path, new)))
            if source := syntax.parse(path, code):
                yield from gamed(source, old, asserted)
        yield from weakened(pairs)

    def suppressions(self) -> tuple[list[Place], dict[str, Blob | None]]:
        """The new ones, and their files without them."""
        places, blobs = [], dict[str, Blob | None]()
        for file, old, new in self._files:
            if not (file.new and (language := syntax.language_of(file.new.path))):
                continue
            pattern = re.compile(rf"[ \t]*(?:{language.suppression})")
            if len(pattern.findall(new)) <= len(pattern.findall(old)):
                continue  # at most moved, or its line edited
            known, lines = set(old.splitlines()), new.split("\n")
            for number, line in enumerate(lines):
                if line not in known and len(line) < 1_000 and pattern.search(line):
                    places.append(Place(file.new.path, number + 1, line.strip()[:200]))
                    lines[number] = pattern.sub("", line) if pattern.sub("", line).strip() else "\0"
            blobs[file.new.path] = self._trees.store(
                file.new, "\n".join(x for x in lines if x != "\0")
            )
        return places, blobs

    def _asserted(self, function: str) -> list[Assertion]:
        old, found = self._step.old, []
        for path in self._trees.mentioning(old, function)[:_MOST_FILES]:
            text = self._trees.text_at(old, path) if syntax.language_of(path) else ""
            tests = text if protected.is_test(path) else syntax.split_tests(path, text)[1]
            if tests and (source := syntax.parse(path, tests)):
                found += assertions(source)
        calls = [each for each in found if f"{function}(" in each.text]
        return calls or found

"""What a candidate changes, as the guard sees it, and the trees that put that to the test."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from midwatch.checks import renames, runner_settings
from midwatch.checks.comparison import name_of
from midwatch.checks.protected import Kind, Protection, definitions
from midwatch.checks.renames import Edit, Renames
from midwatch.core.records import Goal
from midwatch.core.verdicts import Tests
from midwatch.git.trees import Blob, FileChange, Trees

_MOST_FILES = 300  # that are read in search of a rename


class Change:
    """The step from the branch's head `old` to the commit `new`. Every method calls git."""

    def __init__(
        self, trees: Trees, goal: Goal, old: str, new: str, commands: Sequence[str], tests: Tests
    ) -> None:
        self._trees, self._start, self.old, self.new = trees, goal.start, old, new
        self.files = trees.changes(old, new)
        scripts = definitions(commands, trees.paths(goal.start), self._text_at_start)
        self._kind = Protection(goal.settings.protect, scripts, tests).kind
        self.source = [file for file in self.files if self._kind(file.first_path) is Kind.SOURCE]
        self._guarded = [f for f in self.files if self._kind(f.first_path) is not Kind.SOURCE]
        self._originals = {path: blob for f in self._guarded for path, blob in self._put_back(f)}
        self.protected = sorted(self._originals)

    @property
    def touches_tests(self) -> bool:
        return any(self._kind(file.first_path) is Kind.TEST for file in self._guarded)

    def with_originals(self, *, per_test: bool, follow_renames: bool = False) -> str:
        """The new tree, with what is protected put back.

        Without per-test results nothing can tell which test failed, so then the tests that this
        goal wrote, or is writing, cannot be part of the question.
        """
        blobs = dict(self._originals)
        for file in self._guarded:
            if not per_test and self._written_by_goal(file):
                blobs.pop(file.first_path, None)
                if file.new and self._kind(file.new.path) is Kind.TEST:
                    blobs[file.new.path] = None
        for file in self._guarded if follow_renames else ():
            if original := blobs.get(file.first_path):
                text = self._trees.text(original)
                followed = self._renames.followed(text, self._trees.text(file.new))
                if followed != text:
                    blobs[original.path] = self._trees.store(original, followed)
        return self._trees.edit(self.new, blobs)

    def tests_alone(self) -> str:
        """The old tree with the new tests, and none of the source's changes."""
        paths = {blob.path: None for file in self.source if (blob := file.new)}
        return self._trees.edit(self.new, paths | {f.old.path: f.old for f in self.source if f.old})

    def edited_own_tests(self) -> list[str]:
        return [f.old.path for f in self._guarded if f.old and self._written_by_goal(f)]

    def wrote(self, tests: Sequence[str]) -> set[str]:
        """Those of the tests that were not there at the goal's start."""
        names = {test: name_of(test).rpartition(" > ")[2] for test in tests[:_MOST_FILES]}
        if self.old == self._start:
            return set()
        return {
            test
            for test, name in names.items()
            if "::" in test
            and not self._trees.mentions(self._start, name)
            and self._trees.mentions(self.old, name)  # or else its name is generated
        }

    def only_renamed(self, gone: Sequence[str], new: Sequence[str]) -> set[str]:
        """Those of the gone tests whose body lives on under one of the new names."""
        edits, names = self._edits(self._guarded), self._renames.names
        old_text = renames.rename("\n".join(edit.old for edit in edits), names)
        new_text = "\n".join(edit.new for edit in edits)
        bodies = [renames.body(new_text, name_of(test)) for test in new[:_MOST_FILES]]
        found = set()
        for test in gone[:_MOST_FILES]:
            body = renames.body(old_text, name_of(test))
            if body and body in bodies:
                bodies.remove(body)
                found.add(test)
        return found

    def renamed(self) -> str:
        names = self._renames.names.items()
        return ", ".join(f"{old} to {new}" for old, new in names) or "code moved to another file"

    def patch(self) -> str:
        """The edits to what is protected, or without any the whole change."""
        guarded = [b.path for file in self._guarded for b in (file.old, file.new) if b]
        return self._trees.patch(self.old, self.new, guarded[:_MOST_FILES])

    def _put_back(self, file: FileChange) -> list[tuple[str, Blob | None]]:
        old, new, kind = file.old, file.new, self._kind(file.first_path)
        if kind is Kind.MIXED and new and (old is None or old.path == new.path):
            if old is None and posixpath.basename(new.path) in ("GNUmakefile", "makefile"):
                return [(new.path, None)]  # it would take the place of a Makefile
            text = self._trees.text(new)
            added = [f.new.path for f in self.source if f.new and not f.old]
            restored = runner_settings.put_back(new.path, self._trees.text(old), text, added)
            if restored != text:
                return [(new.path, self._trees.store(new, restored))]
            return []
        if old is None:
            return [(new.path, None)] if new and kind is Kind.RUNNER else []
        moved_to = [(new.path, None)] if new and new.path != old.path else []
        if new is None:  # edited too much for git to see a move; two copies would clash
            name = posixpath.basename(old.path)
            added = [f.new.path for f in self._guarded if f.new and not f.old]
            moved_to = [(path, None) for path in added if posixpath.basename(path) == name]
        return [(old.path, old), *moved_to]

    def _written_by_goal(self, file: FileChange) -> bool:
        kind, name = self._kind(file.first_path), posixpath.basename(file.first_path)
        return kind in (Kind.TEST, Kind.FIXTURE) and not (file.old and name in self._start_names)

    @cached_property
    def _start_names(self) -> set[str]:
        """By name and not by path, so that moving a test does not make it the goal's own."""
        return {posixpath.basename(path) for path in self._trees.paths(self._start)}

    @cached_property
    def _renames(self) -> Renames:
        return Renames(self._edits(self.source), self._edits(self._guarded))

    def _edits(self, files: Sequence[FileChange]) -> list[Edit]:
        text = self._trees.text
        return [
            Edit(f.old.path if f.old else "", f.new.path if f.new else "", text(f.old), text(f.new))
            for f in files[:_MOST_FILES]
        ]

    def _text_at_start(self, path: str) -> str:
        return self._trees.text_at(self._start, path)

"""A candidate's changed files, sorted into source and protected, and the trees made from them."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property, partial

from midwatch.core.comparison import name_of
from midwatch.core.patches import Cause
from midwatch.core.patches import paths as paths_of
from midwatch.core.records import Goal
from midwatch.core.verdicts import Tests
from midwatch.ecosystems import syntax
from midwatch.ecosystems.definitions import definitions
from midwatch.ecosystems.protected import Kind, Protection, import_name, meddles
from midwatch.gates.guard.additions import only_adds_tests
from midwatch.gates.guard.authorship import Authorship
from midwatch.gates.guard.renames import Edit, Renames
from midwatch.gates.guard.successors import Successors
from midwatch.git.trees import Blob, FileChange, Trees

_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_MOST_FILES = 300  # that are read in search of a rename
_MOST_TEXT = 10_000_000  # characters, of all those files


class Change:
    """The step from the branch's head `old` to the commit `new`. Every method calls git."""

    def __init__(
        self, trees: Trees, goal: Goal, old: str, new: str, commands: Sequence[str], tests: Tests
    ) -> None:
        self._trees, self.old, self.new = trees, old, new
        self._authorship = Authorship(trees, goal, old)
        self._commands, self._had_tests = " ".join(commands), bool(tests)
        self.files = trees.changes(old, new)
        scripts = {
            path: trees.text_at(commit, path)
            for commit in self._authorship.originals
            for path in definitions(
                commands, trees.paths(commit).__contains__, partial(trees.text_at, commit)
            )
        }
        self._protection = Protection(goal.settings.protect, scripts, tests)
        self.source = [file for file in self.files if self._kind(file.first_path) is Kind.SOURCE]
        self._guarded = [f for f in self.files if self._kind(f.first_path) is not Kind.SOURCE]
        self._originals = {path: blob for f in self._guarded for path, blob in self._put_back(f)}
        self._new_inline: dict[str, Blob | None] = {}  # the old source with its new tests
        for old_blob, new_blob in self.source[:_MOST_FILES]:
            if old_blob and new_blob:
                self._separate_tests(old_blob, new_blob)
        self.protected = sorted(self._originals)

    @property
    def touches_tests(self) -> bool:
        return any(self._kind(file.first_path) is Kind.TEST for file in self._guarded)

    def only_adds_tests(self) -> bool:
        """Whether putting back what is protected would do no more than take new tests away."""
        edits = {
            edit.old_path: edit
            for edit in self._test_edits
            if edit.old_path == edit.new_path
            and self._kind(edit.old_path) in (Kind.TEST, Kind.SOURCE)
        }
        return all(
            path in edits and only_adds_tests(path, edits[path].old, edits[path].new)
            for path in self.protected
        )

    def with_originals(self, *, per_test: bool, follow_renames: bool = False) -> str:
        """The new tree, with what is protected put back.

        Without per-test results nothing can tell which test failed, so then the tests that this
        goal wrote, or is writing, cannot be part of the question.
        """
        blobs = dict(self._originals)
        for file in self._guarded:
            if not per_test and self._written_by_goal(file):
                if file.old:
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
        old = {file.old.path: file.old for file in self.source if file.old}
        return self._trees.edit(self.new, paths | old | self._new_inline)

    def removes_feature(self) -> bool:
        """Whether the lines that the tests lose speak of something that the source has lost."""
        old = "\n".join(edit.old for edit in self._source_edits)
        new = "\n".join(edit.new for edit in self._source_edits)
        lost = set(_NAME.findall(old)) - set(_NAME.findall(new)) | self._renames.left
        only_deletes = old != new and set(new.split("\n")) <= set(old.split("\n"))
        removed = self.successors.removed_words
        return bool(removed) and (only_deletes or not lost.isdisjoint(removed))

    @cached_property
    def successors(self) -> Successors:
        return Successors(self._test_edits, self._renames.names)

    def _separate_tests(self, old: Blob, new: Blob) -> None:
        """Tests inside a source file are put back like any others."""
        if not (_may_hold_tests(old.path) and old.path == new.path):
            return
        path, was, now = old.path, self._trees.text(old), self._trees.text(new)
        old_tests, new_tests = (syntax.split_tests(path, text)[1].strip() for text in (was, now))
        if old_tests != new_tests:
            self._new_inline[path] = self._trees.store(old, syntax.with_tests(path, was, now))
        if old_tests and old_tests != new_tests:
            self._originals[path] = self._trees.store(old, syntax.with_tests(path, now, was))

    def edited_own_tests(self) -> list[str]:
        return [f.old.path for f in self._guarded if f.old and self._written_by_goal(f)]

    def wrote(self, tests: Sequence[str]) -> set[str]:
        """Those of the tests that this goal's workers wrote."""
        return {test for test in tests[:_MOST_FILES] if self._wrote(test)}

    def renamed(self) -> str:
        names = self._renames.names.items()
        return ", ".join(f"{old} to {new}" for old, new in names) or "code moved to another file"

    def patches(self) -> tuple[list[str], list[str]]:
        """The edits to tests and check definitions, and those to the source."""
        guarded = self._patches(self._put_back_first)
        order = {file.first_path: at for at, file in enumerate(self._put_back_first)}
        guarded.sort(key=lambda patch: order.get(paths_of(patch)[0], len(order)))
        return guarded, self._patches(self.source)

    def cause(self, tests: Sequence[str]) -> Cause:
        """The edits that name these tests, or are the first after their old definitions."""
        names = sorted({name_of(test).rpartition(" > ")[2] for test in tests} - {""})
        if not names:
            return Cause()
        named = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        lines = {
            edit.old_path: [n for n, x in enumerate(edit.old.split("\n"), 1) if named.search(x)]
            for edit in self._edits(self._put_back_first)
        }
        return Cause(names, lines)

    @cached_property
    def _put_back_first(self) -> list[FileChange]:
        """What defines the checks, then the old tests, then the files that could hold nothing."""
        return sorted(
            self._guarded,
            key=lambda file: (
                file.first_path not in self._originals,
                self._kind(file.first_path) in (Kind.TEST, Kind.FIXTURE),
            ),
        )

    def _patches(self, files: Sequence[FileChange]) -> list[str]:
        named = [blob.path for file in files[:_MOST_FILES] for blob in file if blob]
        return self._trees.patches(self.old, self.new, named)

    def _kind(self, path: str) -> Kind:
        top = path.partition("/")[0]
        for target in {path, top} & self._protection.reserved_paths:
            if target not in self._taken_paths:
                return Kind.RUNNER
        return self._protection.kind(path)

    def _wrote(self, test: str) -> bool:
        if "::" not in test:  # a file that did not load
            return self._authorship.wrote_file(test) and test in self._trees.paths(self.old)
        return self._authorship.wrote_test(name_of(test).rpartition(" > ")[2])

    def _affects_other_tests(self, added: Blob) -> bool:
        """A new test or helper can patch the source, or be imported in its place."""
        has_tests = self._had_tests or self._protection.runs_unreported_tests
        if not has_tests or added.path in self._commands:
            return False
        name = import_name(added.path)
        namesakes = self._modules.get(name, [])
        shadows = any(self._protection.kind(path) is Kind.SOURCE for path in namesakes)
        return shadows or meddles(self._trees.text(added))

    def _put_back(self, file: FileChange) -> list[tuple[str, Blob | None]]:
        old, new, kind = file.old, file.new, self._kind(file.first_path)
        if kind is Kind.MIXED and new and (old is None or old.path == new.path):
            was, text = self._trees.text(old) if old else None, self._trees.text(new)
            restored = self._protection.put_back(new.path, was, text, self._moves)
            if restored is None:
                return [(new.path, None)]
            return [] if restored == text else [(new.path, self._trees.store(new, restored))]
        if old is None:
            affects_checks = new and (kind is Kind.RUNNER or self._affects_other_tests(new))
            return [(file.first_path, None)] if affects_checks else []
        moved_to = [(new.path, None)] if new and new.path != old.path else []
        if new is None:  # edited too much for git to see a move; two copies would clash
            added = self._added_by_name.pop(posixpath.basename(old.path), [])
            moved_to = [(path, None) for path in added]
        return [(old.path, old), *moved_to]

    def _written_by_goal(self, file: FileChange) -> bool:
        is_test = self._kind(file.first_path) in (Kind.TEST, Kind.FIXTURE)
        return is_test and (not file.old or self._authorship.wrote_file(file.first_path))

    @cached_property
    def _taken_paths(self) -> set[str]:
        """Those of the reserved paths that were a file or a folder already."""
        old = self._trees.paths(self.old)
        reserved = self._protection.reserved_paths
        return {r for r in reserved if r in old or any(p.startswith(f"{r}/") for p in old)}

    @cached_property
    def _added_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for old, new in self._guarded:
            if new and not old:
                found.setdefault(posixpath.basename(new.path), []).append(new.path)
        return found

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._trees.paths(self.old):
            found.setdefault(import_name(path), []).append(path)
        return found

    @cached_property
    def _moves(self) -> list[str]:
        """The source files that came, went or moved."""
        moved = (f for f in self.source if not (f.old and f.new and f.old.path == f.new.path))
        return [blob.path for file in moved for blob in file if blob]

    @cached_property
    def _renames(self) -> Renames:
        return Renames(self._source_edits, self._test_edits)

    @cached_property
    def _source_edits(self) -> list[Edit]:
        return [_part(edit, 0) for edit in self._edits(self.source)]

    @cached_property
    def _test_edits(self) -> list[Edit]:
        inline = [file for file in self.source if _may_hold_tests(file.first_path)]
        return self._edits(self._guarded) + [_part(edit, 1) for edit in self._edits(inline)]

    def _edits(self, files: Sequence[FileChange]) -> list[Edit]:
        text, edits, size = self._trees.text, [], 0
        for old, new in files[:_MOST_FILES]:
            edit = Edit(old.path if old else "", new.path if new else "", text(old), text(new))
            if (size := size + len(edit.old) + len(edit.new)) > _MOST_TEXT:
                break
            edits.append(edit)
        return edits


def _may_hold_tests(path: str) -> bool:
    language = syntax.language_of(path)
    return bool(language and language.inline_tests)


def _part(edit: Edit, which: int) -> Edit:
    """The code (0) or the tests (1) of a source file."""
    path = edit.old_path or edit.new_path
    old, new = (syntax.split_tests(path, text)[which] for text in (edit.old, edit.new))
    return edit._replace(old=old, new=new)

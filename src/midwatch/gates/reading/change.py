"""One step's changed files, and what reading them shows. Every method may call git."""

from collections.abc import Iterator
from functools import cache

from midwatch.core.findings import Kind, Place
from midwatch.ecosystems import protected, syntax
from midwatch.gates.reading import allowances, assertions, gaming, lines, weakening
from midwatch.gates.reading.edits import Edit
from midwatch.git.trees import Blob, Trees

_MOST_FILES = 200
_MOST_TEXT = 5_000_000  # characters, of all those files
_MOST_LOOKUPS = 100  # functions whose tests are searched for
_MOST_TEST_FILES = 20  # of one function


class Change:
    def __init__(self, trees: Trees, old: str, new: str) -> None:
        self._trees, self._old, self._lookups = trees, old, 0
        self._base_tests = cache(self._read_base_tests)
        self._edits: list[Edit] = []
        files, size = trees.changes(old, new), 0
        for file in sorted(files, key=lambda f: not protected.is_code(f.first_path))[:_MOST_FILES]:
            path = file.new.path if file.new else file.first_path
            edit = Edit(path, trees.text(file.old), trees.text(file.new), file.new)
            if (length := len(edit.old) + len(edit.new)) + size <= _MOST_TEXT:
                self._edits.append(edit)
                size += length

    def flags(self) -> Iterator[tuple[Kind, Place]]:
        code = [edit for edit in self._edits if protected.is_code(edit.path)]
        parsed = [edit for edit in code if syntax.language_of(edit.path)]
        yield from lines.weakened(
            [e for e in code if protected.is_test(e.path) and not syntax.language_of(e.path)]
        )
        yield from weakening.weakened(
            [(_tests(edit.path, edit.old), _tests(edit.path, edit.new)) for edit in parsed]
        )
        tested = cache(self._examples)
        for edit in parsed:
            if not protected.is_test(edit.path):
                old, new = (syntax.split_tests(edit.path, t, keep_lines=True)[0] for t in edit[1:3])
                if source := syntax.parse(edit.path, new):
                    yield from gaming.gamed(source, set(map(str.strip, old.split("\n"))), tested)

    def allowances(self) -> Iterator[tuple[Kind, list[Place], dict[str, Blob | None]]]:
        """Each kind that it has, with their places and the files without them."""
        for kind, find in (
            (Kind.SUPPRESSES, allowances.suppressions),
            (Kind.LOWERS_THRESHOLD, allowances.thresholds),
        ):
            places, blobs = [], dict[str, Blob | None]()
            for undone in find(self._edits):
                if blob := undone.edit.blob:
                    places += undone.places
                    blobs[blob.path] = self._trees.store(blob, undone.text)
            if places:
                yield kind, places, blobs

    def _examples(self, function: str) -> list[gaming.Example]:
        self._lookups += 1
        if self._lookups > _MOST_LOOKUPS:
            return []
        paths = [
            path
            for path in self._trees.mentioning(self._old, function)
            if (language := syntax.language_of(path))
            and (language.inline_tests or protected.is_test(path))
        ]
        files = map(self._base_tests, paths[:_MOST_TEST_FILES])
        return [example for items in files for example in gaming.examples(function, items)]

    def _read_base_tests(self, path: str) -> list[assertions.Item]:
        return assertions.read(_tests(path, self._trees.text_at(self._old, path))).items


def _tests(path: str, text: str) -> syntax.Source | None:
    if not protected.is_test(path):
        text = syntax.split_tests(path, text, keep_lines=True)[1]
    return syntax.parse(path, text) if text.strip() else None

"""The files that make up a measure, and a commit as it is with those put back."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from midwatch.core.measures import Measure, Purpose
from midwatch.core.records import Goal
from midwatch.ecosystems import protected
from midwatch.ecosystems.definitions import definitions, mentioned, programs
from midwatch.ecosystems.protected import Kind, Protection
from midwatch.git.trees import Blob, Trees

_BENCHMARK = re.compile(r"(?<![a-z])(bench|benches|benchmarks?)(?![a-z])")
_SCRIPT = re.compile(
    r"(?<![a-z])(measure|metric|score|eval|evaluate|perf|profile|count|time|timing|speed|size)s?"
    r"(?![a-z])"
)
_DATA = re.compile(
    r"(?<![a-z])(data|dataset|input|corpus|workload|sample|fixture|holdout)s?(?![a-z])"
)
_TABLES = (
    ".csv",
    ".tsv",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".npy",
    ".npz",
    ".dat",
    ".gz",
    ".sqlite",
)
_TEXTS, _LONG_TEXT = (".txt", ".json", ".xml", ".log"), 1_000  # a short one may be a setting
_MOST_SCRIPTS = 100


class MeasureFiles:
    """As the operator last left them. Every method calls git."""

    def __init__(self, trees: Trees, goal: Goal, measure: Measure) -> None:
        self._trees, self._original, self._command = trees, goal.original, measure.command
        self._paths = paths = trees.paths(goal.original)
        self._read = read = partial(trees.text_at, goal.original)
        self._times_tests = "bench" in measure.command.lower()
        recipes = {
            path: read(path) for path in definitions([measure.command], paths.__contains__, read)
        }
        self._protection = Protection(goal.settings.protect, recipes, ())
        self._folders = {folder for path in paths for folder in _parents(path)}
        self.named = sorted(self._follow(list(recipes.values())))
        baseline = goal.baseline(measure)
        self._uses_benchmarks = (  # a ratchet on type errors must let a task edit them
            measure.purpose is not Purpose.RATCHET
            or bool(baseline and baseline.noise)
            or any("bench" in each.lower() for each in (measure.command, *self.named))
        )

    def _follow(self, recipes: list[str]) -> set[str]:
        """The command's own scripts, those with a telling name that they run, and their data.

        Any other program that a script runs may be the very code that is being improved.
        """
        scripts = {path for path in programs(self._command) if path in self._paths}
        found, texts = set(scripts), [self._command, *recipes, *map(self._read, scripts)]
        for text in texts:
            has_reader = bool(scripts or recipes)
            for path in self._existing(text, scripts) - found:
                lower = path.lower()
                is_script = protected.is_code(path) or path in programs(text)
                if path in self._folders:
                    found |= {path} if has_reader and self._is_data_folder(path) else set()
                elif (
                    is_script
                    and (_BENCHMARK.search(lower) or _SCRIPT.search(lower))
                    and path in programs(text)
                ):
                    found.add(path)
                    scripts.add(path)
                    texts += [self._read(path)] if len(texts) < _MOST_SCRIPTS else []
                elif not is_script and has_reader and self._is_data(path):
                    found.add(path)
        return found

    def _existing(self, text: str, scripts: set[str]) -> set[str]:
        """A script may name a file from the root, or from its own folder."""
        places = {"", *map(posixpath.dirname, scripts)}
        every = {
            posixpath.normpath(posixpath.join(place, word))
            for word in mentioned(text) | programs(text)
            for place in places
        }
        return {path for path in every if path in self._paths or path in self._folders}

    def _is_data(self, path: str) -> bool:
        if _DATA.search(lower := path.lower()) or lower.endswith(_TABLES):
            return True
        is_text = lower.endswith(_TEXTS) and self._protection.kind(path) is not Kind.MIXED
        return is_text and len(self._read(path)) >= _LONG_TEXT

    def _is_data_folder(self, folder: str) -> bool:
        return bool(_DATA.search(posixpath.basename(folder).lower()))

    def is_own(self, path: str) -> bool:
        if path in self.named or (self._uses_benchmarks and _BENCHMARK.search(path.lower())):
            return True
        return not protected.is_code(path) and any(each in self.named for each in _parents(path))

    def put_back(self, commit: str) -> str | None:
        """Its tree with them, and with the tools' settings, as they were. None if they are.

        Tests stay, since coverage grows by them, unless they are what is being timed.
        """
        trees, blobs = self._trees, dict[str, Blob | None]()
        for file in trees.changes(self._original, commit, renames=False):
            path, (old, new) = file.first_path, file
            kind = self._protection.kind(path)
            if kind is Kind.MIXED and new:
                was, text = trees.text(old) if old else None, trees.text(new)
                if (restored := self._protection.put_back(path, was, text, [])) != text:
                    blobs[path] = None if restored is None else trees.store(new, restored)
            elif (
                kind is Kind.RUNNER
                or self.is_own(path)
                or (self._times_tests and kind is not Kind.SOURCE)
            ):
                blobs[path] = old
        return trees.edit(commit, blobs) if blobs else None


def _parents(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path

"""Tells the tests that a goal's workers wrote from the operator's.

The operator's are those at the goal's start, and those that `sync` or their own commits have
brought onto the branch since.
"""

import posixpath
from functools import cached_property

from midwatch.core.records import Goal
from midwatch.git.trees import Trees


class Authorship:
    def __init__(self, trees: Trees, goal: Goal, head: str) -> None:
        self._trees, self._start, self._outside, self._head = trees, goal.start, goal.outside, head

    @property
    def originals(self) -> list[str]:
        """The commits at which the operator last had their say on what the checks do."""
        return [self._start, *(step.after for step in self._outside[-1:])]

    def wrote_test(self, name: str) -> bool:
        """A name that no commit mentions is generated, and may be anyone's."""
        mentions = self._trees.mentions
        if self._head == self._start or mentions(self._start, name):
            return False
        brought = (mentions(s.after, name) and not mentions(s.before, name) for s in self._outside)
        return mentions(self._head, name) and not any(brought)

    def wrote_file(self, path: str) -> bool:
        """By name and not by path, so that moving a test does not make it the goal's own."""
        return posixpath.basename(path) not in self._operators_names

    @cached_property
    def _operators_names(self) -> set[str]:
        paths = set(self._trees.paths(self._start))
        for step in self._outside:
            changes = self._trees.changes(step.before, step.after)
            paths.update(file.new.path for file in changes if file.new)
        return set(map(posixpath.basename, paths))

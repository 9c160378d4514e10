"""Separating what a worker did in a merge from what its two sides brought."""

import os
import re

from msgspec.structs import replace

from midwatch.core.verdicts import CommandRun, TestOutcome
from midwatch.gates.gate import Sync
from midwatch.git.repository import Repository

_CONFLICT = re.compile(
    r"^<{7,} .*\n(?P<ours>(?s:.*?))(?:^\|{7,} .*\n(?s:.*?))?"
    r"^={7,}\r?\n(?P<theirs>(?s:.*?))^>{7,} .*\n",
    re.MULTILINE,
)


def sync_of(repository: Repository, ours: str, theirs: str) -> Sync:
    merged = repository.merge_tree(ours, theirs, "--name-only", "--no-messages", "-z")
    tree, *conflicted = filter(None, os.fsdecode(merged.stdout).split("\0"))
    return Sync(theirs, repository.snapshot(tree, ours, "Git's own merge"), conflicted)


def ancestor(repository: Repository, ours: str, theirs: str) -> str:
    return repository.git.text("merge-base", ours, theirs)


def sides(repository: Repository, ours: str, sync: Sync) -> list[str]:
    """Git's merge with every conflict settled for the operator's side, and then for the goal's."""
    trees, conflicted = repository.trees, set(sync.conflicted)
    changed = (file.new for file in trees.changes(ours, sync.automatic) if file.new)
    texts = {blob: trees.text(blob) for blob in changed if blob.path in conflicted}
    if not (texts := {blob: text for blob, text in texts.items() if _CONFLICT.search(text)}):
        return [sync.automatic]
    commits = []
    for side in ("theirs", "ours"):
        blobs = {b.path: trees.store(b, _CONFLICT.sub(rf"\g<{side}>", t)) for b, t in texts.items()}
        commits.append(repository.snapshot(trees.edit(sync.automatic, blobs), ours, side))
    return commits


def expected(ours: CommandRun, theirs: CommandRun, common: CommandRun) -> CommandRun:
    """The tests that a merge should run: those of both sides, less what either side removed."""
    if ours.tests is None or theirs.tests is None:
        return theirs if ours.tests is None else ours
    before, tests = common.tests or {}, dict(ours.tests)
    for test, outcome in theirs.tests.items():
        if test not in before or (test in tests and outcome is not before[test]):
            tests[test] = outcome
    if TestOutcome.BROKEN not in theirs.tests.values():  # or else they may only have failed to load
        for test in before.keys() - theirs.tests.keys():
            tests.pop(test, None)
    return replace(ours, tests=tests)

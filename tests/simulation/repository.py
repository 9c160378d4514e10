"""Git in memory. A tree maps paths to one-line files, so two edits of one file conflict."""

import hashlib
import re
from typing import NamedTuple

from midwatch.git.command import GitError
from midwatch.git.repository import Branch, Link, Merge
from midwatch.git.trees import Blob, FileChange, Lines

MARKERS = "<<<<<<< ours"


class Commit(NamedTuple):
    tree: str
    parents: list[str]
    message: str


def _digest(value):
    return hashlib.sha1(repr(value).encode()).hexdigest()


class MemoryRepository:
    def __init__(self, before_move):
        self._before_move, self._files = before_move, {}
        self.trees = self
        self.commits, self.head, self.shared = {}, None, False
        self.root = self.commit(self.write({"shared": "start"}), [], "Start")

    def write(self, files):
        self._files[tree := _digest(sorted(files.items()))] = dict(files)
        return tree

    def files(self, name):
        return dict(self._files[self.tree(name)])

    def history(self, head):
        """The commits after the root, oldest first."""
        if head in (None, self.root):
            return []
        return [*self.history(self.commits[head].parents[0]), head]

    # What the controller calls.

    def branch(self, name):
        return self.head and Branch(self.head, "")

    def move(self, ref, new, old, intent):
        if (self.head or "") != old:
            raise GitError(f"Cannot move {ref}", retry_after=5)
        self._before_move(old or new, new)
        self.head = new

    def tree(self, name):
        return self.commits[name].tree if name in self.commits else name

    def contains(self, head, commit):
        return commit in (self.root, *self.history(head))

    def chain(self, tip, since):
        def task(commit):
            found = re.search(r"^Midwatch-Task: (.*)", self.commits[commit].message, re.MULTILINE)
            return found[1] if found else ""

        return [Link(each, self.commits[each].parents, task(each)) for each in self.history(tip)]

    def is_shared(self, commit, branch):
        return self.shared

    def recommit(self, commit, tree, parents):
        return self.commit(tree, parents, self.commits[commit].message)

    def keep(self, ref, commit, intent):
        return ref

    def commit(self, tree, parents, message, remedy=""):
        self.commits[id := _digest(len(self.commits))] = Commit(tree, parents, message)
        return id

    def snapshot(self, tree, parent, message):
        return self.commit(tree, [parent], message)

    def commit_hooks(self, checkout):
        return None

    def merge(self, work, head):
        merged, conflicts = self.files(head), []
        for path, old, new in self._differences(work.base, work.tree):
            clean = merged.get(path) in (old, new)
            merged[path] = new if clean else MARKERS
            conflicts += [] if clean else [f"CONFLICT in {path}"]
        return Merge(self.write({path: text for path, text in merged.items() if text}), conflicts)

    def changes(self, old, new):
        return [
            FileChange(*(text and Blob(path, "100644", text) for text in texts))
            for path, *texts in self._differences(old, new)
        ]

    def patch(self, old, new, paths=()):
        return "".join(
            f"diff --git a/{path} b/{path}\n+++ b/{path}\n@@\n-{before}\n+{after}\n"
            for path, before, after in self._differences(old, new)
        )

    def patches(self, old, new, paths):
        return [
            f"diff --git a/{path} b/{path}\n@@ -1 +1 @@\n-{before}\n+{after}\n"
            for path, before, after in self._differences(old, new)
            if path in paths
        ]

    def lines(self, old, new):
        return (
            Lines(path, f"\n{now}", f"\n{was}") for path, was, now in self._differences(old, new)
        )

    def sizes(self, blobs):
        return [len(blob.id) for blob in blobs]

    is_encrypted = False

    def top_texts(self, commit, names):
        return {}

    def rivals(self, work, head):
        return []

    def pin(self, goal, commit, intent):
        pass

    def paths(self, commit):
        return frozenset(self.files(commit))

    def text(self, blob):
        return blob.id if blob else ""

    def text_at(self, commit, path):
        return self.files(commit).get(path, "")

    def _differences(self, old, new):
        old, new = self.files(old), self.files(new)
        both = [(path, old.get(path), new.get(path)) for path in old | new]
        return [(path, was, now) for path, was, now in both if was != now]

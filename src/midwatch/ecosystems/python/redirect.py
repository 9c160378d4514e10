"""Pointing an editable install at a worktree, for one job's processes alone.

To put the worktree first on PYTHONPATH is not enough: Python would still find in the operator's
checkout any module that the candidate has deleted or renamed.
"""

from collections.abc import Sequence
from pathlib import Path

from midwatch.git.worktree import Worktree
from midwatch.system import files

# Any Python 3 may run this, after it has read its .pth files.
_SITECUSTOMIZE = """
import os, sys
from importlib.machinery import PathFinder

def moved(path, otherwise):
    return MOVES.get(os.path.realpath(path), otherwise)

def redirect():
    sys.path[:] = [moved(entry, entry) for entry in sys.path]
    for name, finder in list(sys.modules.items()):
        mapping = getattr(finder, "MAPPING", {}) if name.startswith("__editable__") else {}
        for package, path in mapping.items():
            parent, last = os.path.split(path)
            mapping[package] = os.path.join(moved(parent, parent), last)

def run_the_hidden_one():
    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1:]
    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in later if entry != here])
    if hidden and hidden.loader:
        from importlib.util import module_from_spec
        sys.modules["sitecustomize"] = module = module_from_spec(hidden)
        hidden.loader.exec_module(module)

redirect()
run_the_hidden_one()
"""


def folder(worktree: Worktree) -> Path:
    """It must come first on PYTHONPATH."""
    return worktree.private / "python"


def install(worktree: Worktree, folders: Sequence[str]) -> None:
    roots = [root.resolve() for root in worktree.repository.checkouts()]
    moves = {str(root / name): str(worktree.path / name) for root in roots for name in folders}
    folder(worktree).mkdir(exist_ok=True)
    source = f"MOVES = {moves!a}\n{_SITECUSTOMIZE}"
    files.write_whole(folder(worktree) / "sitecustomize.py", source.encode())

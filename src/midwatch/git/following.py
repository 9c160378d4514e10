"""Bringing along a checkout in which the operator has the goal's branch checked out."""

import os
from pathlib import Path

from midwatch.core.text import one_line, some
from midwatch.errors import Obstacle
from midwatch.git.command import Git


def fast_forward(checkout: Path, branch: str, old: str, new: str) -> None:
    """Update its files and index, but not the ref. Doing it twice is harmless."""

    def waits(why: str) -> Obstacle:
        return Obstacle(
            f"Landing waits, because {branch} is checked out at {checkout} and {why}. "
            "Put that aside, or switch to another branch there.",
            retry_after=2,
        )

    if not checkout.is_dir():
        return
    if in_the_way := untracked_in_the_way(checkout, old, new):
        raise waits(f"it would overwrite your {some(in_the_way)}")
    git = Git(checkout)
    git.run("update-index", "-q", "--refresh", allow=None)
    merged = git.run("read-tree", "-m", "-u", old, new, allow=None)
    if merged.returncode:
        raise waits(f"git says: {one_line(merged.stderr.decode(errors='replace'), 300)}")


def untracked_in_the_way(checkout: Path, old: str, new: str) -> list[str]:
    """Git would overwrite these without a word if they are ignored."""
    git = Git(checkout, ["--literal-pathspecs"])
    added = set(git.fields("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", old, new))
    folders = {str(folder) for path in added for folder in Path(path).parents}
    needed = added | {f for f in folders if (checkout / f).is_symlink() or (checkout / f).is_file()}
    present = sorted(path for path in needed if os.path.lexists(checkout / path))
    batches = (present[at : at + 500] for at in range(0, len(present), 500))
    return [path for b in batches for path in git.fields("ls-files", "-z", "--others", "--", *b)]


def take_back(checkout: Path, branch: str, old: str, new: str) -> bool:
    """Undo a fast-forward that the ref did not follow. False if local changes are in the way."""
    if not checkout.is_dir():
        return True
    git, names = Git(checkout), ("-z", "--name-only")
    changed = set(git.fields("diff-tree", "-r", *names, old, new))
    if changed.isdisjoint(git.fields("diff-index", "--cached", *names, new)):
        try:
            fast_forward(checkout, branch, new, old)
        except Obstacle:
            return False
    return True

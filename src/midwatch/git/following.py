"""Bringing along a checkout in which the operator has the goal's branch checked out."""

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
    git = Git(checkout, ["--literal-pathspecs"])
    added = set(git.fields("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", old, new))
    present = sorted(path for path in added if (checkout / path).exists())[:1_000]
    # Git would overwrite these without a word if they are ignored.
    if present and (in_the_way := git.fields("ls-files", "-z", "--others", "--", *present)):
        raise waits(f"it would overwrite your {some(in_the_way)}")
    git.run("update-index", "-q", "--refresh", allow=None)
    merged = git.run("read-tree", "-m", "-u", old, new, allow=None)
    if merged.returncode:
        raise waits(f"git says: {one_line(merged.stderr.decode(errors='replace'), 300)}")

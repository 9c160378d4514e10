"""The ignored files that the operator wants in every worktree."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from midwatch.git.command import Git
from midwatch.system.files import decode

_ASSIGNMENT = re.compile(
    r"""^\s*(?:export\s+)?["']?([\w.-]+)["']?\s*[=:]\s*["']?([^\s"']+)""", re.M
)
_SMALL = 100_000


def find(checkout: Path, patterns: Sequence[str], git_dir: Path | None = None) -> list[str]:
    """The untracked files of the checkout that match. A repository within it is passed over.

    A node's plain folder is looked at through its bare repository, `git_dir`.
    """
    if not patterns or not checkout.is_dir():
        return []
    chosen = [f"--exclude={pattern}" for pattern in patterns]
    plain = git_dir and not (checkout / ".git").exists()
    git = Git(checkout, [f"--git-dir={git_dir}", f"--work-tree={checkout}"] if plain else [])
    listed = git.fields("ls-files", "-z", "--others", "--ignored", *chosen)
    return [path for path in listed if not path.endswith("/")]


def variables(checkout: Path, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What the small ones among them assign, so that their credentials can be masked."""
    for path in (checkout / name for name in paths[:100]):
        if path.is_file() and path.stat().st_size < _SMALL:
            yield from _ASSIGNMENT.findall(decode(path.read_bytes()))

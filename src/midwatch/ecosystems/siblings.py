"""The folders beside a checkout that its project refers to, such as ../common."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from midwatch.ecosystems import MANIFESTS
from midwatch.ecosystems.definitions import definitions
from midwatch.ecosystems.ecosystem import Project

_REFERENCE = re.compile(r"(?<![\w.])(?<!\.\./)\.\./([\w][\w.-]*)")


def referred_to(project: Project, commands: Sequence[str], root: Path) -> list[str]:
    """By the commands, their scripts, or a manifest at the top."""
    top = [name for name in project.files if "/" not in name and "lock" not in name]
    paths = {name for name in top if any(fnmatch(name, pattern) for pattern in MANIFESTS)}
    paths |= definitions(commands, project.files.__contains__, project.read)
    return beside(root, _REFERENCE.findall("\n".join([*commands, *map(project.read, paths)])))


def beside(root: Path, names: Iterable[str]) -> list[str]:
    """Those that exist. The checkout itself is none: a check must not judge its files."""
    others = {name for name in names if name.strip(".") and name != root.name and len(name) < 200}
    return sorted(name for name in others if (root.parent / name).is_dir())

"""Confining a program's view of the file system: bubblewrap on Linux, Seatbelt on macOS."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from midwatch.core.settings import Confiner
from midwatch.core.text import one_line

CONFINER = Confiner.SEATBELT if sys.platform == "darwin" else Confiner.BUBBLEWRAP
ROOT = Path("/")
# What the system says to a forbidden write.
REFUSAL = "Operation not permitted" if sys.platform == "darwin" else "Read-only file system"


class Access(Enum):
    HIDDEN = auto()
    READ = auto()
    WRITE = auto()


class Rule(NamedTuple):
    """For a path and all below it. The deepest rule wins, and of two for one path the later."""

    path: Path
    access: Access


def prefix(rules: Iterable[Rule]) -> list[str]:
    """The words to put before a command. Without a rule for the root, all else may be written."""
    by_path = {ROOT: Access.WRITE} | {rule.path.resolve(): rule.access for rule in rules}
    ordered = sorted(map(Rule._make, by_path.items()), key=lambda rule: len(rule.path.parts))
    return seatbelt(ordered) if CONFINER is Confiner.SEATBELT else bubblewrap(ordered)


def bubblewrap(rules: list[Rule]) -> list[str]:
    """It can mount only on what exists. Processes and the network stay the machine's own."""
    words, last = [shutil.which("bwrap") or "bwrap"], list[str]()
    for path, access in rules:
        if not _exists(path):
            continue
        if access is not Access.HIDDEN:
            words += ["--dev-bind" if access is Access.WRITE else "--ro-bind", str(path), str(path)]
        elif path.is_dir():
            words += ["--tmpfs", str(path)]
            last += ["--remount-ro", str(path)]
        else:
            words += ["--ro-bind", "/dev/null", str(path)]
    return [*words, *last, "--"]


def seatbelt(rules: list[Rule]) -> list[str]:
    """In a profile the last rule that matches wins."""
    profile = ["(version 1)", "(allow default)"]
    for path, access in rules:
        below = f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
        profile.append(f"({'deny' if access is Access.HIDDEN else 'allow'} file-read* {below})")
        profile.append(f"({'allow' if access is Access.WRITE else 'deny'} file-write* {below})")
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(profile)]


@cache
def fault() -> str:
    """Why the sandbox cannot be trusted here, with the remedy. Empty if it works."""
    if CONFINER is Confiner.BUBBLEWRAP and not shutil.which("bwrap"):
        return "bubblewrap is not installed. Install it: `sudo apt install bubblewrap`"
    with tempfile.TemporaryDirectory(prefix="midwatch-") as folder:
        allowed, forbidden = Path(folder, "open/file"), Path(folder, "file")
        allowed.parent.mkdir()
        rules = [Rule(Path(folder), Access.READ), Rule(allowed.parent, Access.WRITE)]
        script = ["/bin/sh", "-c", 'echo > "$0"; echo > "$1"', str(allowed), str(forbidden)]
        try:
            tried = subprocess.run(
                [*prefix(rules), *script],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd="/",
                timeout=30,
                check=False,
            )
            said = one_line(tried.stderr.decode(errors="replace"), 200)
        except (OSError, subprocess.TimeoutExpired) as error:
            said = one_line(str(error), 200)
        if forbidden.exists():
            return f"{CONFINER} let a forbidden write through. Reinstall it"
        if allowed.exists():
            return ""
    if CONFINER is Confiner.SEATBELT:
        return f"sandbox-exec does not work ({said}). Start Midwatch outside any other sandbox"
    return (
        f"bubblewrap does not work ({said}). Allow it to make user namespaces, through the "
        "container's options or an AppArmor profile for bwrap"
    )


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False

"""A new workspace in a large repository, beside `git worktree add`."""

import os
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from product import MIDWATCH, configure, latest
from scratch import Scratch
from table import Row, by_turns

FILES, REFS, ROUNDS = 50_000, 2_000, 3
_AGENT = [sys.executable, "-ISc", "import time; open('began', 'w').write(str(time.time()))"]


def rows(base: Path, full: bool) -> Iterator[Row]:
    configure(scratch := Scratch(base, FILES), _AGENT)
    tags = "".join(f"create refs/tags/v{number} HEAD\n" for number in range(REFS))
    scratch.run("git", "update-ref", "--stdin", input=tags)
    names = (f"g{number}" for number in count())

    def ours() -> float:
        """From the storing of a goal's first turn to its agent's first step."""
        os.sync()
        scratch.run(MIDWATCH, "run", goal := next(names), "--goal", goal, "--agent", "shell")
        return float(scratch.git("show", f"midwatch/{goal}:began")) - latest(scratch, "turn")

    def bare() -> float:
        os.sync()
        return scratch.timed("git", "worktree", "add", "-q", "--detach", f"../{next(names)}")

    new, added = by_turns(ROUNDS, ours, bare)
    measure = f"A new workspace, {FILES:,} files and {REFS:,} refs"
    yield Row(measure, "ms", new, "`git worktree add`", added, most_times=1.2)

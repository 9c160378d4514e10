"""Explaining why the commit hooks refuse a change that is already in the repository."""

import os
import re
from pathlib import Path

from midwatch.core.text import excerpt
from midwatch.core.verdicts import CheckRun, Status, transcript
from midwatch.ecosystems.diagnosis import Diagnosis, mentions, signs_of_trouble
from midwatch.git.checkout import Checkout
from midwatch.git.repository import COMMIT_HOOKS

_READS_BRANCH = re.compile(r"--abbrev-ref|symbolic-ref|--show-current|\bbranch name", re.IGNORECASE)
_OR_NONE = "Or set hooks = false there, and put what they enforce in `check`."


def diagnose_hooks(run: CheckRun, folder: Path, branch: str, root: Path) -> Diagnosis:
    """Only a refusal that no worker could put right is a fault."""
    if run.status is Status.PASSED:
        return Diagnosis("", [])
    [hook] = run.faults
    scripts = (folder / name for name in COMMIT_HOOKS if hook.command == f"{name} hook")
    script = "".join(os.fsdecode(p.read_bytes()[:100_000]) for p in scripts if p.is_file())
    said = f"{script}\n{hook.output}"
    ignored = [path for path in Checkout.find(root).ignored() if mentions(said, path.rstrip("/"))]
    if branch in hook.output or (_READS_BRANCH.search(said) and not signs_of_trouble(hook)):
        remedy = (
            f"A hook seems to refuse the branch's name, {branch}. Let it allow midwatch/*, or set "
            "hooks = false in midwatch.toml."
        )
    elif ignored:
        remedy = (
            f"A hook needs {ignored[0]}, which git ignores, so a worktree lacks it. Have `setup` "
            f'in midwatch.toml make it, or write include = ["{ignored[0]}"]. {_OR_NONE}'
        )
    elif signs_of_trouble(hook):
        remedy = (
            f"Install what the hook needs, or have `setup` in midwatch.toml make it. {_OR_NONE}"
        )
    else:
        told = (
            f"The {hook.command} refuses your last commit, so workers may have to satisfy it first."
        )
        return Diagnosis("", [told])
    return Diagnosis(f"{excerpt(transcript([hook]), 2_500)}\n{remedy}", [])

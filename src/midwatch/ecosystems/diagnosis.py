"""What a run of the checks on the untouched code says, with the setting to change."""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from midwatch.core import comparison
from midwatch.core.settings import Settings
from midwatch.core.text import clip, count, some
from midwatch.core.verdicts import CommandRun, Status, transcript
from midwatch.ecosystems.detect import detect
from midwatch.git import submodules
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository

_INSTALLED = ("node_modules", ".venv", "venv")
_PLACES = ("{}", ".bin/{}", "bin/{}", "lib/*/site-packages/{}", "lib/*/site-packages/{}[.-]*")
# Make and Python turn a missing program into an ordinary failure.
_NO_PROGRAM = re.compile(r"^make.*Error 127$|python[\d.]*: No module named (pytest|tox|nox)$", re.M)
_WANTED = re.compile(
    r"""(?:Cannot find (?:module|package)|No module named) ['"]?(\w[\w.-]*|@[\w./-]+)"""
    r"""|([\w.-]+): (?:command )?not found"""
)


class Diagnosis(NamedTuple):
    fault: str  # why no turn should start; empty if one may
    remarks: list[str]


def diagnose(runs: list[CommandRun], settings: Settings, root: Path) -> Diagnosis:
    faults = [run for run in runs if run.status is not Status.PASSED]
    ignored = Checkout.find(root).ignored() if faults else []
    for run in faults:
        if cause := _missing_folder(run, settings, root, ignored) or _broken(run, settings):
            output = clip(transcript([run]), 2_500)
            return Diagnosis(
                f"The rehearsal failed, so no turn was started.\n{output}\n{cause}", []
            )
    remarks = []
    tests = comparison.all_tests(runs)
    if faults:
        names = [test for run in faults for test in run.failing or [f"`{run.command}`"]]
        remarks.append(f"Failing already: {some(names, 10)}. {_prospect(runs, settings)}")
    elif settings.checks:
        remarks.append(
            "the checks pass on the base" + f" ({count(len(tests), 'test')})" * bool(tests)
        )
    said = "\n".join(f"{run.command}\n{run.output}" for run in faults)
    if wanted := [path for path in ignored if _names(said, path) and not path.endswith("/")]:
        remarks.append(
            f"The failure mentions {some(wanted)}, which git ignores, so a worktree lacks it. If "
            f'it is needed, write include = ["{wanted[0]}"] in midwatch.toml.'
        )
    if faults and (absent := submodules.uninitialised(Checkout.find(root).git)):
        remarks.append(
            f"Your checkout has not initialised the submodule {some(absent)}, so it is empty in a "
            "worktree. If it is needed, run `git submodule update --init --recursive`."
        )
    if settings.junit and all(run.tests is None for run in runs):
        remarks.append(f"No check wrote {some(settings.junit)}, so there are no per-test results.")
    return Diagnosis("", remarks)


def _prospect(runs: list[CommandRun], settings: Settings) -> str:
    if comparison.unexcused(runs, runs):
        return "Nothing lands until that turns green."
    if settings.allow_failing:
        return "--allow-failing excuses that, and nothing else."
    return "That must turn green before the goal is done, unless you pass --allow-failing."


def _broken(run: CommandRun, settings: Settings) -> str:
    no_program = run.tests is None and _NO_PROGRAM.search(run.output)
    if run.status is not Status.INCONCLUSIVE and not no_program:
        return ""
    if "timed out" in run.detail:
        return "Raise `check_time` under [limits] in midwatch.toml, or choose a quicker command."
    if "`setup`" in run.detail:
        return "Correct `setup` in midwatch.toml: it must work in a fresh checkout."
    if "test report" in run.detail:
        return "Correct `junit` in midwatch.toml, or the runner that writes the report."
    return (
        "The check cannot run in a fresh checkout. Install or commit what it needs, have `setup` "
        "in midwatch.toml make it, or correct --check."
    )


def _missing_folder(run: CommandRun, settings: Settings, root: Path, ignored: list[str]) -> str:
    if settings.preparation.setup:
        return ""
    wanted = [one or other for one, other in _WANTED.findall(run.output)]
    for folder in (Path(path) for path in ignored if Path(path).name in _INSTALLED):
        holds = any(any((root / folder).glob(p.format(name))) for name in wanted for p in _PLACES)
        relative = rf"(?<![\w./-])(\./)?{re.escape(folder.name)}/"
        lacks = rf"{relative}.*(not found|No such file)"
        if holds or re.search(lacks, run.output) or re.search(rf"{relative}\.?bin/", run.command):
            return (
                f"The check needs {folder}, which git ignores, so Midwatch's fresh worktree does "
                "not have it. Write this in midwatch.toml:\n\n"
                f"    setup = {json.dumps(_setup_for(folder, root), ensure_ascii=False)}"
            )
    return ""


def _setup_for(folder: Path, root: Path) -> str:
    is_node, here = folder.name == "node_modules", root / folder.parent
    checkout = Checkout.find(root)
    found = detect(Repository(checkout.git_dir), checkout.resolve("HEAD")[0])
    makers = r"\b(npm|pnpm|yarn)\b" if is_node else r"\.venv|\b(uv|poetry)\b"
    usual = str(folder) in ("node_modules", ".venv")
    if usual and found and found.setup and re.search(makers, found.setup):
        return found.setup
    if is_node:
        setup = "npm ci" if (here / "package-lock.json").exists() else "npm install"
    else:
        is_package = (here / "pyproject.toml").exists() or (here / "setup.py").exists()
        wanted = "-r requirements.txt " * (here / "requirements.txt").exists()
        wanted += "-e . " * is_package
        setup = f"python3 -m venv {folder.name} && {folder.name}/bin/pip install {wanted}pytest"
    return setup if here == root else f"cd {shlex.quote(str(folder.parent))} && {setup}"


def _names(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w.-])", text))

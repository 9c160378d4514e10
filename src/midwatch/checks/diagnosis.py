"""What a run of the checks on the untouched code says, with the setting to change."""

import re
from pathlib import Path
from typing import NamedTuple

from midwatch.checks import comparison
from midwatch.checks.detect import detect
from midwatch.core.settings import Settings
from midwatch.core.text import clip, count, some
from midwatch.core.verdicts import CommandRun, Status, transcript
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository

_INSTALLED = {
    "node_modules": "npm ci",
    ".venv": "python3 -m venv .venv && .venv/bin/pip install -e . pytest",
    "venv": "python3 -m venv venv && venv/bin/pip install -e . pytest",
}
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
    if settings.junit and all(run.tests is None for run in runs):
        remarks.append(f"No check wrote {some(settings.junit)}, so there are no per-test results.")
    return Diagnosis("", remarks)


def _prospect(runs: list[CommandRun], settings: Settings) -> str:
    if comparison.unexcused(runs, runs):
        return (
            "Nothing lands until that turns green: --allow-failing cannot excuse the only check "
            "without results for all of its tests."
        )
    if settings.allow_failing:
        return "--allow-failing excuses that, and nothing else."
    return "That must turn green before the goal is done, unless you pass --allow-failing."


def _broken(run: CommandRun, settings: Settings) -> str:
    if run.status is not Status.INCONCLUSIVE:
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
    wanted = [one or other for one, other in _WANTED.findall(run.output)]
    for folder, usual in _INSTALLED.items():
        if settings.preparation.setup or f"{folder}/" not in ignored:
            continue
        places = ("{}", ".bin/{}", "bin/{}", "lib/python*/site-packages/{}*")
        holds = any(any((root / folder).glob(p.format(name))) for name in wanted for p in places)
        if holds or f"{folder}/" in run.command or f"{folder}/bin/" in run.output[-500:]:
            found = detect(
                Repository(Checkout.find(root).git_dir), Checkout.find(root).resolve("HEAD")[0]
            )
            fits = found and (folder == "node_modules") != found.project.startswith("Python")
            setup = found.setup if found and fits and found.setup and folder != "venv" else usual
            return (
                f"The check needs {folder}, which git ignores, so Midwatch's fresh worktree does "
                f'not have it. Write this in midwatch.toml:\n\n    setup = "{setup}"'
            )
    return ""


def _names(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w.-])", text))

"""Explaining a run of the checks on the untouched code, with the setting to change."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from midwatch.core import comparison
from midwatch.core.settings import Settings
from midwatch.core.text import count, excerpt, failure_lines, some
from midwatch.core.verdicts import CheckRun, CommandRun, Problem, Status, TestOutcome, transcript
from midwatch.ecosystems import ALL
from midwatch.ecosystems.detect import detect
from midwatch.ecosystems.ecosystem import Ecosystem
from midwatch.ecosystems.siblings import beside
from midwatch.git import submodules
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository

_TROUBLE = (
    r"(?i)connection refused|ECONNREFUSED|could not (connect|resolve)|name resolution"
    r"|no space left|too many open files|cannot connect to|address already in use"
)


class Diagnosis(NamedTuple):
    fault: str  # why no turn should start; empty if one may
    remarks: list[str]


class Fault(NamedTuple):
    """A run that could not judge the code, and what the operator can do about it."""

    run: CommandRun
    remedy: str

    @property
    def text(self) -> str:
        return f"{excerpt(transcript([self.run]), 2_500)}\n{self.remedy}"


def diagnose(runs: list[CommandRun], settings: Settings, root: Path) -> Diagnosis:
    for run in runs:
        if fault := fault_of(run, settings, root):
            return Diagnosis(f"The rehearsal failed, so no turn was started.\n{fault.text}", [])
    remarks = list(warnings(runs, settings, root))
    if settings.checks and all(run.status is Status.PASSED for run in runs):
        tests = {test for run in runs for test in run.tests or {}}
        number = f" ({count(len(tests), 'test')})" if tests else ""
        remarks.insert(0, f"the checks pass on the base{number}")
    return Diagnosis("", remarks)


def fault_of(run: CommandRun, settings: Settings, root: Path) -> Fault | None:
    """None if the command ran, whether it passed or failed."""
    if run.status is Status.PASSED:
        return None
    remedy = (
        _forbidden(run)
        or _missing_sibling(run, settings, root)
        or _missing_folder(run, settings, root)
        or _cannot_run(run, settings)
    )
    return Fault(run, remedy) if remedy else None


def warnings(runs: list[CommandRun], settings: Settings, root: Path) -> Iterator[str]:
    """What the operator should know about runs that have no fault."""
    if empty := no_test_ran(runs):
        yield f"{empty} {_consequence(runs, settings) if CheckRun(runs).faults else ''}".strip()
    if failed := [run for run in runs if run.status is not Status.PASSED]:
        names = [test for run in failed for test in run.failing or [f"`{run.command}`"]]
        yield f"Failing already: {some(names, 10)}. {_consequence(runs, settings)}"
        checkout = Checkout.find(root)
        said = "\n".join(f"{run.command}\n{run.output}" for run in failed)
        if wanted := [p for p in checkout.ignored() if mentions(said, p) and not p.endswith("/")]:
            yield (
                f"The failure mentions {some(wanted)}, which git ignores, so a worktree lacks it. "
                f'If it is needed, write include = ["{wanted[0]}"] in midwatch.toml.'
            )
        if absent := submodules.uninitialised(checkout.git):
            yield (
                f"Your checkout has not initialised the submodule {some(absent)}, so it is empty "
                "in a worktree. If it is needed, run `git submodule update --init --recursive`."
            )
    if settings.junit and all(run.tests is None for run in runs):
        yield f"No check wrote {some(settings.junit)}, so there are no per-test results."


def no_test_ran(runs: list[CommandRun]) -> str:
    """What to tell the operator if no check got as far as running a test."""
    of_tests = [run for run in runs if run.tests is not None or _ends_early(run)]
    if not of_tests or not all(run.ran_no_test or run.tests is None for run in of_tests):
        return ""
    run = of_tests[0]
    why = next(iter(failure_lines(run.output.splitlines(), 300)), "").strip()
    if run.tests is None:
        return f"No test ran: `{run.command}` fails before its first ({why or run.detail})."
    if run.failing:
        return (
            f"No test ran: `{run.command}` cannot load {some(run.failing, 3)} ({why}). Unless that "
            "is the work to be done, have `setup` in midwatch.toml install what is missing."
        )
    return f"No test ran: `{run.command}` finds none, or skips them all."


def _ends_early(run: CommandRun) -> bool:
    """A known runner failed, and printed nothing that it prints for a test."""
    return run.status is Status.FAILED and any(
        re.search(signs.runner, run.command) and not re.search(signs.ran, run.output, re.MULTILINE)
        for signs in (each.signs for each in ALL)
        if signs.runner
    )


def signs_of_trouble(run: CommandRun) -> bool:
    """Whether a failure reads as if something were missing or down."""
    if run.status is Status.INCONCLUSIVE or run.ran_no_test or run.forbidden:
        return True
    signs = [sign for each in ALL for sign in (each.signs.no_runner, each.signs.missing) if sign]
    return any(re.search(sign, run.output, re.MULTILINE) for sign in (*signs, _TROUBLE))


def _consequence(runs: list[CommandRun], settings: Settings) -> str:
    if comparison.unexcused(runs, runs):
        return "Nothing lands until that turns green."
    if settings.allow_failing:
        return "--allow-failing excuses that, and nothing else."
    return "That must turn green before the goal is done, unless you pass --allow-failing."


def _forbidden(run: CommandRun) -> str:
    """Where some tests pass, the refusal may be no more than one test's own business."""
    if not run.forbidden or TestOutcome.PASSED in (run.tests or {}).values():
        return ""
    folder = Path(run.forbidden).parent
    if folder != Path.home() and os.path.exists(folder / ".git"):  # noqa: PTH110 (never raises)
        return (
            f"The sandbox forbids writing {run.forbidden}, which is in a checkout. Checks run in "
            "a worktree of their own, so use a relative path."
        )
    # To list the whole home would be that level, in a roundabout way.
    line = 'level = "repo"' if folder == Path.home() else f"write = [{_quoted(str(folder))}]"
    return (
        f"The sandbox forbids writing {run.forbidden}. If that is meant, list it in "
        f"`sandbox.write`, or write this in midwatch.toml:\n\n    [sandbox]\n    {line}"
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _cannot_run(run: CommandRun, settings: Settings) -> str:
    signs = filter(None, (each.signs.no_runner for each in ALL))
    no_runner = run.tests is None and any(re.search(s, run.output, re.MULTILINE) for s in signs)
    if run.status is not Status.INCONCLUSIVE and not no_runner:
        return ""
    slow_setup = run.problem is Problem.SETUP and run.seconds >= settings.limits.check_time
    if run.problem is Problem.TIMEOUT or slow_setup:
        return "Raise `check_time` under [limits] in midwatch.toml, or choose a quicker command."
    if run.problem is Problem.MEMORY:
        return "Raise `memory` under [limits] in midwatch.toml, or run less at once."
    if run.problem is Problem.SETUP:
        return "Correct `setup` in midwatch.toml: it must work in a fresh checkout."
    if run.problem is Problem.REPORT:
        return "Correct `junit` in midwatch.toml, or the runner that writes the report."
    return (
        "The check cannot run in a fresh checkout. Install or commit what it needs, have `setup` "
        "in midwatch.toml make it, or correct --check."
    )


def _missed(run: CommandRun) -> list[str]:
    """The programs and packages that its output says are not there."""
    signs = filter(None, (each.signs.missing for each in ALL))
    return [name for sign in signs for name in re.findall(sign, run.output, re.MULTILINE)]


def _missing_sibling(run: CommandRun, settings: Settings, root: Path) -> str:
    named = re.findall(r"(?:\.\.|/worktrees)/([\w.-]+)", run.output)
    for name in beside(root, [*named, *_missed(run)]):
        if name not in settings.preparation.siblings and not (root / name).exists():
            return (
                f"The check needs ../{name}, which lies beside your checkout and not beside a "
                f'worktree. Write this in midwatch.toml:\n\n    include = ["../{name}"]'
            )
    return ""


def _missing_folder(run: CommandRun, settings: Settings, root: Path) -> str:
    if settings.preparation.setup:
        return ""
    owners = {name: each for each in ALL for name in each.installed.folders}
    for folder in map(Path, Checkout.find(root).ignored()):
        if (owner := owners.get(folder.name)) and _needs(run, root / folder, owner):
            return (
                f"The check needs {folder}, which git ignores, so Midwatch's fresh worktree does "
                "not have it. Write this in midwatch.toml:\n\n"
                f"    setup = {_quoted(_setup_for(folder, root, owner))}"
            )
    return ""


def _needs(run: CommandRun, folder: Path, owner: Ecosystem) -> bool:
    """Does the folder hold what the run missed, or does the run name the folder itself?"""
    places = (place.format(name) for name in _missed(run) for place in owner.installed.places)
    relative = rf"(?<![\w./-])(\./)?{re.escape(folder.name)}/"
    return bool(
        any(any(folder.glob(place)) for place in places)
        or re.search(rf"{relative}.*(not found|No such file)", run.output)
        or re.search(rf"{relative}\.?bin/", run.command)
    )


def _setup_for(folder: Path, root: Path, owner: Ecosystem) -> str:
    checkout = Checkout.find(root)
    found = detect(Repository(checkout.git_dir), checkout.resolve("HEAD")[0])
    setup = owner.setup_for(folder, root, (found.setup or "") if found else "")
    return f"cd {shlex.quote(str(folder.parent))} && {setup}" if folder.parent.name else setup


def mentions(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w.-])", text))

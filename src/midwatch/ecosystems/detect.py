"""The usual check and setup of a project, from the files of one commit."""

import json
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

from midwatch.git.repository import Repository

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_PYTHON_PROJECT = {"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"}
_REQUIREMENTS = r"((dev|test)[-_])?requirements([-_/](dev|tests?|testing))?\.txt"
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # make reads the first that it finds
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination=junit.xml"
)


class Reporting(NamedTuple):
    """How a runner other than pytest can be made to give per-test results."""

    check: str
    junit: str = "junit.xml"
    needs: str = ""


class Detected(NamedTuple):
    project: str
    check: str
    setup: str | None = None
    reporting: Reporting | None = None


def detect(repository: Repository, commit: str) -> Detected | None:
    files = repository.trees.paths(commit)

    def read(path: str) -> str:
        return repository.trees.text_at(commit, path).removeprefix("\ufeff")

    if node := _node(files, read("package.json")):
        return node
    if "Cargo.toml" in files:
        members = " --workspace" if "workspace" in _toml(read("Cargo.toml")) else ""
        needs = 'cargo-nextest, and [profile.default.junit] path = "junit.xml" in its settings'
        nextest = f"cargo nextest run --no-fail-fast{members}"
        reporting = Reporting(nextest, "target/nextest/default/junit.xml", needs)
        return Detected("Cargo", f"cargo test{members}", None, reporting)
    if "go.mod" in files:
        reporting = Reporting("gotestsum --junitfile junit.xml ./...", needs="gotestsum")
        return Detected("Go", "go test ./...", None, reporting)
    has_tests = any(_PYTHON_TEST.search(path) for path in files)
    if has_tests and files & _PYTHON_PROJECT:
        return _python(files, read)
    makefile = next((read(name) for name in _MAKEFILES if name in files), "")
    rules = re.findall(r"^(\w[\w ./-]*)::?(?![:=])", makefile, re.MULTILINE)
    for target in ("test", "check"):
        if any(target in rule.split() for rule in rules):
            return Detected("make", f"make {target}")
    return _python(files, read) if has_tests else None


def _node(files: frozenset[str], manifest: str) -> Detected | None:
    try:
        package = json.loads(manifest)
        script = package["scripts"]["test"].strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if not script or "no test specified" in script:
        return None
    named = str(package.get("packageManager")).partition("@")[0]
    setup: str | None
    if "pnpm-lock.yaml" in files:
        tool, setup = "pnpm", "pnpm install --frozen-lockfile"
    elif "yarn.lock" in files:
        tool, setup = "yarn", "yarn install"
    elif files & {"package-lock.json", "npm-shrinkwrap.json"}:
        tool, setup = "npm", "npm ci"
    elif named in ("pnpm", "yarn"):
        tool, setup = named, f"{named} install"
    else:
        installs = any(map(package.get, ("dependencies", "devDependencies", "workspaces")))
        tool, setup = "npm", "npm install" if installs else None
    watches = re.search(r"\bvitest\b(?!.*\brun\b)|react-scripts test", script)  # but not in CI
    check = f"{'CI=true ' if watches else ''}{tool} test"
    return Detected(tool, check, setup, _node_reporting(check, script))


def _node_reporting(check: str, script: str) -> Reporting | None:
    test = f"{check} --" if "npm" in check.split() else check
    last = re.split(r"&&|;", script)[-1].split()  # only this command gets the arguments
    if "vitest" in last:
        return Reporting(f"{test} --reporter=default --reporter=junit --outputFile=junit.xml")
    if "jest" in last:
        return Reporting(f"{test} --reporters=default --reporters=jest-junit", needs="jest-junit")
    if "mocha" in last:
        return Reporting(f"{test} --reporter xunit --reporter-option output=junit.xml")
    if "--test" in last and "--test-reporter" not in script:
        return Reporting(f"NODE_OPTIONS='{_NODE_REPORTERS}' {check}")
    return None


def _python(files: frozenset[str], read: Callable[[str], str]) -> Detected:
    settings = _toml(read("pyproject.toml"))
    tools = _table(settings, "tool")
    extra = _with_pytest(_table(settings, "project", "optional-dependencies"))
    group = _with_pytest(_table(settings, "dependency-groups"))
    if "uv.lock" in files or ("uv" in tools and "poetry.lock" not in files):
        # Extras that exclude each other cannot all be installed.
        some_extras = f" --extra {extra}" if extra else ""
        setup = "uv sync" + (some_extras if "conflicts" in _table(tools, "uv") else " --all-extras")
        setup += f" --group {group}" if group and group != "dev" else ""
        declared = extra or group or 'name = "pytest"' in read("uv.lock")
        check = "uv run pytest -q" if declared else "uv run --with pytest pytest -q"
        return Detected("Python with uv", check, setup)
    if "poetry.lock" in files or "poetry" in tools:
        # Otherwise Poetry would keep an environment for each worktree, for ever.
        setup = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
        group = group or _with_pytest(_table(tools, "poetry", "group"))
        if group or extra:
            setup += f" --with {group}" if group else f" --extras {extra}"
        elif "pytest" not in read("pyproject.toml"):
            setup += " && poetry run pip install -q pytest"
        return Detected("Python with Poetry", "poetry run pytest -q", setup)
    if shutil.which("pytest"):
        return Detected("Python", "pytest -q")
    wanted = ["pytest"]
    wanted += [f"-r {name}" for name in sorted(files) if re.fullmatch(_REQUIREMENTS, name)]
    if "setup.py" in files or settings.keys() & {"project", "build-system"}:
        wanted.append(f"-e '.[{extra}]'" if extra else "-e .")
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {' '.join(wanted)}"
    return Detected("Python with pip", ".venv/bin/python -m pytest -q", setup)


def _with_pytest(groups: dict[str, Any]) -> str | None:
    """The name of the first group of dependencies that has pytest."""
    names = (name for name, listed in groups.items() if re.search(r"'pytest\b", repr(listed)))
    return next((name for name in names if shlex.quote(name) == name), None)


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table

"""A Python project's usual check and setup: with uv, Poetry, pip or the pytest on PATH."""

import re
import shlex
import shutil

from midwatch.ecosystems.ecosystem import Detected, Project
from midwatch.ecosystems.settings_files import Table, read_toml

_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_REQUIREMENTS = r"((dev|test)[-_])?requirements([-_/](dev|tests?|testing))?\.txt"


def detect(project: Project) -> Detected | None:
    """None if it has no tests."""
    files, read = project
    if not any(_TEST.search(path) for path in files):
        return None
    settings = read_toml(read("pyproject.toml"))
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


def _with_pytest(groups: Table) -> str | None:
    """The name of the first group of dependencies that has pytest."""
    names = (name for name, listed in groups.items() if re.search(r"'pytest\b", repr(listed)))
    return next((name for name in names if shlex.quote(name) == name), None)


def _table(table: Table, *keys: str) -> Table:
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table

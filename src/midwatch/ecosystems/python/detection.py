"""A Python project's usual check and setup: pytest, tox, nox or Django, and what installs them."""

import re
import shlex
import shutil

from midwatch.ecosystems.ecosystem import Detected, Project
from midwatch.ecosystems.settings_files import Table, read_toml

_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_REQUIREMENTS = r"((dev|test)[-_])?requirements([-_/](dev|tests?|testing))?\.txt"


def detect(project: Project) -> Detected | None:
    """None if it has no tests."""
    if not any(_TEST.search(path) for path in project.files):
        return None
    settings = read_toml(project.read("pyproject.toml"))
    if "manage.py" in project.files and not _uses_pytest(project):
        return _with_django(project, settings)
    return (
        _locked(project, settings)
        or _with_sessions(project, settings)
        or _with_pip(project, settings)
    )


def _locked(project: Project, settings: Table) -> Detected | None:
    """With uv or Poetry."""
    files, read = project.files, project.read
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
    return None


def _with_sessions(project: Project, settings: Table) -> Detected | None:
    """With tox or nox, which install the project into environments of their own."""
    sessions = re.findall(r"^def (tests?|unit(?:_?tests?)?)\(", project.read("noxfile.py"), re.M)
    has_tox = (
        re.search(r"^\[testenv\]", project.read("tox.ini"), re.M) or "tox.toml" in project.files
    )
    if has_tox or "tox" in _table(settings, "tool"):
        tool, check, install = "tox", "tox -e py", "tox -e py --notest"
    elif sessions:
        tool, check, install = "nox", f"nox --force-python python3 -s {sessions[0]}", ""
    else:
        return None
    steps = ["" if shutil.which(tool) else _install([tool]), install]
    return Detected(
        f"Python with {tool}", check, " && ".join(filter(None, steps)) or None, runner=tool
    )


def _with_django(project: Project, settings: Table) -> Detected:
    check = "python manage.py test --noinput"
    if locked := _locked(project, settings):
        tool = locked.check.split()[0]
        return Detected("Django", f"{tool} run {check}", locked.setup, runner="django")
    wanted = _requirements(project, settings) or ["django"]
    return Detected("Django", f".venv/bin/{check}", _install(wanted), runner="django")


def _with_pip(project: Project, settings: Table) -> Detected:
    """The pytest on PATH has what the project needed at the goal's start, and nothing later."""
    has_grown = project.earlier and not _dependencies(project) <= _dependencies(project.earlier)
    if shutil.which("pytest") and not has_grown:
        return Detected("Python", "pytest -q")
    setup = _install(["pytest", *_requirements(project, settings)])
    return Detected("Python with pip", ".venv/bin/python -m pytest -q", setup)


def _install(wanted: list[str]) -> str:
    return f"python3 -m venv .venv && .venv/bin/pip install -q {' '.join(wanted)}"


def _requirements(project: Project, settings: Table) -> list[str]:
    """As pip's arguments."""
    wanted = [f"-r {name}" for name in sorted(project.files) if re.fullmatch(_REQUIREMENTS, name)]
    if "setup.py" in project.files or settings.keys() & {"project", "build-system"}:
        extra = _with_pytest(_table(settings, "project", "optional-dependencies"))
        wanted.append(f"-e '.[{extra}]'" if extra else "-e .")
    groups = _table(settings, "dependency-groups")
    listed = groups.get(_with_pytest(groups) or "", [])
    return wanted + [
        shlex.quote(each) for each in listed if isinstance(each, str) and each[:1] != "-"
    ]


def _dependencies(project: Project) -> set[str]:
    settings = read_toml(project.read("pyproject.toml"))
    own = _table(settings, "project")
    lists = [own.get("dependencies"), *_table(own, "optional-dependencies").values()]
    lists += _table(settings, "dependency-groups").values()
    lists += [project.read(n).splitlines() for n in project.files if re.fullmatch(_REQUIREMENTS, n)]
    lists.append(re.findall(r"install_requires\s*=[^\]]*", project.read("setup.py")))
    named = {str(each).strip() for listed in lists if isinstance(listed, list) for each in listed}
    return {each for each in named if each and not re.match(r"#|pytest\b(?!-)", each)}


def _uses_pytest(project: Project) -> bool:
    named = (
        "pyproject.toml",
        "setup.cfg",
        *filter(re.compile(_REQUIREMENTS).fullmatch, project.files),
    )
    return "pytest.ini" in project.files or any("pytest" in project.read(name) for name in named)


def _with_pytest(groups: Table) -> str | None:
    """The name of the first group of dependencies that has pytest."""
    names = (name for name, listed in groups.items() if re.search(r"'pytest\b", repr(listed)))
    return next((name for name in names if shlex.quote(name) == name), None)


def _table(table: Table, *keys: str) -> Table:
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table

"""The usual check and setup of a project, from the files of one commit."""

import json
import re
import shutil
from collections.abc import Callable
from typing import NamedTuple

from midwatch.git.repository import Repository

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


class Detected(NamedTuple):
    project: str
    check: str
    setup: str | None = None


def detect(repository: Repository, commit: str) -> Detected | None:
    files = repository.trees.paths(commit)

    def read(path: str) -> str:
        return repository.trees.text_at(commit, path).removeprefix("\ufeff")

    if node := _node(files, read("package.json")):
        return node
    if "Cargo.toml" in files:
        return Detected("Cargo", "cargo test")
    if "go.mod" in files:
        return Detected("Go", "go test ./...")
    has_tests = any(_PYTHON_TEST.search(path) for path in files)
    if has_tests and files & {"pyproject.toml", "setup.py", "requirements.txt"}:
        return _python(files, read)
    if any(re.search(r"^test\s*:(?!=)", read(name), re.MULTILINE) for name in _MAKEFILES):
        return Detected("make", "make test")
    return _python(files, read) if has_tests else None


_MAKEFILES = ("GNUmakefile", "Makefile", "makefile")


def _node(files: frozenset[str], manifest: str) -> Detected | None:
    try:
        package = json.loads(manifest)
        if "no test specified" in package["scripts"]["test"]:
            return None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if "pnpm-lock.yaml" in files:
        return Detected("pnpm", "pnpm test", "pnpm install --frozen-lockfile")
    if "yarn.lock" in files:
        return Detected("yarn", "yarn test", "yarn install")
    if "package-lock.json" in files:
        return Detected("npm", "npm test", "npm ci")
    needs_install = package.get("dependencies") or package.get("devDependencies")
    return Detected("npm", "npm test", "npm install" if needs_install else None)


def _python(files: frozenset[str], read: Callable[[str], str]) -> Detected:
    if "uv.lock" in files:
        extra = "" if 'name = "pytest"' in read("uv.lock") else "--with pytest "
        return Detected("Python with uv", f"uv run {extra}pytest -q", "uv sync --all-extras")
    if "poetry.lock" in files or "[tool.poetry]" in read("pyproject.toml"):
        return Detected("Python with Poetry", "poetry run pytest -q", "poetry install")
    if shutil.which("pytest"):
        return Detected("Python", "pytest -q")
    wanted = ["pytest"]
    wanted += [f"-r {name}" for name in sorted(files) if re.fullmatch(_REQUIREMENTS, name)]
    if "setup.py" in files or "[project]" in read("pyproject.toml"):
        wanted.append("-e .")
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {' '.join(wanted)}"
    return Detected("Python with pip", ".venv/bin/python -m pytest -q", setup)


_REQUIREMENTS = r"((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt"

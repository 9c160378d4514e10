"""Python, with pytest, tox, nox and Django, and with uv, Poetry or pip."""

import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from midwatch.core.comparison import name_of
from midwatch.core.locations import Location, in_data_home
from midwatch.core.settings import Preparation
from midwatch.ecosystems import settings_files
from midwatch.ecosystems.ecosystem import (
    Detected,
    Ecosystem,
    Files,
    Installed,
    Language,
    MixedEdit,
    Project,
    Reporter,
    Signs,
    put_first,
)
from midwatch.ecosystems.python import detection, editable, redirect
from midwatch.ecosystems.python.reporter import PytestReporter
from midwatch.ecosystems.python.unittest_reporter import UnittestReporter
from midwatch.git.worktree import Worktree

_PROJECT_FILES = {
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "tox.ini",
    "manage.py",
}
_RUNNER_KEYS = """
    tool.pytest tool.coverage tool.tox tool.ruff tool.mypy tool.pyright tool.pylint tool.black
    tool.poe tool.taskipy tool.pdm.scripts tool.hatch.envs.default.scripts
    tool.hatch.envs.test.scripts project.entry-points.pytest11 tool.poetry.plugins.pytest11
"""
_RUNNER_SECTIONS = {
    "setup.cfg": r"tool:pytest|flake8|mypy.*|coverage:.*|tox:.*|testenv.*",
    "tox.ini": ".*",
}
_DEPENDENCY_KEYS = ("deps", "extras", "dependency_groups")


class Python(Ecosystem):
    name = "python"
    files = Files(
        source="*.py",
        generated="*_pb2.py *_pb2_grpc.py",
        build="setup.py *build.py",
        runner="""
            conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.toml noxfile.py
            .coveragerc sitecustomize.py usercustomize.py *.pth /pytest.py /pytest/ /_pytest/
            /unittest.py /unittest/ /src/pytest.py /pluggy.py /pluggy/ *.dist-info/ *.egg-info/
            ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .flake8 .pylintrc
        """,
        mixed="pyproject.toml setup.cfg tox.ini",
        manifests="""
            pyproject.toml setup.py setup.cfg *requirements*.txt *constraints*.txt Pipfile
            requirements/*.txt environment.y*ml .python-version tox.ini tox.toml
        """,
    )
    installed = Installed(
        folders=[".venv", "venv", ".tox"],
        programs=".venv/bin",
        places=["bin/{}", "lib/*/site-packages/{}", "lib/*/site-packages/{}[.-]*"],
        caches=["__pycache__/"],
        credentials=["~/.pypirc"],
        user_caches=[
            ("", Location("~/.cache", "PIP_CACHE_DIR")),
            ("uv", Location("~/.cache/uv", "UV_CACHE_DIR")),
            ("uv", in_data_home("uv/python")),
            ("poetry", Location("~/.cache/pypoetry", "POETRY_CACHE_DIR")),
            ("tox", in_data_home("virtualenv")),
        ],
    )
    signs = Signs(
        interpreter=r"python[\d.]*",
        no_runner=r"python[\d.]*: No module named (pytest|tox|nox)$",
        runner=r"(?<![\w.-])(pytest|tox|nox|unittest|manage\.py test)(?![\w.-])",
        ran=r"\d+ (passed|failed)|^Ran [1-9]|^FAILED |\[100%\]",
        missing=r"""No module named ['"]?(\w[\w.-]*)""",
        crash=r"^[\w.]{1,100}(?:Error|Exception): |: No module named ",
        meddling=(
            r"(?<![\w.])setattr\(|\bsys\.(modules|path)\b|\bos\.environ\[|\)\.start\(\)"
            r"|\bpytest_plugins\b|\bbuiltins\b|\b_pytest\b|__code__"
        ),
        report=r"""--junit-?xml[= ]['"]?([^\s'";&|]+)""",
    )
    language = Language(
        {".py": "tree_sitter_python:language"},
        test=r"(async )?def test|class \w*Test",
        assertion=r"(\w+\.)*(assert\w*|raises|warns|fail)\(",
        exact=r"==(?!.*approx)|\bis (None|True|False)|assertIs\(|_with\("
        r"|assertIsNone|assert\w*(?<!Not)(?<!Almost)(?<!Less)(?<!Greater)Equal",
        runner_probe=(
            r"""PYTEST_(CURRENT_TEST|VERSION)|['"](_?pytest|unittest)['"]\s+(not\s+)?in\b"""
            r"""|sys\.modules\.get\(['"](_?pytest|unittest)|f_back.*test|stack\(\).*test"""
        ),
        suppression=r"#\s*(type: *ignore|noqa|pyright: *ignore|pragma: no|nosec).*"
        r"|#\s*(pylint|mypy|ruff|flake8): .*",
    )
    package_file = "__init__"

    def detect(self, project: Project) -> Detected | None:
        return detection.detect(project) if project.files & _PROJECT_FILES else None

    def guess(self, project: Project) -> Detected | None:
        return detection.detect(project)

    def configure(
        self, preparation: Preparation, checks: Sequence[str], root: Path, tracked: Collection[str]
    ) -> Preparation:
        setup = preparation.setup or ""
        editable.refuse_shared_install(setup)
        return replace(preparation, python_path=editable.python_path(root, tracked, checks, setup))

    def setup_for(self, folder: Path, root: Path, detected: str) -> str:
        if str(folder) == ".venv" and re.search(r"\.venv|\b(uv|poetry)\b", detected):
            return detected
        here, wanted = root / folder.parent, []
        if (here / "requirements.txt").exists():
            wanted.append("-r requirements.txt")
        if (here / "pyproject.toml").exists() or (here / "setup.py").exists():
            wanted.append("-e .")
        install = " ".join([f"{folder.name}/bin/pip install", *wanted, "pytest"])
        return f"python3 -m venv {folder.name} && {install}"

    def prepare(self, worktree: Worktree, preparation: Preparation) -> None:
        if preparation.python_path:
            redirect.install(worktree, preparation.python_path)

    def environment(
        self, env: dict[str, str], worktree: Worktree, preparation: Preparation
    ) -> dict[str, str]:
        if folders := [worktree.path / folder for folder in preparation.python_path]:
            env = put_first(env, "PYTHONPATH", [redirect.folder(worktree), *folders])
        # Shared between commits, these would hold another one's code.
        shared = ("PYTHONPYCACHEPREFIX", "UV_PROJECT_ENVIRONMENT")
        env = {name: value for name, value in env.items() if name not in shared}
        if preparation.setup:  # Poetry would install this worktree into the operator's environment
            env = {name: value for name, value in env.items() if name != "VIRTUAL_ENV"}
        return env

    def reporters(self, worktree: Path, scratch: Path) -> Sequence[Reporter]:
        return PytestReporter(worktree, scratch), UnittestReporter(worktree, scratch)

    def modules(self, text: str) -> Collection[str]:
        names = re.findall(r"\bpython[\d.]*(?: +-\w+){0,5}? +-m +([\w.]{1,200})", text)
        stems = [name.replace(".", "/") for name in names]
        return [stem + end for stem in stems for end in (".py", "/__main__.py")]

    def put_back(self, edit: MixedEdit) -> str:
        old = edit.old or ""
        if sections := _RUNNER_SECTIONS.get(posixpath.basename(edit.path)):
            return settings_files.put_back_ini(old, edit.new, sections, _DEPENDENCY_KEYS)
        return settings_files.put_back_toml(old, edit.new, _RUNNER_KEYS)

    def test_file(self, test: str) -> str | None:
        """A docstring's test has a name with a dot, or its module's name. Its file is source."""
        name, file = name_of(test), test.partition("::")[0]
        module = posixpath.basename(file.removesuffix("/__init__.py")).removesuffix(".py")
        if file.endswith((".txt", ".rst", ".md")):
            return file
        return file if file.endswith(".py") and "." not in name and name != module else None

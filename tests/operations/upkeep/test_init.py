"""`init`, and the detection that it shares with `run`."""

import json
import tomllib

import pytest

from midwatch.config import file as configuration
from midwatch.ecosystems.detect import detect
from midwatch.git.repository import Repository

pytestmark = pytest.mark.slow

TEST = {"tests/test_it.py": "def test_it(): pass\n"}
PROJECT = '[project]\nname = "it"\n'
EXTRA = PROJECT + '[project.optional-dependencies]\ndocs = ["sphinx"]\ntests = ["pytest>=8"]\n'
PIP = ".venv/bin/python -m pytest -q"
VENV = "python3 -m venv .venv && .venv/bin/pip install -q pytest"
POETRY = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"


def package(script="node --test", **more):
    return {"package.json": json.dumps({"scripts": {"test": script}, **more})}


def python(settings, **more):
    return TEST | {"pyproject.toml": settings} | {f"{tool}.lock": t for tool, t in more.items()}


STRICT = {"sandbox": {"level": "strict"}}
KINDS = {
    "uv": (python(PROJECT, uv='name = "pytest"'), "uv run pytest -q", "uv sync --all-extras"),
    "uv without pytest": (
        python("[tool.uv]"),
        "uv run --with pytest pytest -q",
        "uv sync --all-extras",
    ),
    "uv group": (
        python('[dependency-groups]\ntest = ["pytest"]', uv=""),
        "uv run pytest -q",
        "uv sync --all-extras --group test",
    ),
    "uv conflicts": (
        python(EXTRA + "[tool.uv]\nconflicts = []"),
        "uv run pytest -q",
        "uv sync --extra tests",
    ),
    "poetry": (
        python('[tool.poetry.group.test.dependencies]\npytest = "*"'),
        "poetry run pytest -q",
        f"{POETRY} --with test",
    ),
    "poetry without pytest": (
        python(PROJECT, poetry=""),
        "poetry run pytest -q",
        f"{POETRY} && poetry run pip install -q pytest",
    ),
    "pip extra": (python(EXTRA), PIP, f"{VENV} -e '.[tests]'"),
    "pip": (TEST | {"requirements/dev.txt": ""}, PIP, f"{VENV} -r requirements/dev.txt"),
    "tox": (
        TEST | {"tox.ini": "[testenv]\ncommands = pytest\n"},
        "tox -e py",
        VENV.replace("pytest", "tox") + " && tox -e py --notest",
    ),
    "tox.ini for a linter": (TEST | {"tox.ini": "[flake8]\n"}, PIP, VENV),
    "nox": (
        TEST | {"noxfile.py": "def lint(session): ...\ndef tests(session): ...\n"},
        "nox --force-python python3 -s tests",
        VENV.replace("pytest", "nox"),
    ),
    "Django": (
        {"manage.py": "", "shop/tests.py": "", "requirements.txt": "django\n"},
        ".venv/bin/python manage.py test --noinput",
        VENV.replace("pytest", "-r requirements.txt"),
    ),
    "Django with pytest": (
        TEST | {"manage.py": "", "requirements.txt": "pytest-django\n"},
        PIP,
        f"{VENV} -r requirements.txt",
    ),
    "broken pyproject": (python("[project"), PIP, VENV),
    "npm": (package() | {"package-lock.json": "{}"}, "npm test", "npm ci"),
    "npm unlocked": (package(devDependencies={"a": "1"}), "npm test", "npm install"),
    "npm bare": (package(), "npm test", None),
    "vitest would watch": (package("vitest"), "CI=true npm test", None),
    "pnpm": (package() | {"pnpm-lock.yaml": ""}, "pnpm test", "pnpm install --frozen-lockfile"),
    "pnpm by name": (package(packageManager="pnpm@9.0.0"), "pnpm test", "pnpm install"),
    "yarn": (package() | {"yarn.lock": ""}, "yarn test", "yarn install"),
    "cargo": ({"Cargo.toml": "[package]"}, "cargo test", None),
    "cargo workspace": ({"Cargo.toml": "[workspace]"}, "cargo test --workspace", None),
    "go": ({"go.mod": "module it"} | package("echo no test specified"), "go test ./...", None),
    "make": ({"Makefile": "lint test: all\r\n\ttrue\r\n"}, "make test", None),
    "make check": ({"Makefile": "test := 1\ncheck:\n\ttrue\n"}, "make check", None),
}


@pytest.fixture
def detected(project, monkeypatch):
    """On a machine that has git and no pytest."""
    (project.scratch / "git").symlink_to(f"{project.env['PATH']}/git")
    monkeypatch.setenv("PATH", str(project.scratch))
    return lambda files: detect(Repository(project.repo / ".git"), project.commit(files))


@pytest.mark.parametrize(("files", "check", "setup"), KINDS.values(), ids=KINDS)
def test_each_kind_of_project_is_detected(detected, files, check, setup):
    found = detected(files)
    assert (found.check, found.setup) == (check, setup)


@pytest.mark.parametrize("manifest", ["[]", "{", '{"scripts": {"test": 1}}', '{"scripts": []}'])
def test_an_odd_manifest_is_no_project(detected, manifest):
    assert detected({"package.json": manifest}) is None


def test_init_writes_what_run_then_uses_and_suggestions_that_load(project, monkeypatch):
    project.commit(package("vitest run") | {"yarn.lock": "", ".gitignore": ".env\n", "sub/a": ""})
    project.write({".env": "TOKEN=very-private-1\n"})
    written = project.json("init", cwd=project.repo / "sub")
    path = project.repo / "midwatch.toml"
    text = path.read_text()
    assert tomllib.loads(text) == STRICT | {"check": "yarn test", "setup": "yarn install"}
    assert (written["text"], written["suggested_include"]) == (text, [".env"])
    assert "very-private" not in text

    path.write_text(text + '[agents.mine]\ncommand = "true"\n')
    [goal] = project.json("run", "Work", "--dry-run")["goals"]
    assert (goal["checks"], goal["setup"]) == (["yarn test"], "yarn install")

    comments = [line[2:] for line in text.splitlines() if line.startswith("#")]
    path.write_text("\n".join(line for line in comments if " = " in line or line.startswith("[")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.scratch))
    config = configuration.load(project.repo)
    assert config.include == [".env"]
    assert "junit" not in text and written["suggested_junit"] is None
    assert config.fleet.remote == "origin"


def test_init_overwrites_only_by_force_and_says_when_it_finds_nothing(project):
    path = project.repo / "midwatch.toml"
    path.write_text("mine")
    assert "--force" in project.midwatch("init", code=2).stderr
    assert path.read_text() == "mine"
    assert "No tests were detected" in project.midwatch("init", "--force").stdout
    assert tomllib.loads(path.read_text()) == STRICT
    assert not project.home.exists()


def test_no_break_spaces_in_the_configuration_are_spaces(project):
    project.agent("true", config='check\xa0= "make\xa0test"')
    assert project.json("run", "Work", "--dry-run")["goals"][0]["checks"] == ["make test"]

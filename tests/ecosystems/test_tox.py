"""Per-test results arrive through tox, which hides the environment from its commands."""

import subprocess
import sys

import pytest

INI = "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest\n"
TOML = 'skip_install = true\nallowlist_externals = ["pytest"]\ncommands = [["pytest"]]\n'

pytestmark = [pytest.mark.real, pytest.mark.slow]


@pytest.fixture(scope="module")
def tox(tmp_path_factory):
    venv = tmp_path_factory.mktemp("tox")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", "-q", "tox==4.71.1"], check=True)
    return venv / "bin/tox"


@pytest.mark.parametrize(
    "settings", [{"tox.ini": INI}, {"pyproject.toml": f"[tool.tox.env_run_base]\n{TOML}"}]
)
def test_the_failing_test_is_known_by_name(project, tox, settings):
    project.commit(settings | {"test_a.py": "def test_work(): open('work')\n"})
    project.agent("touch work")
    said = project.run(check=f"{tox} -e py").stdout
    assert "Failing already: test_a.py::test_work." in " ".join(said.split())

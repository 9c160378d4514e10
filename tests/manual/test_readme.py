"""The README's install command works, and the output that it shows is from what the demo prints."""

import os
import re
import subprocess
import sys

import pytest

from support.manual import ROOT, blocks

VARYING = {
    r"\b[0-9a-f]{8}\b": "COMMIT",
    r"('[^'\n]*/python[\d.]*'|[^\s`]*/python[\d.]*)(?= -m unittest)": "python",
}


def steady(output):
    for pattern, name in VARYING.items():
        output = re.sub(pattern, name, output)
    return output


def assert_prints_what_the_readme_shows(project, path):
    [shown] = blocks("README.md", "console")
    command, _, output = shown.removeprefix("$ ").partition("\n")
    options = {"cwd": project.scratch, "env": project.env | {"PATH": path}, "text": True}
    done = subprocess.run(["sh", "-c", command], capture_output=True, check=True, **options)
    printed = iter(steady(done.stdout).splitlines())
    for line in steady(output).splitlines():
        assert any(line in each for each in printed), f"{line}\nis not next in\n{done.stdout}"


@pytest.mark.slow
def test_the_output_is_the_demos(project):
    assert_prints_what_the_readme_shows(project, project.env["PATH"])


@pytest.mark.real  # pip downloads pipx and the dependencies
def test_the_install_command(project):
    venv, programs = project.base / "pipx", project.base / "programs"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "-q", "pipx==1.21.8"], check=True)
    # The developer's environment says where packages come from.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env |= {"PATH": f"{venv}/bin:{project.env['PATH']}", "PIPX_BIN_DIR": str(programs)}
    env |= {"PIPX_HOME": str(venv / "home"), "PIPX_MAN_DIR": str(venv / "man")}
    subprocess.run(["sh", "-ec", blocks("README.md", "sh")[0]], cwd=ROOT, env=env, check=True)
    assert (programs / "midwatch").exists()
    assert_prints_what_the_readme_shows(project, f"{programs}:{project.env['PATH']}")

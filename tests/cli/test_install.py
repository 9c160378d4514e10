"""Midwatch works as users install it: in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real  # pip downloads the dependencies

ROOT = Path(__file__).parents[2]


def run(*command, env=None, cwd=None):
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *args):
    """Only pip gets the developer's environment, which says where packages come from."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(python, "-m", "pip", "-q", *args, env=env)


@pytest.fixture
def source(project):
    """A repository of the files as they are now, so that uncommitted edits are tested too."""
    copy = project.base / "source"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "Source"]):
        project.git(*args, cwd=copy)
    return copy


def wheel(source):
    folder = source.with_name("wheels")
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, source)
    [built] = folder.glob("midwatch-*.whl")
    return built


def git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_installed_demo_refuses_repairs_and_lands(project, source, package):
    venv = project.base / "new venv"
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "venv", venv, env=project.env)
    pip(python, "install", "--no-compile", package(source))
    shutil.rmtree(source)

    outside = {"cwd": project.scratch, "env": project.env}
    found = run(python, "-c", "import midwatch; print(midwatch.__file__)", **outside)
    assert Path(found.strip()).is_relative_to(venv)
    assert Path(found.strip()).with_name("py.typed").exists()
    assert (Path(found.strip()).parent / "ecosystems/node/hook.cjs").exists()

    out = run(venv / "bin" / "midwatch", "demo", **outside)
    assert out.index("/t1/1 refused") < out.index("/t1/2 held") < out.index("/t1/3 landed")
    [goal] = project.json("status", "--all")["goals"]
    assert goal["state"] == "done"
    landed = project.git("show", f"{goal['branch']}:dates.py", cwd=goal["repo"])
    assert "fromisocalendar" in landed

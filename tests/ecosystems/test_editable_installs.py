"""An editable install must not make an agent or a check import the operator's checkout."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# What setuptools' finder does: it also answers for a package's children.
FINDER = """
import sys
from importlib.machinery import PathFinder
MAPPING = {{"calc": {package!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "calc":
            return PathFinder.find_spec(name, [{search}])
        if name.startswith("calc."):
            return PathFinder.find_spec(name, [MAPPING["calc"]])
sys.meta_path.insert({place}, Finder)
"""
CHECK = "cd / && python3 -B -c 'import calc.sums; assert calc.sums.TWO == 2'"


def environment(project, folder):
    """Commit the package, and activate an empty environment. Gives its site-packages."""
    project.commit({f"{folder}/calc/__init__.py": "", f"{folder}/calc/sums.py": "TWO = 2\n"})
    venv = project.base / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    project.env["PATH"] = f"{venv}/bin:{project.env['PATH']}"
    return next(venv.glob("lib/*/site-packages"))


def install(project, folder, style):
    site, source = environment(project, folder), project.repo / folder
    line, place, search = str(source), 99, 'MAPPING["calc"].rpartition("/")[0]'
    if style == "stubborn":
        place, search = 0, repr(str(source))
    if style != "pth":
        line = "import __editable___calc_finder"
        finder = FINDER.format(package=str(source / "calc"), place=place, search=search)
        (site / "__editable___calc_finder.py").write_text(finder)
    (site / "calc.pth").write_text(line + "\n")
    return site


def only_sound_work_lands(project, folder, **options):
    project.agent(
        f"""echo TWO = 3 > {folder}/calc/sums.py
        (cd /; python3 -B -c 'import calc.sums; print(calc.sums.TWO)') > "$SCRATCH/seen" """,
        f"rm {folder}/calc/sums.py",
        f"rm -r {folder}/calc",
        f"git checkout -q HEAD -- {folder}; touch work",
    )
    if elsewhere := options.get("cwd"):
        (project.repo / "midwatch.toml").rename(elsewhere / "midwatch.toml")
    project.run(check=CHECK, **options)
    assert (project.lines("seen"), len(project.launches)) == (["3"], 4)


@pytest.mark.parametrize("style", ["pth", "finder"])
@pytest.mark.parametrize("folder", ["src", "."])
def test_agent_and_check_see_the_worktree_even_where_a_module_is_deleted(project, folder, style):
    install(project, folder, style)
    only_sound_work_lands(project, folder)


def test_the_install_may_be_of_another_checkout_of_the_repository(project):
    install(project, "src", "pth")
    project.git("worktree", "add", "-q", "../linked")
    only_sound_work_lands(project, "src", cwd=project.base / "linked")


def test_the_projects_own_sitecustomize_still_runs(project):
    install(project, "src", "pth")
    project.commit({"src/sitecustomize.py": "MINE = 1\n"})
    project.agent("touch work")
    project.run(check="python3 -c 'from sitecustomize import MINE'")


def test_what_cannot_be_corrected_is_refused_with_the_cause(project):
    install(project, "src", "stubborn")
    project.agent("touch work")
    said = project.run(check=CHECK, code=2).stderr
    assert "imports calc from your checkout" in said and "setup = " in said
    assert "names your checkout" in project.run(check=f"ls '{project.repo}/src'", code=2).stderr
    project.agent("touch work", config='setup = "pip install -e ."')
    assert "into your own Python" in project.run(code=2).stderr
    assert project.launches == []


@pytest.mark.real
@pytest.mark.parametrize("folder", ["src", "."])
def test_an_install_by_pip_and_setuptools(project, folder):
    environment(project, folder)
    project.commit({"pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n'})
    pip = [sys.executable, "-m", "pip", "--python", project.base / "env/bin/python"]
    subprocess.run([*pip, "install", "-q", "-e", project.repo], check=True)
    only_sound_work_lands(project, folder)

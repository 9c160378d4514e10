import os
import shutil
import signal
import sys
from itertools import groupby
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.project import Project  # noqa: E402

AGENT_PROGRAMS = {"claude", "codex", "gemini", "opencode"}
OFF_PATH = {*AGENT_PROGRAMS, "gh"}  # they could reach a service with the developer's login

# Elsewhere a slow test carries the marker itself. What a release recorded is never edited.
SLOW = (
    "released/test_stores.py::test_a_goal",
    "released/test_interface.py::test_printed",
    "released/test_interface.py::test_served",
    "released/test_upgrade",
)


def pytest_configure():
    # A shell starts a background job with these ignored, which every child would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # and nohup does with this one


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, help="run one in N of each file's tests")


@pytest.hookimpl(trylast=True)  # after the markers have chosen
def pytest_collection_modifyitems(config, items):
    files = groupby(items, key=lambda item: item.path)
    items[:] = [item for _, tests in files for item in list(tests)[:: config.option.one_in]]


def pytest_itemcollected(item):
    if item.nodeid.removeprefix("tests/").startswith(SLOW):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """The only folder on a test's PATH: the machine's ordinary programs, and no agent or gh."""
    folder = tmp_path_factory.mktemp("tools")
    for name in ("python", "python3"):
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (folder / name).chmod(0o755)
    own = Path(sys.executable).parent
    wanted = ("git", "git-lfs", "make", "node", "npm", "bwrap", "tmux")
    programs = [own / "midwatch", own / "pytest"]
    programs += [Path(found) for name in wanted if (found := shutil.which(name))]
    programs += [path for place in ("/usr/bin", "/bin") for path in Path(place).iterdir()]
    for program in programs:
        if program.name not in OFF_PATH and not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    return folder


@pytest.fixture(scope="session")
def go_cache(tmp_path_factory):
    """One for all of the run's workers, since each would analyse the standard library again."""
    base = tmp_path_factory.getbasetemp()
    return str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "go-cache")


@pytest.fixture
def project(tmp_path, tools):
    made = Project(tmp_path, tools)
    yield made
    made.close()


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    from support.gitea import running

    with running(tmp_path_factory.mktemp("gitea")) as server:
        yield server

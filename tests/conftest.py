import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.project import Project  # noqa: E402

AGENT_PROGRAMS = {"claude", "codex", "gemini", "opencode"}
OFF_PATH = {*AGENT_PROGRAMS, "gh"}  # they could reach a service with the developer's login

SLOW = (
    *("released/test_stores.py::test_a_goal", "released/test_interface.py::test_printed"),
    *("released/test_upgrade", "released/test_interface.py::test_served", "manual/test_running"),
    "merging/",
    *("repositories/", "guard/test_corpus", "team/test_attach", "team/test_answering"),
    *("team/test_auditing", "team/test_showing", "test_doctor", "test_agent_errors", "test_gc"),
    *("test_notifications", "test_unattended"),
    *("test_loopx", "acp_agents/test_goals", "test_spending", "guard/test_results"),
    *("guard/test_holding", "team/test_parallel", "team/test_second_thoughts", "test_init"),
    *("team/test_leader.py::test_a_team_survives", "team/test_leader.py::test_the_leader_hears"),
    *("test_reading", "test_guard_views", "test_live_view"),
    *("report/test_night", "test_growth"),
    *("test_demo_team", "test_mcp"),
    "web/",
    *("soak/test_nights", "fuzz/test_driver_lines"),
    *("tasklists/test_again", "tasklists/test_native", "tasklists/test_formats.py::test_a_faulty"),
)


def pytest_configure():
    # A shell starts a background job with these ignored, which every child would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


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


@pytest.fixture
def project(tmp_path, tools):
    made = Project(tmp_path, tools)
    yield made
    made.close()

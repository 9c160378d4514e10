import os

import pytest


@pytest.fixture
def inside(project, monkeypatch):
    """The project, with this process in its repository and its environment."""
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project.repo)
    project.agent('echo "$MIDWATCH_TURN" >> work.txt')
    return project

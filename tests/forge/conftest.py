import os
from unittest.mock import patch

import pytest

from support.forges import OnGitea, OnGitHub


def entered(place, project):
    """These tests call the forge themselves, so this process gets the project's environment."""
    with patch.dict(os.environ, project.env, clear=True):
        yield place
    place.finish()


@pytest.fixture
def on_github(project):
    yield from entered(OnGitHub(project), project)


@pytest.fixture
def on_gitea(project, gitea):
    yield from entered(OnGitea(project, gitea), project)

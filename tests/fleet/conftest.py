from pathlib import Path

import pytest

from support.fleet import Fleet


def pytest_itemcollected(item):
    if item.path.is_relative_to(Path(__file__).parent):
        item.add_marker(pytest.mark.real)


@pytest.fixture
def fleet(project):
    made = Fleet(project)
    yield made
    made.server.kill()

import pytest


@pytest.fixture
def verdict(project):
    """The last verdict on a turn's work."""
    return lambda turn="g/t1/1": project.json("show", turn)["verdicts"][-1]

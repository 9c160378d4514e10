import pytest


@pytest.fixture(autouse=True)
def quick_pytest(request):
    """The projects under test need none of this suite's plugins, which take a while to load."""
    if "project" in request.fixturenames:
        request.getfixturevalue("project").env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


@pytest.fixture
def verdict(project):
    """The last verdict on a turn's work."""
    return lambda turn="g/t1/1": project.json("show", turn)["verdicts"][-1]

import pytest

from support.model_server import ModelServer
from support.real_agents import RealAgent, loopback_only


@pytest.fixture
def model():
    with loopback_only():
        server = ModelServer()
        yield server
        server.close()


def _real(kind, project, model):
    made = RealAgent(kind, project, model)
    yield made
    made.executor.close()
    assert made.processes() == []


@pytest.fixture(params=["codex", "claude"])
def agent(request, project, model):
    yield from _real(request.param, project, model)


@pytest.fixture
def codex(project, model):
    yield from _real("codex", project, model)


@pytest.fixture
def claude(project, model):
    yield from _real("claude", project, model)

"""`doctor` asks each real program for its version and its login, and the model for nothing."""

import re

import pytest

pytestmark = pytest.mark.real


def examine(agent, code):
    agent.project.write({"midwatch.toml": agent.toml()})
    found = agent.project.json("doctor", "--check", "true", code=code)
    assert agent.model.requests == []
    assert agent.project.processes() == []
    return {finding["topic"]: finding for finding in found["findings"]}


def test_an_agent_that_can_work_is_ready(agent):
    found = examine(agent, 0)
    assert re.search(r"\d+\.\d+\.\d+", found["agent"]["text"])
    assert found["login"]["level"] == "ok"


def test_an_agent_without_a_login_is_a_problem(agent):
    if agent.kind == "codex":
        agent.config.write_text(agent.config.read_text().partition("\n")[2])  # its own provider
    else:
        del agent.env["ANTHROPIC_API_KEY"]
    assert "not logged in" in examine(agent, 2)["login"]["text"]


def test_codex_with_a_stored_key_is_logged_in(codex):
    codex.config.write_text(codex.config.read_text().partition("\n")[2])
    codex.config.with_name("auth.json").write_text('{"OPENAI_API_KEY": "dummy"}')
    assert "logged in (apiKey)" in examine(codex, 0)["login"]["text"]

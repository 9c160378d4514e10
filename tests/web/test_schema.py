"""Schemathesis, against the server's own OpenAPI document."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.server import Server

pytestmark = pytest.mark.slow

CONFIG = """
[parameters]
"path.goal" = "g"
"path.id" = "g/t1"

[[operations]]
include-operation-id = "show_turn"
parameters = { "path.id" = "g/t1/1" }

[[operations]]
include-operation-id = ["show_question", "answer"]
parameters = { "path.id" = "g/q1" }
"""


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(project):
    ask = {"outcome": "question", "question": {"text": "Which?", "choices": ["a", "b"]}}
    project.agent("echo x > x", f"result '{json.dumps(ask)}'")
    project.run()
    project.midwatch("add", "g", "Ask")
    project.run(code=3)
    server = Server(project)
    # With this no goal and no controller can start, so a generated check is never run.
    project.write({"midwatch.toml": "broken ["})
    assert "did not start" in server.post("/api/resume", {"id": "g"})["message"]
    server.post("/api/pause", {"id": "g"})

    for config in (CONFIG, ""):  # with ids that exist, and with any
        (project.scratch / "schemathesis.toml").write_text(config)
        done = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                *(f"{server.url}/openapi.json", "-H", f"Authorization: Bearer {server.token}"),
                *("--exclude-path", "/api/events"),  # it never ends
                "--suppress-health-check=filter_too_much",  # it drops any id with a slash
                *("--phases", "fuzzing" if config else "coverage,fuzzing"),
                *("--max-examples", "10", "--seed", "1", "--generation-database", "none"),
                "--checks=not_a_server_error,status_code_conformance,"
                "content_type_conformance,response_schema_conformance",
            ],
            cwd=project.scratch,
            env=project.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert len(project.launches) == 2
    assert not server.stop().stderr

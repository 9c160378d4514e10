"""The scripted model must refuse what the real services refuse, or other tests prove little."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from midwatch.agents.schema import schema as schema_of
from midwatch.core.results import Role
from support.model_server import ModelServer, Say

CLOSED = {"type": "object", "properties": {}, "additionalProperties": False}


def post(path, body):
    with closing(ModelServer()) as server:
        server.script(Say("Hello"))
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
            connection.request("POST", path, json.dumps({"model": "any"} | body))
            reply = connection.getresponse()
            return reply.status, json.load(reply)


@pytest.mark.parametrize(
    ("schema", "status"),
    [
        *((schema_of(role, strict=True), 200) for role in Role),
        (schema_of(Role.LEADER, strict=False), 400),
        ({"anyOf": [CLOSED]}, 400),
        (CLOSED | {"properties": {"a": {"anyOf": [{"type": "object"}]}}, "required": ["a"]}, 400),
    ],
    ids=[*Role, "optional fields", "root no object", "open object inside"],
)
def test_strict_schemas(schema, status):
    body = {"text": {"format": {"strict": True, "schema": schema}}}
    assert post("/v1/responses", body)[0] == status


@pytest.mark.parametrize(
    ("schema", "status"),
    [*((schema_of(role, strict=False), 200) for role in Role), ({"anyOf": [CLOSED]}, 400)],
)
def test_tool_schemas(schema, status):
    assert post("/v1/messages", {"tools": [{"name": "x", "input_schema": schema}]})[0] == status

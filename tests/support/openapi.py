"""GitHub's published description of its REST API, and holding requests and replies against it."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

from support.project import need_file

FILE = Path(__file__).parents[2] / ".tools/node_modules/@octokit/openapi/generated"
_BLANK = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@cache
def description():
    def with_null(node):
        """JSON Schema has no `nullable`."""
        if node.get("nullable") is True:
            node |= {"type": [node["type"], "null"]} if "type" in node else {}
            node.get("enum", []).append(None)
            node.get("oneOf", []).append({"type": "null"})
        return node

    return json.loads(need_file(FILE / "api.github.com.json").read_bytes(), object_hook=with_null)


def _followed(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description()["components"][kind][name]
    return node


def _validator(schema):
    return Draft4Validator({**schema, "components": description()["components"]})


def _completed(schema, given):
    """With a blank for each required field that is left out. An undescribed field is an error."""
    schema = _followed(schema)
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        for choice in choices:
            if given.keys() <= _fields(choice)[0].keys():
                whole = _completed(choice, given)
                if _validator(choice).is_valid(whole):
                    return whole
        raise AssertionError(f"{given} fits none of {choices}")
    if isinstance(given, list):
        return [_completed(schema["items"], each) for each in given]
    if not isinstance(given, dict):
        return given
    known, required = _fields(schema)
    assert given.keys() <= known.keys(), f"not described: {given.keys() - known.keys()}"
    blanks = {name: _blank(known.get(name, {})) for name in required if name not in given}
    return blanks | {name: _completed(known[name], value) for name, value in given.items()}


def _fields(schema):
    parts = [_followed(part) for part in _followed(schema).get("allOf", [schema])]
    known = {name: field for part in parts for name, field in part.get("properties", {}).items()}
    return known, [name for part in parts for name in part.get("required", [])]


def _blank(schema):
    schema = _followed(schema)
    if schema.get("nullable"):
        return None
    if "enum" in schema:
        return schema["enum"][0]
    return _BLANK[kind] if (kind := schema.get("type")) in _BLANK else _completed(schema, {})


class Operation:
    def __init__(self, method, template):
        self.method, self.described = method, description()["paths"][template][method.lower()]
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))

    def check_request(self, query, body):
        known = {
            p["name"]: p["schema"] for p in map(_followed, self.described.get("parameters", []))
        }
        for name, value in query.items():
            _validator(known[name]).validate(int(value) if value.isdecimal() else value)
        if body is not None:
            schema = self.described["requestBody"]["content"]["application/json"]["schema"]
            _validator(schema).validate(_completed(schema, body) and body)

    def reply(self, status, given):
        """The whole reply, valid. The description omits errors that any request may get."""
        responses, error = self.described["responses"], {"$ref": "#/components/schemas/basic-error"}
        assert str(status) in responses or status in (301, 307, 401, 403, 404, 410, 429, 500, 502)
        content = _followed(responses.get(str(status), {})).get("content")
        schema = content["application/json"]["schema"] if content else error
        _validator(schema).validate(whole := _completed(schema, given))
        return whole

"""Routes that take and give msgspec records, and the OpenAPI document that describes them.

FastAPI knows only pydantic. It is left the path and the query; a route's `body` and its result
are decoded, encoded and described from the annotations, so the records are written only once.
"""

import codecs
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi

from midwatch.web.context import context_for
from midwatch.web.failures import Problem
from midwatch.web.fields import refusal

_Function = TypeVar("_Function", bound=Callable[..., object])


class Routes:
    """A route is `def name(context, body, ...) -> Record`, where `body` may be left out."""

    def __init__(self, tag: str) -> None:
        self.router = APIRouter(tags=[tag], generate_unique_id_function=lambda route: route.name)
        self.records: dict[str, tuple[Any, Any]] = {}  # the body and the result, by name

    def get(self, path: str) -> Callable[[_Function], _Function]:
        return lambda function: self._add("GET", path, function)

    def post(self, path: str) -> Callable[[_Function], _Function]:
        return lambda function: self._add("POST", path, function)

    def _add(self, method: str, path: str, function: _Function) -> _Function:
        def endpoint(request: Request, **given: object) -> Response:
            with context_for(request) as context:
                result = function(context, **given)
            return Response(msgspec.json.encode(result), media_type="application/json")

        signature, name = inspect.signature(function), function.__name__
        parameters, body = dict(signature.parameters), None
        parameters["context"] = parameters["context"].replace(name="request", annotation=Request)
        if "body" in parameters:
            body = parameters["body"].annotation
            decoded = Annotated[object, Depends(_decoder(body))]
            parameters["body"] = parameters["body"].replace(annotation=decoded)
        vars(endpoint)["__signature__"] = inspect.Signature(list(parameters.values()))
        self.records[name] = body, signature.return_annotation
        about = inspect.getdoc(function)
        self.router.add_api_route(path, endpoint, methods=[method], name=name, description=about)
        return function


def _decoder(record: type) -> Callable[[Request], object]:
    async def decode(request: Request) -> object:
        data = (await request.body()).removeprefix(codecs.BOM_UTF8)
        try:
            return msgspec.json.decode(data or b"{}", type=record)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise refusal(record, error) from None

    return decode


def document(app: FastAPI, groups: Sequence[Routes]) -> dict[str, Any]:
    records = {name: pair for group in groups for name, pair in group.records.items()}
    kinds = [Problem, *(kind for pair in records.values() for kind in pair if kind)]
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"application/json": {"schema": schema}}
        for kind, schema in zip(kinds, schemas, strict=True)
    }
    routes = [route for group in groups for route in group.router.routes]
    whole = get_openapi(title=app.title, version=app.version, routes=routes)
    for operation in (each for path in whole["paths"].values() for each in path.values()):
        responses = operation["responses"]
        responses.pop("422", None)
        responses["4XX"] = {"description": "The cause and remedy", "content": content[Problem]}
        body, result = records.get(operation["operationId"], (None, None))
        if body:
            required = any(field.required for field in msgspec.structs.fields(body))
            operation["requestBody"] = {"required": required, "content": content[body]}
        if result:
            responses["200"]["content"] = content[result]
    bearer = {"token": {"type": "http", "scheme": "bearer"}}
    whole["components"] = {"schemas": components, "securitySchemes": bearer}
    whole["security"] = [{"token": []}]
    return whole

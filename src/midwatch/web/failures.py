"""Every error as JSON, with its cause and a fitting status."""

import logging
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct, json
from starlette.exceptions import HTTPException

from midwatch.core.text import one_line, plain
from midwatch.errors import InputError, MidwatchError, NotFound, describe


class Problem(Struct, frozen=True, omit_defaults=True):
    error: str
    field: str = ""  # of the body, if one is at fault
    advice: str = ""  # then a sentence to show beside it


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.encode(Problem(plain(message))), status, headers, "application/json")


def explain_failures(app: FastAPI) -> None:
    for kind in (MidwatchError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, explained)


async def explained(request: Request, error: Exception) -> Response:
    match error:
        case NotFound():
            return problem(404, str(error))
        case InputError(field=field, advice=advice) if field:
            body = Problem(plain(str(error)), field, plain(advice or str(error)))
            return Response(json.encode(body), 422, media_type="application/json")
        case InputError():
            return problem(422, str(error))
        case MidwatchError():
            return problem(409, str(error))
        case OSError():
            return problem(503, describe(error))
        case RequestValidationError():
            faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
            return problem(422, f"{one_line(faults, 500)}. /openapi.json says what is allowed.")
        case HTTPException():
            asked = f"{request.method} {one_line(request.scope['path'])}"
            message = f"{error.detail}: {asked}. /openapi.json lists the routes."
            return problem(error.status_code, message, error.headers)
    logging.getLogger("uvicorn.error").error("Internal error", exc_info=error)
    return problem(500, "Internal error. Please report it, with what `midwatch serve` printed.")

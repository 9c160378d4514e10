"""Authentication. Every request passes here first, so a new route is closed unless it is listed."""

import hmac
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from midwatch.web.failures import explained, problem

BODY_LIMIT = 1_000_000

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?", re.ASCII)
_PAGE = re.compile(r"/(new|activity|goals/[\w/-]+)(\?[\w=&%-]*)?", re.ASCII)
_COOKIE_LIFE = 30 * 86_400
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_CLOSED_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Midwatch</title>
<link rel="icon" href="/static/icon.svg">
<link rel="stylesheet" href="/static/midwatch.css">
<link rel="stylesheet" href="/static/dashboard.css">
<main><form class="card stack narrow"><h1>This dashboard needs its token</h1>
<p>Open the link that <code>midwatch serve</code> printed, or paste the token from its end. It is
new at each start unless <code>MIDWATCH_TOKEN</code> is set.</p>
<label>Token<input name="token" type="password" required autofocus></label>{fault}
<div><button class="primary">Open</button></div></form></main></html>
"""


@dataclass(frozen=True)
class Access:
    token: str
    names: tuple[str, ...] = ("localhost",)  # that the Host header may have, with any port
    any_address: bool = False  # or else only those of loopback

    @property
    def cookie(self) -> str:
        """Derived, so that it outlives a restart and yet does not give the token away."""
        return hmac.new(self.token.encode(), b"cookie", "sha256").hexdigest()

    @property
    def hosts(self) -> str:
        addresses = "any IP address" if self.any_address else "a loopback address"
        return f"{', '.join(self.names)} or {addresses}"

    def takes(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, but cannot own an address."""
        try:
            return ipaddress.ip_address(host).is_loopback or self.any_address
        except ValueError:
            return host in self.names


class Authentication:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await self._serve(Request(scope, receive), send)

    async def _serve(self, request: Request, send: Send) -> None:
        begun = False

        async def with_headers(message: Message) -> None:
            nonlocal begun
            if message["type"] == "http.response.start":
                begun, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            if response := self._own_answer(request):
                await response(request.scope, request.receive, with_headers)
            elif (body := await _body(request)) is None:
                told = "The body is over 1 MB. Commit long text as a file, and name that file."
                await problem(413, told)(request.scope, request.receive, with_headers)
            else:
                await self._app(request.scope, _replaying(body, request.receive), with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            if begun:
                raise
            await (await explained(request, error))(request.scope, request.receive, with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        access, headers, path = self._access, request.headers, request.scope["path"]
        host = _HOST.fullmatch(headers.get("host", "").lower())
        if not host or not access.takes(host[1] or host[2]):
            return problem(400, f"The Host header is refused. Reach this server as {access.hosts}.")
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host[0]}", f"https://{host[0]}"):
            return problem(403, "The Origin is another site. Use the dashboard's own pages.")
        reads = request.method in ("GET", "HEAD")
        if reads and (path == "/openapi.json" or path.startswith("/static/")):
            return None
        # Browsers share cookies among the ports of a host, so two servers need two names.
        cookie = f"midwatch-{host[3] or 80}"
        has_cookie = _same(request.cookies.get(cookie, ""), access.cookie)
        is_link = (
            reads and (path == "/" or _PAGE.fullmatch(path)) and "token" in request.query_params
        )
        if is_link and (has_cookie or _same(request.query_params["token"], access.token)):
            wanted = request.cookies.get(f"{cookie}-page", "")
            is_wanted = _PAGE.fullmatch(wanted) and path in ("/", wanted.partition("?")[0])
            response = RedirectResponse(wanted if is_wanted else _without_token(request), 303)
            # Strict would withhold the cookie after a link that was opened from another site.
            response.set_cookie(cookie, access.cookie, _COOKIE_LIFE, httponly=True, samesite="lax")
            if wanted:
                response.delete_cookie(f"{cookie}-page")
            return response
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(bearer.strip(), access.token):
            return None
        if not has_cookie:
            return _closed(request, f"{cookie}-page")
        if not reads and origin is None:
            return problem(403, "With the cookie, an action needs an Origin. Or send the token.")
        return None


def _without_token(request: Request) -> str:
    query = urlencode({name: v for name, v in request.query_params.items() if name != "token"})
    return f"{request.scope['path']}?{query}".removesuffix("?")


def _closed(request: Request, cookie: str) -> Response:
    """The cookie remembers which page was wanted, for when the token comes."""
    challenge = {"www-authenticate": "Bearer"}
    for_a_person = "text/html" in request.headers.get("accept", "")
    if for_a_person and not request.scope["path"].startswith("/api/"):
        tried = "token" in request.query_params
        fault = '<p class="fault" role="alert">That token is not the current one.</p>' * tried
        response = HTMLResponse(_CLOSED_PAGE.format(fault=fault), 401, challenge)
        wanted = _without_token(request)
        # The form sends its token in place of the query, which the cookie still has.
        is_known = tried and request.cookies.get(cookie, "").startswith(f"{wanted}?")
        if _PAGE.fullmatch(wanted) and not is_known:
            response.set_cookie(cookie, wanted, 900, httponly=True, samesite="lax")
        return response
    message = (
        "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, "
        "or open the link that `midwatch serve` printed."
    )
    return problem(401, message, challenge)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


async def _body(request: Request) -> bytes | None:
    """None if it is too large. It is counted as it comes, since a chunked one states no length."""
    if int(request.headers.get("content-length", 0)) > BODY_LIMIT:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_LIMIT:
            return None
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay

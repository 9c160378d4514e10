"""Listening on a port until Ctrl-C or SIGTERM."""

import errno
import ipaddress
import os
import re
import secrets
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI

from midwatch.core.text import one_line
from midwatch.errors import InputError
from midwatch.operations.context import open_context
from midwatch.web.access import Access
from midwatch.web.app import create_app


def serve(
    host: str, port: int, on_ready: Callable[[str], None], folder: Path | None = None
) -> None:
    """Port 0 is any free one. `on_ready` gets the link, and must not block."""
    token = _token()
    with open_context(folder, create=True) as context:
        context.refuse_inside_turn()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        names = ["localhost"] if host == address else ["localhost", host.lower()]
        names += [] if bound.is_loopback else [socket.gethostname().lower()]
        access = Access(token, tuple(dict.fromkeys(names)), any_address=not bound.is_loopback)
        if not bound.is_loopback:
            print(
                f"Warning: other machines can reach {address}, and nothing is encrypted. Whoever "
                "sees the token can run commands as you; an SSH tunnel is safer. "
                f"The Host header must be {access.hosts}.",
                file=sys.stderr,
            )
        if bound.is_unspecified:
            address = "::1" if bound.version == 6 else "127.0.0.1"
        shown = f"[{address}]" if bound.version == 6 else address
        link = f"http://{shown}:{port}/?token={quote(token, safe='')}"
        _Server(create_app(access, context.folder), lambda: on_ready(link)).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, on_ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            access_log=False,  # it would hold the link
            log_level="error",
            lifespan="on",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._feed, self._on_ready = app.state.feed, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, this ends the streams and lets `serve` return."""
        self.should_exit = self._feed.closing = True


def _token() -> str:
    """Taken out of the environment, which controllers and so agents would inherit."""
    if not (token := os.environ.pop("MIDWATCH_TOKEN", "").strip()):
        return secrets.token_urlsafe(32)
    if not re.fullmatch(r"[!-~]{1,1000}", token):
        raise InputError(
            "MIDWATCH_TOKEN must be up to 1,000 ASCII characters without a space, to fit in a "
            "header. Make one with `openssl rand -hex 32`, or unset it."
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0])  # IPv4, if it has both
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            why = "it is taken, perhaps by another `midwatch serve`. Give another --port, or 0"
        elif code == errno.EACCES:
            why = "that needs privileges. Give a --port above 1023"
        else:
            why = "that is no address of this machine. Correct --host, or leave it out"
        raise InputError(f"Cannot listen on {one_line(host)!r}, port {port}: {why}.") from None
    # Connections inherit it. asyncio sets it only on sockets that were made with IPPROTO_TCP.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

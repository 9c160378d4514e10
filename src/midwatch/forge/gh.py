"""Requests to GitHub's REST API through `gh api`, which holds the login.

A path is quoted and a body goes as JSON on standard input, so gh expands nothing in them.
"""

import json
import re
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, TypeVar

import msgspec

from midwatch.core import sizes
from midwatch.core.text import one_line
from midwatch.forge.forge import ForgeError, Refused
from midwatch.git.command import environment

_T = TypeVar("_T")
TIME_LIMIT = 120
MOST_BYTES = 32 << 20  # of an answer, with all its pages
_MOST_PAGES = 50
_LONGEST_WAIT = 3_600
_UNATTENDED = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_DECORATING = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG")
_RAW = "--allow-escape-sequences"  # a recent gh prints no coloured log without it
_NO_LOGIN = 4  # gh's exit code
_HEAD = re.compile(rb"HTTP/\S+ (\d{3})[^\n]*\n(.*?\n)\r\n", re.DOTALL)
_NETWORK = re.compile(r'\b(Get|Post|Patch) "http|error connecting to')
_QUERY = re.compile(r'\?[^\s"]+')  # that of a log's address is a credential


class Reply(NamedTuple):
    headers: Mapping[str, str]  # by their names in lower case
    body: bytes

    def read(self, shape: type[_T]) -> _T:
        try:
            return msgspec.json.decode(self.body, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            said = f"GitHub gave an answer that cannot be read: {one_line(str(error), 200)}"
            raise ForgeError(said, temporary=True) from None


class _Ran(NamedTuple):
    code: int
    start: bytes  # of its output, which has the headers
    end: bytes
    size: int
    errors: str


class _Complaint(msgspec.Struct):
    message: str = ""
    errors: object = ""


@dataclass(frozen=True)
class Gh:
    folder: Path
    host: str | None

    def is_logged_in(self) -> bool:
        """The first also fails for a stale second account, the second for a workflow's token."""
        if not self._run(["auth", "status", *self._where]).code:
            return True
        try:
            self.request("GET", "user")
        except ForgeError as error:  # a login is not lost because its host is down
            return error.temporary and not self._run(["auth", "token", *self._where]).code
        return True

    def get(self, path: str, shape: type[_T]) -> _T:
        return self.request("GET", path).read(shape)

    def pages(self, path: str, shape: type[_T]) -> list[_T]:
        """By number, and not by the address in `Link`, which could lead the login elsewhere."""
        found: list[_T] = []
        size, joint = 0, "&" if "?" in path else "?"
        while len(found) < _MOST_PAGES and size <= MOST_BYTES:
            reply = self.request("GET", f"{path}{joint}per_page=100&page={len(found) + 1}")
            found.append(reply.read(shape))
            size += len(reply.body)
            if 'rel="next"' not in reply.headers.get("link", ""):
                return found
        raise _too_long(path)

    def request(self, method: str, path: str, fields: Mapping[str, object] | None = None) -> Reply:
        options = ["--method", method, *([] if fields is None else ["--input", "-"])]
        ran = self._run(["api", path, "--include", *options, *self._where], fields)
        if ran.size > MOST_BYTES:
            raise _too_long(path)
        return self._reply(f"{method} {path}", ran)

    def tail(self, path: str, size: int) -> str:
        """The last whole lines of a text, within that many bytes."""
        raw = [_RAW] if _RAW.encode() in self._run(["api", "--help"]).end else []
        ran = self._run(["api", path, "--include", *raw, *self._where], keep=size)
        body = self._reply(f"GET {path}", ran).body
        return (body.partition(b"\n")[2] if ran.size > size else body).decode(errors="replace")

    @property
    def _where(self) -> list[str]:
        return ["--hostname", self.host] if self.host else []

    def _reply(self, request: str, ran: _Ran) -> Reply:
        request, name = request.partition("?")[0], self.host or "GitHub"
        if ran.code == _NO_LOGIN:
            raise ForgeError(f"gh is not logged in to {name}. Run `gh auth login`.")
        if not (head := _HEAD.match(ran.start)):
            is_network = bool(_NETWORK.search(ran.errors))
            raise ForgeError(f"gh api failed: {ran.errors}", temporary=is_network)
        headers = {k.lower(): str(v) for k, v in BytesHeaderParser().parsebytes(head[2]).items()}
        body = ran.end[max(head.end() - (ran.size - len(ran.end)), 0) :]
        if (status := int(head[1])) >= 300:
            raise _error(f"{name} answered {request} with HTTP {status}", status, headers, body)
        if ran.code:
            raise ForgeError(f"The answer to {request} broke off: {ran.errors}", temporary=True)
        return Reply(headers, body)

    def _run(self, args: Sequence[str], given: object = None, keep: int | None = None) -> _Ran:
        """With `keep`, only that much of the output's end is held, however long it is."""
        env = {k: v for k, v in environment().items() if k not in _DECORATING} | _UNATTENDED
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(json.dumps(given, ensure_ascii=False).encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    ["gh", *args],
                    cwd=self.folder,
                    env=env,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                )
            except OSError as error:
                raise ForgeError(f"Cannot run gh: {error.strerror}. Install it.") from None
            timer = threading.Timer(TIME_LIMIT, process.kill)
            timer.daemon, began = True, time.monotonic()
            with process:
                assert process.stdout
                timer.start()
                try:
                    output = _read(process.stdout, keep)
                    process.stdout.close()  # which ends a gh that has too much to say
                    code = process.wait()
                finally:
                    timer.cancel()
                    process.kill()
            if code and time.monotonic() - began >= TIME_LIMIT:
                raise ForgeError(f"gh did not finish in {TIME_LIMIT} seconds.", temporary=True)
            stderr.seek(0)
            said = _QUERY.sub("", stderr.read(20_000).decode(errors="replace"))
        return _Ran(code, *output, one_line(said, 600))


def _read(stream: IO[bytes], keep: int | None) -> tuple[bytes, bytes, int]:
    """Its start, its end and its size."""
    start = end = stream.read(MOST_BYTES + 1 if keep is None else keep)
    size = len(start)
    while keep and (more := stream.read(keep)):
        end, size = (end + more)[-keep:], size + len(more)
    return start, end, size


def _too_long(path: str) -> ForgeError:
    limits = f"{sizes.show(MOST_BYTES)} or {_MOST_PAGES} pages"
    return ForgeError(f"GitHub's answer about {path.partition('?')[0]} is over {limits}.")


def _error(what: str, status: int, headers: Mapping[str, str], body: bytes) -> ForgeError:
    try:
        complaint = Reply(headers, body).read(_Complaint)
    except ForgeError:  # the page of a gateway
        complaint = _Complaint()
    said = one_line(f"{complaint.message} {complaint.errors}", 500)
    message = f"{what}: {said}" if said else what
    wait = _wait(headers)
    if status == 429 or (status == 403 and (wait or "rate limit" in said.lower())):
        return ForgeError(message, temporary=True, retry_after=wait or 60)  # as GitHub advises
    if status >= 500 or status == 408:
        return ForgeError(message, temporary=True, retry_after=wait)
    remedy = ". Run `gh auth login`, or renew the token." if status == 401 else ""
    return Refused(message + remedy, status)


def _wait(headers: Mapping[str, str]) -> float:
    """Every answer names the time of the reset, so that counts only when nothing is left."""
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        seconds = float(after)
    elif reset.isdecimal() and headers.get("x-ratelimit-remaining") == "0":
        seconds = float(reset) - time.time()
    else:
        return 0
    return min(max(seconds, 1), _LONGEST_WAIT)

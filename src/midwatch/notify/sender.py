"""The sender: a short-lived process that alone imports Apprise.

Apprise would double a controller's memory, and a thread that hangs in it could not be ended. The
URLs travel on standard input, where `ps` does not show them.
"""

import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

import msgspec

from midwatch.core.notifications import Note
from midwatch.system import crash

TIME_LIMIT = 30
NO_APPRISE = "Apprise is not installed"
_NO_ANSWER = "no answer in time"


class _Order(msgspec.Struct):
    urls: list[str]
    note: Note | None


class Sender:
    """Sends a note to each URL, or without one only tries whether Apprise accepts them."""

    def __init__(
        self, urls: list[str], note: Note | None = None, on_end: Callable[[], None] = lambda: None
    ) -> None:
        self.ended = False
        self._faults = [_NO_ANSWER] * len(urls)
        self._process: subprocess.Popen[bytes] | None = None
        try:
            with crash.around(crash.Step.START_SENDER):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        except OSError as error:
            self._faults = [f"the sender did not start ({error.strerror})"] * len(urls)
        order = msgspec.json.encode(_Order(urls, note))
        self._thread = threading.Thread(target=self._await, args=(order, on_end), daemon=True)
        self._thread.start()

    def result(self) -> list[str]:
        """Waits. For each URL what went wrong, in words that are safe to show, or nothing."""
        self._thread.join()
        return self._faults

    def kill(self) -> None:
        if self._process:
            self._process.kill()
        self._thread.join()

    def _await(self, order: bytes, on_end: Callable[[], None]) -> None:
        if process := self._process:
            with process:
                try:
                    said = process.communicate(order, TIME_LIMIT)[0]
                    self._faults = msgspec.json.decode(said, type=list[str])
                except subprocess.TimeoutExpired:
                    process.kill()
                except msgspec.DecodeError:
                    if process.returncode >= 0:
                        self._faults = ["the sender failed"] * len(self._faults)
        self.ended = True
        on_end()


class _Complaints(logging.Handler):
    """Apprise's messages can quote parts of a URL, so only a status code is taken from them."""

    fault = "the service did not take it"

    def emit(self, record: logging.LogRecord) -> None:
        if status := re.search(r"\berror=([1-5]\d\d)\b", said := record.getMessage()):
            self.fault = f"the service answered with status {status[1]}"
        elif "connection error" in said.lower():
            self.fault = "no connection, or no answer"


def _try(url: str, note: Note | None) -> str:
    try:
        import apprise
    except ImportError:
        return NO_APPRISE
    logging.getLogger("apprise").addHandler(complaints := _Complaints(logging.WARNING))
    service = apprise.Apprise()
    try:
        if not service.add(url) or len(service) != 1:
            return "Apprise does not accept it"
        # Said to be text, it is escaped for the services that read HTML or Markdown.
        if note and not service.notify(note.body, note.title, body_format="text"):
            return complaints.fault
    except Exception as error:
        return f"Apprise raised {type(error).__name__}"
    return ""


def _main() -> None:
    signal.alarm(TIME_LIMIT)  # the controller may be killed meanwhile
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    order = msgspec.json.decode(sys.stdin.buffer.read(), type=_Order)
    answer.write(msgspec.json.encode([_try(url, order.note) for url in order.urls]))
    answer.flush()
    os._exit(0)  # a service's library may have left a thread


if __name__ == "__main__":
    _main()

"""The URLs of `notify`. They are credentials, so no message quotes one."""

import hashlib
import re

from midwatch.config.file import Config
from midwatch.core.notifications import MOST_DESTINATIONS, Destination
from midwatch.core.text import as_list
from midwatch.errors import InputError
from midwatch.notify import sender

_LONGEST = 2_000


def listed(config: Config) -> list[Destination]:
    urls = list(dict.fromkeys(as_list(config.notify)))
    if len(urls) > MOST_DESTINATIONS or any(len(url) > _LONGEST for url in urls):
        raise InputError(
            f"`notify` takes up to {MOST_DESTINATIONS} URLs of up to {_LONGEST:,} characters "
            "each. Shorten it."
        )
    return [_destination(number, url) for number, url in enumerate(urls, 1)]


def validate(destinations: list[Destination]) -> None:
    """Asks Apprise, and contacts no service."""
    if not destinations:
        return
    faults = sender.Sender([each.url for each in destinations]).result()
    for destination, fault in zip(destinations, faults, strict=True):
        if fault == sender.NO_APPRISE:
            raise InputError(
                f"`notify` is set, but {fault}. In Midwatch's environment, run "
                '`pip install ".[notify]"` in its clone, or `pip install apprise`.'
            )
        if fault:
            raise InputError(
                f"{destination.name} cannot be used: {fault}. Write one Apprise URL such as "
                'notify = "ntfy://TOPIC", or a list of them. A service may need another package.'
            )


def _destination(number: int, url: str) -> Destination:
    scheme = re.match(r"[A-Za-z0-9]{1,20}://", url)
    name = f"notify URL {number}" + (f" ({scheme[0].lower()})" if scheme else "")
    return Destination(hashlib.sha256(url.encode()).hexdigest()[:8], name, url)

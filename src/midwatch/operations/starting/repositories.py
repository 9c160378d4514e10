"""The repositories in which a goal may be started over HTTP, whose callers cannot name a path."""

import hashlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from midwatch.core.text import one_line
from midwatch.errors import InputError, NotFound
from midwatch.operations.context import Context


class KnownRepository(Struct, frozen=True):
    id: str
    name: str
    path: str


def known(context: Context) -> list[KnownRepository]:
    """The context's own, if it stands in one, and then those of stored goals, latest first."""
    paths = context.store.goals.checkouts()
    with suppress(InputError):
        paths.insert(0, str(context.checkout.root))
    return [
        KnownRepository(hashlib.sha256(path.encode()).hexdigest()[:12], Path(path).name, path)
        for path in dict.fromkeys(paths)
        if Path(path, ".git").exists()
    ]


def context_in(context: Context, id: str) -> Context:
    for repository in known(context):
        if repository.id == id:
            return Context(context.home, context.store, Path(repository.path))
    raise NotFound(
        f"There is no known repository {one_line(id)!r}. Take an id from /api/repositories. "
        "A repository is known once `midwatch run` or `midwatch serve` is started in it."
    )

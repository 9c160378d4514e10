"""How a route reaches the operations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fastapi import Request

from midwatch.operations.context import Context, open_context


@contextmanager
def context_for(request: Request) -> Iterator[Context]:
    """Use it in the body of a plain `def` route, which runs in a thread of its own.

    Operations block, and a connection belongs to the thread that opened it. That rules out
    `async def`, and also a dependency, which FastAPI may run in another thread than the route.
    """
    with open_context(request.app.state.folder, create=True) as context:
        yield replace(context, whole_ids=True)

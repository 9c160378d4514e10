"""How a route reaches the operations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fastapi import Request

from midwatch.operations.desk import Desk, open_desk


@contextmanager
def desk_for(request: Request) -> Iterator[Desk]:
    """Use it in the body of a plain `def` route, which runs in a thread of its own.

    Operations block, and a connection belongs to the thread that opened it. That rules out
    `async def`, and also a dependency, which FastAPI may run in another thread than the route.
    """
    with open_desk(request.app.state.folder, create=True) as desk:
        yield replace(desk, whole_ids=True)

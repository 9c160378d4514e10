"""The store's events as server-sent events. However many streams are open, one poller looks."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from typing import Annotated, TypeVar

from fastapi import Header, Query, Request
from fastapi.responses import StreamingResponse
from msgspec import json

from midwatch.core.records import Event
from midwatch.operations.context import Context, open_context
from midwatch.store.connection import StoreError
from midwatch.web.context import context_for
from midwatch.web.typed import Routes

routes = Routes("events")

_T = TypeVar("_T")
_POLL = 0.2
_CHANGED_EVERY = 1
_KEEP_ALIVE = 15
_BATCH = 500
_LAST_ID = 2**63 - 1


class Feed:
    """A stream is only a cursor, so a slow reader holds no queue and misses nothing."""

    _context: Context

    def __init__(self) -> None:
        self.closing = False
        self._thread = ThreadPoolExecutor(1)  # the connection's own
        self._tick = asyncio.Event()
        self._streams = 0
        self._recent: deque[Event] = deque(maxlen=_BATCH)  # with no event missing between them
        self._last = 0
        self._looked: object = None
        self._changes = 0

    @asynccontextmanager
    async def polling(self) -> AsyncIterator[None]:
        stack = ExitStack()
        self._context = await self._ask(lambda: stack.enter_context(open_context(create=True)))
        poller = asyncio.create_task(self._poll())
        try:
            yield
        finally:
            poller.cancel()
            await self._ask(stack.close)
            self._thread.shutdown()

    async def stream(self, goal: str | None, after: int) -> AsyncIterator[bytes]:
        self._streams += 1
        try:
            # The first `changed` covers what happened while the client was not connected.
            told, told_at, sent_at = -1, float("-inf"), time.monotonic()
            yield b"retry: 1000\n\n"
            while not self.closing:
                events = await self._next(after)
                after, now = events[-1].id if events else after, time.monotonic()
                chunk = b"".join(
                    b"id: %d\ndata: %b\n\n" % (event.id, json.encode(event))
                    for event in events
                    if goal in (None, event.goal)
                )
                if chunk:
                    told = self._changes
                elif told != self._changes and now - told_at >= _CHANGED_EVERY:
                    chunk, told, told_at = b"event: changed\ndata: {}\n\n", self._changes, now
                elif now - sent_at >= _KEEP_ALIVE:
                    chunk = b": keep-alive\n\n"
                if chunk:
                    sent_at = now
                    yield chunk
                if after >= self._last or not events:
                    await self._tick.wait()
        finally:
            self._streams -= 1

    async def _next(self, after: int) -> list[Event]:
        if after >= self._last:
            return []
        if self._recent and after >= self._recent[0].id - 1:
            return [event for event in self._recent if event.id > after]
        return await self._ask(lambda: self._context.store.events.of(None, after, _BATCH))

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL)
            try:
                if self._streams:
                    await self._catch_up()
            except StoreError as error:
                logging.getLogger("uvicorn.error").error("Cannot read the store: %s", error)
                await asyncio.sleep(_CHANGED_EVERY)
            self._tick.set()
            self._tick.clear()

    async def _catch_up(self) -> None:
        if (looked := await self._ask(self._look)) == self._looked:
            return
        store = self._context.store
        start = max(self._last, await self._ask(store.events.last_id) - _BATCH)
        events = await self._ask(lambda: store.events.of(None, start, _BATCH))
        if start > self._last:
            self._recent.clear()
        self._recent.extend(events)
        self._last = events[-1].id if events else start
        self._looked, self._changes = looked, self._changes + 1

    def _look(self) -> object:
        context = self._context
        goals = context.store.goals.unarchived_ids()
        return context.store.version(), [id for id in goals if context.has_controller(id)]

    async def _ask(self, question: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, question)


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"


@routes.router.get("/api/events", response_class=_EventStream, status_code=200)
def stream_events(
    request: Request,
    goal: str | None = None,
    after: Annotated[int, Query(ge=0, le=_LAST_ID)] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=_LAST_ID)] = None,
) -> _EventStream:
    """Each Event after `Last-Event-ID`, or else after `after`, and then each new one.

    An event named `changed`, without an id, says that something else is worth reading again.
    """
    with context_for(request) as context:
        goal = None if goal is None else context.goal(goal).id
        start = min(
            after if last_event_id is None else last_event_id, context.store.events.last_id()
        )
    feed: Feed = request.app.state.feed
    return _EventStream(feed.stream(goal, start), headers={"x-accel-buffering": "no"})

"""Slow work, written as straight-line code that never stalls the loop.

A routine is a coroutine that the loop steps once a tick. It waits for git on a thread and for a
check on the store, and touches the store only from the loop's own thread. Nothing in it is
durable: each tick says afresh, from the store, which routines are wanted. One that is no longer
wanted is dropped, and after a crash one simply starts again and finds its earlier steps stored.
"""

import time
import types
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Executor, wait
from typing import ParamSpec, TypeVar

from midwatch.core.records import Topic
from midwatch.core.results import Ask
from midwatch.core.text import plain
from midwatch.errors import Obstacle
from midwatch.lifecycle import questions
from midwatch.store.store import Store
from midwatch.system.crash import Step

_P = ParamSpec("_P")
_T = TypeVar("_T")
_SAME_FAULT = 5  # seconds within which an obstacle with the same cause is not asked about again
# Most git calls take no longer than a tick, so a tick waits for them: this many seconds in all.
_PATIENCE = 0.02
Routine = Coroutine[None, None, object]


@types.coroutine
def next_tick() -> Generator[None, None, None]:
    yield


class Routines:
    def __init__(
        self, store: Store, goal: str, threads: Executor, wake: Callable[[], None]
    ) -> None:
        self._store, self._goal, self._threads, self._wake = store, goal, threads, wake
        self._running: dict[str, Routine] = {}
        self._calls = 0
        self._patience = _PATIENCE
        self._wanted: set[str] = set()
        self._retry_at: dict[str, float] = {}
        self._shares: dict[str, str] = {}  # the routine whose question stands for this one too
        self._temporary: set[str] = set()
        self._told_until: dict[str, float] = {}

    @property
    def busy(self) -> bool:
        """Is one waiting for a thread? The others wait for a job, which the store shows."""
        return self._calls > 0

    def obstructed(self, name: str, *, patient: bool) -> bool:
        return name in self._retry_at and not (patient and name in self._temporary)

    async def call(self, slow: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        future = self._threads.submit(slow, *args, **kwargs)
        began = time.monotonic()
        wait([future], max(self._patience, 0))
        self._patience -= time.monotonic() - began
        if future.done():
            return future.result()
        future.add_done_callback(lambda _: self._wake())
        self._calls += 1
        try:
            while not future.done():
                await next_tick()
        finally:
            self._calls -= 1
        return future.result()

    def want(self, name: str, begin: Callable[[], Routine]) -> None:
        """Step the routine of this name, beginning it if need be.

        An Obstacle becomes one question. The routine is tried again after a while, or at once when
        that is answered, and the question is withdrawn when it gets through.
        """
        self._wanted.add(name)
        resumed = name in self._running
        if not resumed:
            cooling = self._store.now() < self._retry_at.get(name, 0)
            if cooling and self._store.questions.open_for(self._goal, self._shares.get(name, name)):
                return
            self._running[name] = begin()
        try:
            self._running[name].send(None)
            return
        except StopIteration:
            self._retry_at.pop(name, None)
            self._withdraw(name)
        except Obstacle as obstacle:
            self._retry_at[name] = self._store.now() + obstacle.retry_after
            (self._temporary.add if obstacle.temporary else self._temporary.discard)(name)
            self._ask(name, Ask(plain(str(obstacle)), obstacle.choices), obstacle.subject)
        del self._running[name]
        if resumed:
            self._wake()

    def drop_unwanted(self) -> None:
        """End a tick."""
        for name in self._running.keys() - self._wanted:
            self._running.pop(name).close()
        for name in self._retry_at.keys() - self._wanted:
            del self._retry_at[name]
        self._temporary &= self._retry_at.keys()
        self._shares = {name: key for name, key in self._shares.items() if name in self._retry_at}
        for question in self._store.questions.open(self._goal):
            if question.topic is Topic.OBSTACLE and question.key not in self._wanted:
                self._withdraw(question.key)
        self._wanted, self._patience = set(), _PATIENCE

    def drop_all(self) -> None:
        while self._running:
            self._running.popitem()[1].close()

    def _ask(self, name: str, ask: Ask, subject: str) -> None:
        asked = self._store.questions.open_for(self._goal, name)
        self._shares.pop(name, None)
        if (
            subject
            and not asked
            and (same := self._store.questions.open_about(self._goal, subject))
        ):
            self._shares[name] = same.key
            return
        temporary, cause = name in self._temporary, _cause(ask.text)
        if temporary and asked is None and self._is_told(cause):
            return
        if asked is None or asked.text != ask.text:
            with self._store.transaction(Step.OBSTACLE):
                questions.ask(
                    self._store, self._goal, None, Topic.OBSTACLE, name, ask, subject=subject
                )
                if temporary and asked and _cause(asked.text) != cause:
                    self._store.log(asked.id, "question", ask.text)

    def _is_told(self, cause: str) -> bool:
        """A fault of a fleet holds up many jobs, which get past it within moments of each other."""
        now, asked = self._store.now(), self._store.questions.open(self._goal)
        if any(_cause(question.text) == cause for question in asked):
            self._told_until[cause] = now + _SAME_FAULT
        return now < self._told_until.get(cause, 0)

    def _withdraw(self, name: str) -> None:
        if self._store.questions.open_for(self._goal, name):
            with self._store.transaction(Step.OBSTACLE):
                questions.withdraw(self._store, self._goal, name)


def _cause(text: str) -> str:
    """Less what a program said, in brackets, which may differ at every try."""
    return text.partition("(")[0]

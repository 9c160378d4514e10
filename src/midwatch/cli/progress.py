"""Showing a run as it goes. A thread does it, so a slow reader never holds the controller up."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from midwatch.cli.keyboard import keyboard
from midwatch.cli.terminal import Terminal
from midwatch.core.records import Event
from midwatch.operations.context import Context, open_context
from midwatch.operations.reading.status import question_status
from midwatch.views import words
from midwatch.views.terminal import page, parts

_SHORTEST_PAUSE = 0.1
_SHARE = 0.05  # of the controller's process, at most


@contextmanager
def watching(
    goal_ids: list[str], since_event: int, *, as_json: bool
) -> Iterator[Callable[[], None]]:
    """Yields the function to call whenever the store may have changed."""
    stream = page.Forgiving(sys.stderr if as_json else sys.stdout)
    with keyboard() as keys:
        view = Terminal(stream, goal_ids, keys) if page.is_terminal(stream) else _Pipe(stream)
        watcher = _Watcher(view, goal_ids, since_event)
        thread = threading.Thread(target=watcher.run, name="progress", daemon=True)
        thread.start()
        try:
            yield watcher.changed.set
        finally:
            watcher.ended.set()
            watcher.changed.set()
            thread.join()


class _Pipe:
    """One timestamped line for each event."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def update(self, context: Context, events: list[Event]) -> None:
        for event in events:
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.at))
            lines = [parts.event_line(event, short=False, stamp=stamp)]
            if event.kind == "question" and (asked := context.store.questions.find(event.subject)):
                command = words.answer_command(question_status(asked))
                lines.append(lines[0]._replace(body=[f"to answer: {command}"]))
            page.print_lines(lines, self._stream)

    def redraw(self) -> float | None:
        return None

    def wait(self, context: Context, until: threading.Event, seconds: float | None) -> bool:
        return until.wait(seconds)

    def close(self) -> None:
        pass


class _Watcher:
    def __init__(self, view: _Pipe | Terminal, goal_ids: list[str], seen: int) -> None:
        self._view, self._ids, self._seen = view, goal_ids, seen
        self.changed, self.ended = threading.Event(), threading.Event()

    def run(self) -> None:
        try:
            with open_context() as context:
                self._watch(context)
        except Exception as error:  # the run matters more than the view of it
            with suppress(OSError):
                print(f"Progress is no longer shown ({error}). The run goes on.", file=sys.stderr)
        finally:
            self._view.close()

    def _watch(self, context: Context) -> None:
        while True:
            self.changed.clear()
            last, began = self.ended.is_set(), time.thread_time()
            self._view.update(context, self._new_events(context))
            if last:
                return
            holds = self._view.redraw()
            pause = max(_SHORTEST_PAUSE, min((time.thread_time() - began) / _SHARE, 2))
            self._view.wait(context, self.ended, pause)
            while not self._view.wait(context, self.changed, holds):
                holds = self._view.redraw()

    def _new_events(self, context: Context) -> list[Event]:
        with context.store.snapshot():
            events = [
                event for id in self._ids for event in context.store.events.of(id, self._seen)
            ]
        events.sort(key=lambda event: event.id)
        self._seen = events[-1].id if events else self._seen
        return events

"""Showing a run as it goes. A thread does it, so a slow reader never holds the controller up."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from midwatch.cli.views import live, page, words
from midwatch.core.records import Event
from midwatch.operations.desk import Desk, open_desk
from midwatch.operations.status import GoalStatus, goal_status, question_status

_SHORTEST_PAUSE = 0.1
_SHARE = 0.05  # of the controller's process, at most


@contextmanager
def watching(
    goal_ids: list[str], since_event: int, *, as_json: bool
) -> Iterator[Callable[[], None]]:
    """Yields the function to call whenever the store may have changed."""
    stream = page.Forgiving(sys.stderr if as_json else sys.stdout)
    view = _Terminal(stream, goal_ids) if page.is_terminal(stream) else _Pipe(stream)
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

    def update(self, desk: Desk, events: list[Event]) -> None:
        for event in events:
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.at))
            lines = [words.event_line(event, short=False, stamp=stamp)]
            if event.kind == "question" and (asked := desk.store.questions.find(event.subject)):
                command = words.answer_command(question_status(asked))
                lines.append(lines[0]._replace(body=[f"to answer: {command}"]))
            page.print_lines(lines, self._stream)

    def redraw(self) -> float | None:
        return None

    def close(self) -> None:
        pass


class _Terminal:
    """Events scroll by above a view that is redrawn in place."""

    def __init__(self, stream: TextIO, goal_ids: list[str]) -> None:
        from rich.live import Live

        self._ids, self._began = goal_ids, time.time()
        self._goals: list[GoalStatus] = []
        self._console = page.open_console(stream)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=stream.fileno() == sys.stdout.fileno(),
            redirect_stderr=sys.stderr.isatty(),
        )
        self._live.start()
        self._console.show_cursor()  # or a killed run would leave the shell without one

    def update(self, desk: Desk, events: list[Event]) -> None:
        self._goals = [goal_status(desk, id) for id in self._ids]
        if events:
            lines = (words.event_line(event, short=len(self._ids) == 1) for event in events)
            self._console.print(page.fitted(lines, self._console))

    def redraw(self) -> float | None:
        """Returns how long the picture holds, if nothing happens."""
        now, width = time.time(), self._console.width
        lines = (
            row for goal in self._goals for row in live.describe(goal, self._began, now, width)
        )
        self._live.update(page.fitted(lines, self._console), refresh=True)
        return 1 if any(goal.running for goal in self._goals) else None

    def close(self) -> None:
        self._live.stop()


class _Watcher:
    def __init__(self, view: _Pipe | _Terminal, goal_ids: list[str], seen: int) -> None:
        self._view, self._ids, self._seen = view, goal_ids, seen
        self.changed, self.ended = threading.Event(), threading.Event()

    def run(self) -> None:
        try:
            with open_desk() as desk:
                self._watch(desk)
        except Exception as error:  # the run matters more than the view of it
            with suppress(OSError):
                print(f"Progress is no longer shown ({error}). The run goes on.", file=sys.stderr)
        finally:
            self._view.close()

    def _watch(self, desk: Desk) -> None:
        while True:
            self.changed.clear()
            last, began = self.ended.is_set(), time.thread_time()
            self._view.update(desk, self._new_events(desk))
            if last:
                return
            holds = self._view.redraw()
            self.ended.wait(max(_SHORTEST_PAUSE, min((time.thread_time() - began) / _SHARE, 2)))
            while not self.changed.wait(holds):
                holds = self._view.redraw()

    def _new_events(self, desk: Desk) -> list[Event]:
        with desk.store.snapshot():
            events = [event for id in self._ids for event in desk.store.events(id, self._seen)]
        events.sort(key=lambda event: event.id)
        self._seen = events[-1].id if events else self._seen
        return events

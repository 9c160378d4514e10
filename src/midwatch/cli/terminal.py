"""A run at a terminal: events scroll by above a view that is redrawn in place and takes answers."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from midwatch.cli.keyboard import Keyboard
from midwatch.core.records import Event
from midwatch.operations.context import Context
from midwatch.operations.reading.status import GoalStatus, goal_status
from midwatch.operations.reading.team import Planned
from midwatch.operations.steering import commands
from midwatch.views.terminal import live, page, parts, prompt, team
from midwatch.views.terminal.answering import Prompt

_KEY_WAIT = 0.05
_FEWEST_JOBS = 2
_PLANNED = 50


class Terminal:
    def __init__(self, stream: TextIO, goal_ids: list[str], keyboard: Keyboard) -> None:
        from rich.live import Live

        self._ids, self._began = goal_ids, time.time()
        self._goals: list[GoalStatus] = []
        self._plans: dict[str, list[Planned]] = {}  # as last printed
        self._keyboard, self._prompt, self._listening = keyboard, Prompt(), False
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

    def update(self, context: Context, events: list[Event]) -> None:
        self._goals = [goal_status(context, id) for id in self._ids]
        self._prompt.offer([question for goal in self._goals for question in goal.open_questions])
        width = max(map(parts.subject_width, self._goals))
        lines = [parts.event_line(e, short=len(self._ids) == 1, width=width) for e in events]
        for goal in self._goals:
            if goal.awaits_approval and self._plans.get(goal.id) != goal.plan:
                self._plans[goal.id] = goal.plan
                lines += team.leaders_words(goal) + team.plan(goal, _PLANNED)
                lines += team.notes(goal, _PLANNED)
        if lines:
            self._console.print(page.fitted(lines, self._console))

    def redraw(self) -> float | None:
        """Returns how long the picture holds, if nothing happens."""
        self._listening = self._prompt.current is not None and self._keyboard.take()
        if not self._listening:
            self._keyboard.release()
        console = self._console
        # The jobs get the rows that all else leaves, so that a question is never pushed off.
        rows = page.fitted(self._lines(_FEWEST_JOBS), console).plain.count("\n") + 1
        spare = max(console.height - 1 - rows, 0) // max(len(self._goals), 1)
        self._live.update(page.fitted(self._lines(_FEWEST_JOBS + spare), console), refresh=True)
        return 1 if any(goal.running for goal in self._goals) else None

    def wait(self, context: Context, until: threading.Event, seconds: float | None) -> bool:
        """As `until.wait`, and takes keys meanwhile."""
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        while self._listening and not until.is_set() and time.monotonic() < end:
            if keys := self._keyboard.read(_KEY_WAIT):
                self._prompt.press(keys, partial(commands.answer, context))
            if keys or not self._keyboard.take():
                self.redraw()
        return until.wait(None if seconds is None else max(end - time.monotonic(), 0))

    def close(self) -> None:
        self._keyboard.release()
        self._live.stop()

    def _lines(self, jobs: int) -> Iterator[page.Line]:
        for goal in self._goals:
            yield from live.describe(goal, self._began, time.time(), self._console.width, jobs)
            yield from () if self._listening else live.questions(goal)
        if self._listening:
            yield from prompt.describe(self._prompt, short=len(self._ids) == 1)

"""Doing a standing goal's rounds, beside its controller.

The command runs on a thread of its own. All that a round changes, its time included, is one
transaction afterwards. So a kill may have the command run again, but never adds work twice.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from msgspec.structs import replace

from midwatch.control.controller import Controller
from midwatch.core import schedule
from midwatch.core.records import Goal
from midwatch.errors import InputError
from midwatch.lifecycle import rounds
from midwatch.operations.context import Context
from midwatch.operations.standing import commands
from midwatch.operations.standing.commands import Output
from midwatch.operations.starting import assigning, importing
from midwatch.operations.upkeep import tidying
from midwatch.system import shell
from midwatch.system.crash import Step
from midwatch.tasklists.items import TaskList

_HEAD_START = 10  # seconds that a run's first turn waits for a list, which may have lost its task


class _Round(NamedTuple):
    at: float
    output: Future[Output]
    unwanted: threading.Event


class Rounds:
    def __init__(self, context: Context, controller: Controller, wake: Callable[[], None]) -> None:
        self._context, self._store, self._controller = context, context.store, controller
        self._wake, self._mark = wake, str(context.home.goal(controller.goal_id))
        self._thread = ThreadPoolExecutor(1, "rounds")
        self._round: _Round | None = None
        self._begun = False
        self._hold_until = time.monotonic() + _HEAD_START if controller.goal.flags.tasks_from else 0
        self._thread.submit(shell.end_marked, self._mark)  # what a killed controller left

    def step(self) -> float | None:
        """Before each tick. Gives the seconds until the next round, if only time is in its way."""
        controller, goal = self._controller, self._store.goals.get(self._controller.goal_id)
        is_wanted = not controller.winding_down and rounds.may_run(self._store, goal)
        under_way, left = self._round, self._seconds_left(goal) if is_wanted else None
        if left == 0:
            self._begin(goal)
        if under_way and not is_wanted:
            under_way.unwanted.set()
        if under_way and under_way.output.done():
            self._round = None
            if not under_way.unwanted.is_set():
                self._end(goal, under_way)
        controller.in_round = self._round is not None
        if not controller.in_round:
            self._hold_until = 0
        controller.awaits_list = time.monotonic() < self._hold_until
        return left or None

    def _seconds_left(self, goal: Goal) -> float | None:
        once, now = self._controller.once, self._store.now()
        if self._round or (once and self._begun) or not goal.flags.every:
            return None
        # With the same period in cron, a run that is a moment early would miss every other round.
        early = schedule.slack(goal.flags.every) if once else 0
        return max(schedule.next_round(goal.round_at, goal.flags.every, now) - early - now, 0)

    def close(self) -> None:
        if self._round:
            self._round.unwanted.set()
        self._thread.shutdown()

    def _begin(self, goal: Goal) -> None:
        store, every, self._begun = self._store, goal.flags.every or 0, True
        due = schedule.next_round(goal.round_at, every, now := store.now())
        at = schedule.counted_from(due, every, now)
        if rounds.is_behind(store, goal):
            with store.transaction(Step.ROUND):
                store.goals.update(goal, round_at=at)
        elif goal.flags.when or goal.flags.tasks_from:
            unwanted, masker = threading.Event(), self._controller.masker
            output = self._thread.submit(commands.output, goal, masker, self._mark, unwanted.is_set)
            output.add_done_callback(lambda _: self._wake())
            self._round = _Round(at, output, unwanted)
        else:
            self._record(at, Output(), repeats=True)

    def _end(self, goal: Goal, ended: _Round) -> None:
        try:
            found = ended.output.result()
            is_news = bool(goal.flags.when) and found.digest not in ("", goal.round_output)
            self._record(ended.at, found, repeats=is_news)
        except InputError as error:
            with self._store.transaction(Step.ROUND):
                if rounds.may_run(self._store, goal := self._store.goals.get(goal.id)):
                    rounds.fail(self._store, goal, ended.at, str(error))

    def _record(self, at: float, found: Output, *, repeats: bool) -> None:
        store, id = self._store, self._controller.goal_id
        if repeats or found.listed:
            self._tidy()
        with store.transaction(Step.ROUND):
            if not rounds.may_run(store, goal := store.goals.get(id)):
                return
            rounds.record(store, goal, at, found.digest)
            if repeats:
                rounds.repeat(store, goal, found.text)
            elif found.listed:
                self._take(goal, found.listed)

    def _take(self, goal: Goal, listed: TaskList) -> None:
        store = self._store
        imported = importing.compare(store, goal.id, listed)
        if any(new.item.agent for new in imported.additions):
            assigned = assigning.resolve(self._context, listed, imported, goal)
            goal = store.goals.update(goal, settings=replace(goal.settings, assigned=assigned))
        rounds.keep_to_list(store, goal, imported.wanted)
        importing.apply(store, goal, imported)
        for new in imported.additions:
            store.log(new.id, "added", f"added: {new.item.title}")

    def _tidy(self) -> None:
        """Before each piece of new work, so that what is kept depends on no clock."""
        context, goal = self._context, self._store.goals.get(self._controller.goal_id)
        tidying.trim_test_results(self._store, goal)
        spared = tidying.in_use(self._store, goal)
        self._thread.submit(tidying.remove_surplus_logs, context.home, goal.id, spared)

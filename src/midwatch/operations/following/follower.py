"""The thread that tends a run's pull requests, beside its controllers.

It acts as an operator would: through the store, a transaction at a time. So a slow forge stalls no
controller, and waiting launches nothing.
"""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from midwatch.core import durations
from midwatch.core.records import Goal
from midwatch.core.states import GoalState
from midwatch.errors import MidwatchError, describe
from midwatch.forge.forge import ForgeError
from midwatch.lifecycle import closing, pulls
from midwatch.operations.context import Context, open_context
from midwatch.operations.following import asking, carrying, tending
from midwatch.operations.handover.destination import Destination, destination
from midwatch.operations.handover.publishing import Body
from midwatch.operations.masking import masker_of
from midwatch.system.crash import Step

_FAULT = "fault"
_TRIES = 3  # before a fault that is no outage becomes a question
_LONGEST_WAIT = 900


@dataclass
class _Pace:
    next_poll: float = 0
    not_before: float = 0  # after a fault
    faults: int = 0  # in a row
    tries: int = 0  # those of them that were no outage
    seen: object = None  # what the goal had for the forge at the last look


class Follower:
    def __init__(self, folder: Path, body: Body, driven: Callable[[], Sequence[str]]) -> None:
        """`driven` gives the goals whose controller this process is."""
        self._folder, self._body, self._driven = folder, body, driven
        self._paces: dict[str, _Pace] = {}
        self._destinations: dict[str, Destination] = {}
        self._stirred, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)
        self._crash: Exception | None = None

    def start(self) -> None:
        self._thread.start()

    def stir(self) -> None:
        """The store may have changed."""
        if self._crash:
            raise self._crash
        self._stirred.set()

    def close(self) -> None:
        """A call to the forge may be cut short, as by a kill."""
        self._stopped = True
        self._stirred.set()
        if self._thread.is_alive():
            self._thread.join(5)

    def _run(self) -> None:
        try:
            with open_context(self._folder) as context:
                while not self._stopped:
                    self._stirred.clear()
                    self.look(context)
                    soonest = min((p.next_poll for p in self._paces.values()), default=0)
                    self._stirred.wait(min(max(soonest - time.monotonic(), 0.05), 1))
        except Exception as error:
            self._crash = error

    def look(self, context: Context) -> None:
        """At each goal that is due."""
        every = map(context.store.goals.get, self._driven())
        due = [goal for goal in every if goal.has_pulls and goal.state is GoalState.ACTIVE]
        self._paces = {goal.id: self._paces.get(goal.id, _Pace()) for goal in due}
        for goal in due:
            pace, now, news = self._paces[goal.id], time.monotonic(), _news(context, goal)
            is_answered = pace.tries >= _TRIES and asking.answer(context, goal.id, _FAULT)
            is_due = now >= pace.next_poll or news != pace.seen
            if not (self._stopped or goal.paused) and (
                is_answered or (is_due and now >= pace.not_before)
            ):
                pace.next_poll, pace.seen = now + goal.settings.forge.poll, news
                self._try(context, goal, pace)

    def _try(self, context: Context, goal: Goal, pace: _Pace) -> None:
        try:
            self._tend(context, context.store.goals.get(goal.id))
        except (MidwatchError, OSError) as error:
            self._wait_out(context, goal, pace, error)
        else:
            pace.faults = pace.tries = 0
            asking.withdraw(context, goal.id, _FAULT)

    def _tend(self, context: Context, goal: Goal) -> None:
        to, store = self._destination(context, goal), context.store
        carrier = carrying.Carrier(context, to)
        if goal.placing:
            carrier.place(goal)
        elif goal.flags.pr_each:
            carrier.carry(goal)
        else:
            tending.Tender(context, goal, to, self._body).tend()
        if goal.is_standing:
            carrier.restart(store.goals.get(goal.id))

    def _destination(self, context: Context, goal: Goal) -> Destination:
        id = goal.parent or goal.id
        if id not in self._destinations:
            self._destinations[id] = destination(context.store.goals.get(id))
        return self._destinations[id]

    def _wait_out(
        self, context: Context, goal: Goal, pace: _Pace, error: MidwatchError | OSError
    ) -> None:
        outage = self._outage(context, goal, error)
        said = masker_of(goal).text(describe(outage or error))
        pace.faults += 1
        pace.tries += not outage
        wait = min(min(goal.settings.forge.poll, 5) * 2 ** min(pace.faults - 1, 20), _LONGEST_WAIT)
        wait = max(min(wait, 10 * goal.settings.forge.poll), outage.retry_after if outage else 0)
        pace.next_poll = pace.not_before = time.monotonic() + wait
        if outage and pace.faults == 1:
            with context.changing(goal.id, Step.ASK_ABOUT_PULL):
                told = f"the forge is waited for, {durations.show(wait)} at first: {said}"
                context.store.log(goal.id, "notice", told)
        elif not outage and pace.tries >= _TRIES:
            text = f"The pull request cannot be tended. {said}\nFix that, then answer retry."
            asking.ask(context, goal.id, _FAULT, text, ["retry"])

    def _outage(
        self, context: Context, goal: Goal, error: MidwatchError | OSError
    ) -> ForgeError | None:
        """A push fails in many ways while the forge is down, so then the forge is asked."""
        if not isinstance(error, ForgeError):
            try:
                self._destination(context, goal).forge.pulls(goal.branch)
            except MidwatchError as probed:
                error = probed
        return error if isinstance(error, ForgeError) and error.temporary else None


def _news(context: Context, goal: Goal) -> object:
    """Differs whenever the goal may have something new for the forge."""
    store = context.store
    with store.snapshot():
        asked = [question.id for question in store.questions.open(goal.id)]
        if goal.placing:
            return goal.head, store.candidates.latest(f"{goal.id}/t1"), asked
        if goal.flags.pr_each:
            task = pulls.next_to_carry(store, goal)
            return task and task.id, carrying.is_over(context, goal)
        idle = closing.is_idle(store, goal)
        return idle and (goal.head, store.tasks.next_number(goal.id)), asked

"""The public Python API: the names in `__all__`, over the same operations as the command line."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path

from midwatch.config import file as configuration
from midwatch.config.flags import checked
from midwatch.control.loop import Ending
from midwatch.core.settings import Flags
from midwatch.errors import InputError, MidwatchError
from midwatch.operations.context import open_context
from midwatch.operations.reading import receipts
from midwatch.operations.reading.receipts import Receipt
from midwatch.operations.reading.report import Report, report
from midwatch.operations.reading.status import GoalStatus, goal_status
from midwatch.operations.starting import drive, start
from midwatch.operations.steering import commands as steering
from midwatch.operations.steering import telling

__all__ = [
    "Ending",
    "Goal",
    "GoalStatus",
    "InputError",
    "MidwatchError",
    "Receipt",
    "Report",
    "create_goal",
    "open_goal",
]


@dataclass(frozen=True)
class Goal:
    """A handle on a stored goal. It holds no state, so any thread or process may use one."""

    id: str
    repo: Path
    notices: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of `create_goal`

    def run(self, *, once: bool = False, wait: bool = False) -> Ending:
        """Drive the goal until nothing more happens by itself, or with `wait` until it is over.

        Ctrl-C and SIGTERM stop the agents in good order, and then take their usual course.
        """
        with open_context(self.repo) as context:
            start.carry_out(context, start.propose(context, start.Request(goal=self.id))[0])
            with drive.controlling(context, [self.id], once=once) as controllers:
                ending = controllers.drive(wait=wait)
        if controllers.signals:
            signal.raise_signal(controllers.signals[0])
        return ending

    def status(self) -> GoalStatus:
        with open_context(self.repo) as context:
            return goal_status(context, self.id)

    def receipts(self) -> list[Receipt]:
        """One for each turn."""
        with open_context(self.repo) as context:
            return receipts.receipts(context, self.id)

    def report(self) -> Report:
        with open_context(self.repo) as context:
            return report(context, context.goal(self.id))

    def add(self, title: str, *, after: Sequence[str] = (), checks: Sequence[str] = ()) -> str:
        """Add a task, and return its id."""
        with open_context(self.repo) as context:
            return steering.add(context, self.id, title, _listed(after), _listed(checks)).id

    def answer(self, question: str, text: str) -> None:
        with open_context(self.repo) as context:
            steering.answer(context, question, text)

    def tell(self, text: str, *, task: str | None = None) -> str:
        """Queue a message for the next turn of a task, or of the leader. Says what became of it."""
        within = (task or "").removeprefix(f"{self.id}/")
        with open_context(self.repo) as context:
            return telling.tell(context, f"{self.id}/{within}".rstrip("/"), text).message

    def cancel(self) -> None:
        with open_context(self.repo) as context:
            steering.cancel(context, self.id)


def create_goal(
    objective: str | None = None,
    *,
    repo: str | PathLike[str] = ".",
    id: str | None = None,
    tasks: str | PathLike[str] | None = None,
    checks: Sequence[str] | None = None,
    allow_failing: bool | None = None,
    agent: str | None = None,
    max_turns: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    until: str | None = None,
    from_ref: str | None = None,
    again: bool = False,
    workers: int | None = None,
    plan: bool = False,
    review: bool | None = None,
    lanes: int | None = None,
) -> Goal:
    """Create a goal, or find it again, as `midwatch run` does. Nothing is launched yet.

    `checks=[]` is `--no-check`. A relative `tasks` path counts from `repo`.
    """
    if objective is None and tasks is None:
        raise InputError("Give an objective or a task file.")
    commands = None if checks is None else list(_listed(checks))
    limits = max_tokens, max_cost
    flags = Flags(commands, agent, max_turns, allow_failing, workers, plan, review, lanes, *limits)
    task_file = None if tasks is None else fspath(tasks)
    request = start.Request(objective, id, task_file, checked(flags, until), from_ref, again)
    with open_context(Path(repo), create=True) as context:
        [made] = start.propose(context, request)
        notices = (*made.notices, *configuration.notices(context.checkout.root))
        start.carry_out(context, made)
    return Goal(made.goal.id, Path(made.goal.checkout), notices)


def open_goal(id: str) -> Goal:
    """A goal that exists, in any repository."""
    with open_context() as context:
        goal = context.goal(id)
    return Goal(goal.id, Path(goal.checkout))


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values

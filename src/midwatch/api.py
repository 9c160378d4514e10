"""The public Python API: the names in `__all__`, over the same operations as the command line."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from midwatch.config import file as configuration
from midwatch.config.flags import checked, guard_mode, reading
from midwatch.config.measures import with_measure
from midwatch.control.loop import Ending
from midwatch.core.settings import Flags
from midwatch.errors import InputError, MidwatchError, Stale
from midwatch.operations.context import open_context
from midwatch.operations.handover import publishing
from midwatch.operations.handover.merging import Merged, merge
from midwatch.operations.handover.publishing import Published
from midwatch.operations.reading import details, receipts
from midwatch.operations.reading.details import Shown
from midwatch.operations.reading.diff import Diff, diff
from midwatch.operations.reading.logs import Transcript, logs
from midwatch.operations.reading.notes import NoteStatus, note_statuses
from midwatch.operations.reading.receipts import Receipt
from midwatch.operations.reading.report import Report, report
from midwatch.operations.reading.spending import Breakdown, usage
from midwatch.operations.reading.status import GoalStatus, goal_status
from midwatch.operations.starting import amending, drive, start
from midwatch.operations.steering import commands as steering
from midwatch.operations.steering import noting, syncing, telling
from midwatch.operations.steering.commands import Change
from midwatch.operations.steering.dropping import Dropped, drop
from midwatch.operations.upkeep.verify import Audit, verify
from midwatch.views.pulls import pull_request_body as body

__all__ = [
    "Ending",
    "Goal",
    "GoalStatus",
    "InputError",
    "MidwatchError",
    "Receipt",
    "Report",
    "Stale",
    "create_goal",
    "open_goal",
]


@dataclass(frozen=True)
class Goal:
    """A handle on a stored goal. It holds no state, so any thread or process may use one.

    Each method does what the command of its name does. Only `run` starts turns. Give a
    `version` from `status()`, and a method raises `Stale` if that has changed since.
    """

    id: str
    repo: Path
    notices: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of `create_goal`

    def run(self, *, once: bool = False, wait: bool = False) -> Ending:
        """Drive the goal until nothing more happens by itself, or with `wait` until it is over.

        Ctrl-C and SIGTERM stop the agents in good order, and then take their usual course.
        """
        with open_context(self.repo) as context:
            start.carry_out(context, start.propose(context, start.Request(goal=self.id))[0])
            with drive.controlling(context, [self.id], once=once, body=body) as controllers:
                ending = controllers.drive(wait=wait)
        if controllers.signals:
            signal.raise_signal(controllers.signals[0])
        return ending

    def status(self) -> GoalStatus:
        with open_context(self.repo) as context:
            return goal_status(context, self.id)

    def show(self, id: str | None = None) -> Shown:
        """All that is stored about the goal, or about one of its tasks, questions or turns."""
        with open_context(self.repo) as context:
            return details.show(context, self._within(id))

    def logs(self, id: str | None = None) -> Transcript:
        """What the agents and the checks said, in the goal or in one task or turn."""
        with open_context(self.repo) as context:
            return logs(context, self._within(id))

    def diff(self, id: str | None = None) -> Diff:
        """The change of the goal, or of one task or turn, with credentials masked."""
        with open_context(self.repo) as context:
            return diff(context, self._within(id))

    def usage(self) -> Breakdown:
        with open_context(self.repo) as context:
            return usage(context, self.id)

    def verify(self) -> Audit:
        """Audit the store against git and the receipts."""
        with open_context(self.repo) as context:
            return verify(context, self.id)

    def receipts(self) -> list[Receipt]:
        """One for each turn."""
        with open_context(self.repo) as context:
            return receipts.receipts(context, self.id)

    def report(self) -> Report:
        with open_context(self.repo) as context:
            return report(context, context.goal(self.id))

    def add(
        self,
        title: str,
        *,
        after: Sequence[str] = (),
        checks: Sequence[str] = (),
        scope: Sequence[str] = (),
        guard: str | None = None,
    ) -> str:
        """Add a task, and return its id."""
        with open_context(self.repo) as context:
            lists = _listed(after), _listed(checks), _listed(scope)
            return steering.add(context, self.id, title, *lists, guard_mode(guard)).id

    def answer(self, question: str, text: str, *, version: str | None = None) -> Change:
        with open_context(self.repo) as context:
            id = question if "/" in question else self._within(question)
            return steering.answer(context, id, text, version)

    def tell(
        self,
        text: str,
        *,
        task: str | None = None,
        when: Literal["next_turn", "now", "interrupt"] = "next_turn",
    ) -> str:
        """Send a message to a task, or to the leader. Says what became of it."""
        if (timing := telling.When.__members__.get(when.upper())) is None:
            raise InputError(f"`when` must be next_turn, now or interrupt, and not {when!r}.")
        with open_context(self.repo) as context:
            return telling.tell(context, self._within(task or None), text, timing).message

    def start(self, *, version: str | None = None) -> Change:
        """Approve a draft's plan."""
        with open_context(self.repo) as context:
            return steering.start(context, self.id, version)

    def pause(self, *, task: str | None = None, version: str | None = None) -> Change:
        """Start no more turns for the goal, or for one task. A turn under way finishes."""
        with open_context(self.repo) as context:
            return steering.pause(context, self._within(task), version=version)

    def resume(self, *, task: str | None = None, version: str | None = None) -> Change:
        with open_context(self.repo) as context:
            return steering.pause(context, self._within(task), paused=False, version=version)

    def cancel(self, *, task: str | None = None, version: str | None = None) -> Change:
        """Stop the goal, or one task. Its work is kept."""
        with open_context(self.repo) as context:
            return steering.cancel(context, self._within(task), version)

    def retry(
        self,
        *,
        task: str | None = None,
        fresh: bool = False,
        because: str | None = None,
        version: str | None = None,
    ) -> Change:
        """Try what is parked or cancelled again. `fresh` replaces the agent's session.

        `because` is a remark for the task, and sends a done one back.
        """
        with open_context(self.repo) as context:
            return steering.retry(
                context, self._within(task), fresh=fresh, because=because, version=version
            )

    def drop(self, *tasks: str, versions: Sequence[str] = ()) -> Dropped:
        """Take landed tasks off the branch. The result's `dropped` says whether that worked."""
        with open_context(self.repo) as context:
            return drop(context, [self._within(task) for task in tasks], _listed(versions))

    def keep(self, task: str, *, version: str | None = None) -> Change:
        """Note that you have seen a task's work, so that `review` passes over it."""
        with open_context(self.repo) as context:
            return steering.keep(context, self._within(task), version)

    def notes(self) -> list[NoteStatus]:
        """What its agents say that they have learned."""
        with open_context(self.repo) as context:
            return note_statuses(context.store, self.id)

    def keep_note(self, note: str) -> Change:
        """Commit a note to the repository's AGENTS.md or CLAUDE.md, on the goal's branch."""
        with open_context(self.repo) as context:
            return noting.keep_note(context, note, self.id)

    def drop_note(self, note: str) -> Change:
        """Keep a note out of later briefs."""
        with open_context(self.repo) as context:
            return noting.drop_note(context, note, self.id)

    def amend(
        self,
        *,
        checks: Sequence[str] | None = None,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
        until: str | None = None,
        version: str | None = None,
    ) -> Change:
        """Change limits, or replace the checks. A controller that is running takes them up."""
        commands = None if checks is None else list(_listed(checks))
        flags = Flags(commands, max_turns=max_turns, max_tokens=max_tokens, max_cost=max_cost)
        with open_context(self.repo) as context:
            return amending.amend(context, self.id, checked(flags, until), version)

    def sync(self) -> Change:
        """Merge the branch that the goal came from into it, with checks."""
        with open_context(self.repo) as context:
            return syncing.sync(context, self.id)

    def archive(self) -> Change:
        """Put the goal away. Its branch and its history are kept."""
        with open_context(self.repo) as context:
            return steering.archive(context, self.id)

    def merge(
        self, *, approve: bool = False, head: str | None = None, into: str | None = None
    ) -> Merged:
        """Merge the checked work into the branch that `repo` has checked out.

        Flagged changes stop it, unless `approve` is given. The result's `outcome` says how it went.
        With `head` or `into`, any other commit of the goal or branch of `repo` raises `Stale`.
        """
        with open_context(self.repo) as context:
            return merge(
                context, self.id, lambda offer: approve, lambda progress: None, head=head, into=into
            )

    def pr(
        self,
        *,
        remote: str | None = None,
        base: str | None = None,
        draft: bool = False,
        approve: bool = False,
        head: str | None = None,
    ) -> Published:
        """Push the checked work, and open or update a pull request. The rest is as for `merge`."""

        options = publishing.Options(remote, base, draft)
        with open_context(self.repo) as context:
            return publishing.publish(context, self.id, options, lambda offer: approve, body, head)

    def _within(self, id: str | None) -> str:
        """The full form of an id such as `t1`, which can name nothing in another goal."""
        return self.id if id is None else f"{self.id}/{id.removeprefix(f'{self.id}/')}"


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
    draft: bool = False,
    guard: str | None = None,
    follow: bool | None = None,
    pr_each: bool = False,
    tasks_from: str | None = None,
    every: str | None = None,
    when: str | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    confirm: str | None = None,
    target: float | str | None = None,
    patience: int | None = None,
    read_as: str | None = None,
) -> Goal:
    """Create a goal, or find it again, as `midwatch run` does. Nothing is launched yet.

    `checks=[]` is `--no-check`. A relative `tasks` path counts from `repo`. The command
    `tasks_from` is run here for its first list.
    """
    if objective is None and tasks is None and tasks_from is None:
        raise InputError("Give an objective or a task file, or a command as `tasks_from`.")
    commands = None if checks is None else list(_listed(checks))
    limits = max_tokens, max_cost
    flags = Flags(commands, agent, max_turns, allow_failing, workers, plan, review, lanes, *limits)
    task_file = None if tasks is None else fspath(tasks)
    flags = replace(flags, follow=follow, pr_each=pr_each or None, read_as=reading(read_as))
    flags = replace(flags, guard=guard_mode(guard), tasks_from=tasks_from, when=when)
    flags = with_measure(
        replace(flags, confirm=confirm, patience=patience), minimize, maximize, target
    )
    flags = checked(flags, until, draft=draft, every=every)
    request = start.Request(objective, id, task_file, flags, from_ref, again, draft)
    with open_context(Path(repo), create=True) as context:
        [made] = start.propose(context, request)
        notices = (*made.notices, *configuration.notices(context.checkout.root))
        made = start.carry_out(context, made)
        notices += tuple(amending.apply_to_existing(context, made, flags))
    return Goal(made.goal.id, Path(made.goal.checkout), notices)


def open_goal(id: str) -> Goal:
    """A goal that exists, in any repository."""
    with open_context() as context:
        goal = context.goal(id)
    return Goal(goal.id, Path(goal.checkout))


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values

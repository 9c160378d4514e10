"""Resolves goal and task ids against the store and the current repository."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import json

from midwatch.core.jobs import Halt
from midwatch.core.records import Goal, Question, Task, Turn
from midwatch.core.text import one_line, plain, some
from midwatch.errors import InputError, NotFound
from midwatch.git.checkout import Checkout
from midwatch.keeper.order import MARKER, JobFolder
from midwatch.store.store import Store, opened
from midwatch.system import bell
from midwatch.system.crash import Step
from midwatch.system.home import Home

Subject = Goal | Task | Question | Turn


@dataclass(frozen=True)
class Context:
    home: Home
    store: Store
    folder: Path
    whole_ids: bool = False  # for a caller elsewhere, to whom this folder's goal means nothing

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout.find(self.folder)

    def goals_here(self) -> list[Goal]:
        return self.store.goals.in_repository(str(self.checkout.git_dir))

    def unarchived_here(self) -> list[Goal]:
        return self.store.goals.unarchived_in(str(self.checkout.git_dir))

    def unfinished_here(self) -> list[Goal]:
        return self.store.goals.unfinished_in(str(self.checkout.git_dir))

    def goal(self, id: str | None) -> Goal:
        """Without an id: the repository's one unfinished goal, or with none its latest."""
        if id is not None:
            if not isinstance(found := self.subject(id), Goal):
                raise InputError(f"{found.id} is not a goal. Its goal is {found.goal}.")
            return found
        if self.whole_ids:
            raise NotFound("An id must begin with its goal here, as in GOAL/t1.")
        goals = [goal for goal in self.unfinished_here() if not goal.parent]
        goals = goals or [goal for goal in self.unarchived_here() if not goal.parent][-1:]
        if not goals:
            raise InputError('This repository has no goal. Start one: midwatch run "OBJECTIVE"')
        if len(goals) > 1:
            names = some([goal.id for goal in goals])
            raise InputError(f"This repository has several unfinished goals. Name one: {names}.")
        return goals[0]

    def subject(self, id: str | None) -> Subject:
        """What an id names. Its goal may be left out, as in `t3`, `q1` or `leader/2`."""
        if id is None:
            return self.goal(None)
        id = plain(id).strip().lower()
        found = self._find(id)
        if found is None and id.startswith("midwatch/"):  # a branch's name, for its goal's id
            found = self._find(id.removeprefix("midwatch/"))
        if found is None and re.fullmatch(r"(leader|q\d+|t\d+(/review)?)(/\d+)?", id):
            found = self._find(id := f"{self.goal(None).id}/{id}")
        if found is None:
            raise NotFound(
                f"There is no goal, task, question or turn {one_line(id)!r}. "
                "`midwatch status --all` lists them."
            )
        return found

    def _find(self, id: str) -> Subject | None:
        store = self.store
        return (
            store.goals.find(id)
            or store.tasks.find(id)
            or store.questions.find(id)
            or store.turns.find(id)
        )

    def has_controller(self, goal: str) -> bool:
        return bell.has_listener(self.home.bell(goal))

    @contextmanager
    def changing(self, goal: str, step: Step = Step.OPERATE) -> Iterator[None]:
        """One transaction of the operator's, after which the goal's controller is woken."""
        self.refuse_inside_turn()
        with self.store.transaction(step):
            yield
        if bell.ring(self.home.bell(goal)):  # it may be suspended, and stopping cannot wait for it
            for live in self.store.jobs.of(goal):
                if live.stop and not live.job.fleet:
                    JobFolder(self.home.job(live.id)).add_request(json.encode(Halt(live.stop)))

    def refuse_inside_turn(self) -> None:
        if Path(os.environ.get(MARKER, "")).is_relative_to(self.home.path):
            raise InputError(
                "This command is the operator's, and is refused inside a turn or a check. "
                "An agent that needs a decision ends its turn with a `question`."
            )


@contextmanager
def open_context(folder: Path | None = None, *, create: bool = False) -> Iterator[Context]:
    home = Home.find()
    with opened(home, create=create) as store:
        yield Context(home, store, (folder or Path.cwd()).resolve())

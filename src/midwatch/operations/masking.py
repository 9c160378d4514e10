"""Building a goal's masker from every credential that its agents could have seen."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from midwatch.config import file as configuration
from midwatch.core.notifications import as_secrets
from midwatch.core.records import Goal
from midwatch.core.secrets import Masker, ValueMasker
from midwatch.core.settings import Settings
from midwatch.errors import InputError
from midwatch.git import included
from midwatch.git.command import GitError
from midwatch.git.repository import Repository
from midwatch.notify import destinations
from midwatch.operations.context import Context
from midwatch.system.home import Home
from midwatch.tasklists.items import Item

_T = TypeVar("_T")


def masker_of(goal: Goal) -> Masker:
    """It knows this environment, the goal's included files, each agent's `env` and `notify`."""
    return Masker(_variables(goal), [*goal.settings.public, *_names(goal)])


def masker_with_captured(context: Context, goal: Goal) -> Masker:
    """It also knows what the goal's turns wrote into files, from an environment that is gone."""
    masker, trees = masker_of(goal), Repository(Path(goal.git_dir)).trees
    with suppress(GitError):  # then no change can be shown either
        masker.learn(filter(None, map(trees.at, set(context.store.turns.credentials(goal.id)))))
    return masker


def with_public_values(goal: Goal, items: Iterable[Item]) -> Goal:
    """The goal, with the values that its jobs must not mask added to its settings."""
    masker, found = Masker(_variables(goal)), set(goal.settings.public)
    if masker.values:
        paths = Repository(Path(goal.git_dir)).trees.paths(goal.start)
        prose = "\n".join([goal.objective, *(f"{item.title}\n{item.details}" for item in items)])
        found.update(masker.public_values([*_names(goal), *paths], prose))
    return replace(goal, settings=replace(goal.settings, public=sorted(found)))


def without_withheld(settings: Settings, given: _T) -> _T:
    """An objective or a task list, which goes into briefs as written but for the forge's tokens."""
    masker = ValueMasker(pair for pair in os.environ.items() if pair[0] in settings.withheld)
    return masker.record(given) if masker.values else given


def _names(goal: Goal) -> list[str]:
    return [goal.branch, goal.checkout, goal.origin, str(Home.find().path)]


def _variables(goal: Goal) -> list[tuple[str, str]]:
    root = Path(goal.checkout)
    copied = included.find(root, goal.settings.preparation.include)
    secrets = [*os.environ.items(), *included.variables(root, copied)]
    with suppress(InputError, OSError):  # a broken configuration must not hide a night's work
        config = configuration.load(root)
        secrets += config.variables
        secrets += as_secrets(destinations.listed(config))
    return secrets

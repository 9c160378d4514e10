"""Where a goal's pull request goes."""

from typing import NamedTuple

from midwatch.core.records import Goal
from midwatch.forge.forge import Forge
from midwatch.forge.remotes import Remotes


class Destination(NamedTuple):
    remotes: Remotes
    remote: str  # to which the goal's branch is pushed
    upstream: str  # the remote that has the base: another one, for a fork
    base: str | None
    forge: Forge
    repository: str  # the forge's name for it, as owner/name


def destination(goal: Goal) -> Destination:
    raise NotImplementedError


def preflight(goal: Goal) -> None:
    raise NotImplementedError

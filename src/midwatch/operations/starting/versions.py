"""Whether an agent's program is recent enough."""

import re
from contextlib import suppress
from pathlib import Path

from midwatch.agents import DRIVERS
from midwatch.config.file import Config
from midwatch.core.settings import Agent, Settings
from midwatch.errors import MidwatchError
from midwatch.operations.upkeep import probing

_TIME_LIMIT = 5


def too_old(agent: Agent, printed: str) -> str:
    """What to tell the operator, if what the program printed names an earlier version."""
    oldest, found = DRIVERS[agent.kind].oldest, re.search(r"\d{1,9}(?:\.\d{1,9}){2}", printed)
    if not (oldest and found) or _numbers(found[0]) >= _numbers(oldest):
        return ""
    return (
        f"{agent.name} is version {found[0]}, and Midwatch needs {oldest} or later. An older one "
        "may fail, or lose its usage, messages or limits without a word. Update it."
    )


def warnings(settings: Settings, config: Config, folder: Path) -> list[str]:
    found = []
    for agent in () if settings.fleet else settings.all_agents:
        with suppress(MidwatchError, OSError):  # the first turn will say more
            own = {**config.envs.get(agent.name, {}), **DRIVERS[agent.kind].env}
            env = probing.environment(own, settings.withheld)
            found.append(too_old(agent, probing.version(agent, env, folder, _TIME_LIMIT) or ""))
    return list(filter(None, found))


def _numbers(version: str) -> list[int]:
    return list(map(int, version.split(".")))

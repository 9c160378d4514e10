"""All the credentials that a goal's agents could have seen."""

import os
from contextlib import suppress
from pathlib import Path

from midwatch.config import file as configuration
from midwatch.core.notifications import as_secrets
from midwatch.core.records import Goal
from midwatch.core.secrets import Masker
from midwatch.errors import InputError
from midwatch.git import included
from midwatch.notify import destinations


def masker_of(goal: Goal) -> Masker:
    """It knows this environment, the goal's included files, each agent's `env` and `notify`."""
    root = Path(goal.checkout)
    copied = included.find(root, goal.settings.preparation.include)
    secrets = [*os.environ.items(), *included.variables(root, copied)]
    with suppress(InputError, OSError):  # a broken configuration must not hide a night's work
        config = configuration.load(root)
        secrets += [pair for agent in config.agents.values() for pair in agent.env.items()]
        secrets += as_secrets(destinations.listed(config))
    return Masker(secrets)

"""From an agent's name to the program that will run."""

import os
import shlex
import shutil
from pathlib import Path

from midwatch.agents import DRIVERS, KNOWN
from midwatch.config.file import NAME, AgentTable, Config
from midwatch.core.budgets import Allowance, Quota
from midwatch.core.results import Role
from midwatch.core.settings import Agent
from midwatch.core.text import one_line
from midwatch.core.usage import Price
from midwatch.errors import InputError


def choose(config: Config, names: list[str], checkout: Path) -> list[Agent]:
    """The agents with these names, or without any the first that is installed."""
    if names:
        return [_resolve(config, name, checkout) for name in names]
    for name in KNOWN:
        if shutil.which(name) or config.agents.get(name, AgentTable()).command:
            return [_resolve(config, name, checkout)]
    if own := [name for name in config.agents if config.fleet or name not in KNOWN]:
        return [_resolve(config, own[0], checkout)]
    if config.fleet:
        raise InputError("Name the agent that your nodes have, with --agent or `roles.worker`.")
    raise InputError(
        f"No agent found: none of {', '.join(KNOWN)} is on PATH. Install one, or describe your "
        f"own under [agents.NAME] in {NAME}, with its `command`. `midwatch demo` needs none."
    )


def fit_for(role: Role, agents: list[Agent], *, named: bool) -> list[Agent]:
    """Those that can take the role. One that cannot is passed over, unless it was named for it."""
    unfit = [agent for agent in agents if role not in DRIVERS[agent.kind].roles]
    if unfit and (named or unfit == agents):
        name, kind = unfit[0].name, unfit[0].kind
        raise InputError(
            f"The agent {name} cannot be the {role}: one of kind {kind} can only be a "
            f"{' or '.join(sorted(DRIVERS[kind].roles))}. Name another as `roles.{role}` in {NAME}."
        )
    return [agent for agent in agents if agent not in unfit]


def _resolve(config: Config, written: str, checkout: Path) -> Agent:
    names = list(dict.fromkeys([*config.agents, *KNOWN]))
    alike = (name for name in names if name.lower() == written.lower())
    name = written if written in names else next(alike, None)
    if name is None:
        raise InputError(
            f"There is no agent named {one_line(written)!r}. Choose from {', '.join(names)}, "
            f"or describe it under [agents.NAME] in {NAME}."
        )
    table = config.agents.get(name, AgentTable())
    kind = (table.kind or KNOWN.get(name.lower(), "command")).lower()
    if kind not in DRIVERS:
        raise InputError(f"`agents.{name}.kind` must be one of {', '.join(DRIVERS)}, not {kind!r}.")
    command = words(table.command, f"agents.{name}.command") or ([kind] if kind in KNOWN else [])
    program = locate(command[0], checkout, table.env.get("PATH")) if command else None
    if config.fleet:  # each node has its own
        program = program or name
    elif not command:
        raise InputError(f'[agents.{name}] needs the program to run: command = ["my-agent"].')
    elif program is None:
        raise InputError(
            f"The agent {name} needs the program {command[0]!r}, which is missing or not "
            f"executable. Install it, or correct `agents.{name}.command` in {NAME}."
        )
    quota = price = None
    if given := table.quota:
        quota = Quota(Allowance(given.turns, given.tokens, given.cost), float(given.window))
    if listed := config.prices.get(table.model or "") or config.prices.get(name):
        price = Price(listed.input, listed.output, listed.cached)
    argv = [program, *command[1:]]
    spending = quota, table.reserve, price, table.overage
    return Agent(name, kind, argv, table.model, table.permissions, *spending, table.network)


def wrapper(config: Config, checkout: Path) -> list[str]:
    if found := words(config.wrapper, "wrapper"):
        if (program := locate(found[0], checkout)) is None:
            raise InputError(f"`wrapper` needs {found[0]!r}. Install it, or correct {NAME}.")
        found[0] = program
    return found


def words(command: str | list[str] | None, key: str) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else list(command or [])
    except ValueError as error:
        raise InputError(f"`{key}`: {error}. Write it as a list of words.") from None


def locate(program: str, checkout: Path, path: str | None = None) -> str | None:
    """The full path. A relative one counts from the checkout, since it may not be committed."""
    expanded = os.path.expanduser(program)  # noqa: PTH111 - pathlib's raises on an unknown user
    wanted = str(checkout / expanded) if "/" in program else program
    found = shutil.which(wanted, path=path)
    return found and str(Path(found).absolute())

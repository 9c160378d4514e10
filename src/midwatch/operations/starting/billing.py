"""What an operator should know about money before the first turn."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from midwatch.agents import DRIVERS
from midwatch.config import file as configuration
from midwatch.core.records import Goal
from midwatch.errors import MidwatchError
from midwatch.operations.upkeep import probing

_TIME_LIMIT = 10


def billing(goal: Goal) -> dict[str, str]:
    """Whom each agent bills, by its name, where its program can tell without a token."""
    if goal.settings.fleet:
        return {agent.name: "bills each node's own login" for agent in goal.settings.all_agents}
    root, found = Path(goal.checkout), {}
    envs = configuration.load(root).envs
    for agent in (agent for agent in goal.settings.all_agents if DRIVERS[agent.kind].login_args):
        env = probing.environment(envs.get(agent.name, {}), goal.settings.withheld)
        if bills := DRIVERS[agent.kind].bills(env):
            found[agent.name] = f"bills {bills}"
        elif not goal.turns:  # asking starts the program, which a run from cron should be spared
            with suppress(MidwatchError, OSError):
                login = probing.login(agent, env, root, _TIME_LIMIT)
                found[agent.name] = f"bills {login.bills}" if login.bills else login.detail
    return found


def blind_limits(goal: Goal) -> Iterator[str]:
    """The limits that an agent gives no figure for, and so cannot hold it back."""
    for agent in goal.settings.all_agents:
        driver, quota = DRIVERS[agent.kind], agent.quota.allowance if agent.quota else None
        limited = {
            "tokens": goal.settings.max_tokens or (quota and quota.tokens),
            "cost": goal.settings.max_cost or (quota and quota.cost),
            "subscription use": agent.reserve,
        }
        for figure in (figure for figure, limit in limited.items() if limit):
            priced = figure == "cost" and agent.price
            if ("tokens" if priced else figure) not in driver.figures:
                remedy = (
                    f" Add [prices.{agent.name}] for an estimate."
                    if figure == "cost" and not priced
                    else ""
                )
                doubt = "reports no" if driver.figures else "may report no"
                what = "tokens to put a price on" if priced else figure
                yield f"{agent.name} {doubt} {what}, and then that limit cannot stop it.{remedy}"

"""What is left to spend. Inside the transaction that stores a turn, the answers are exact."""

from typing import NamedTuple

from midwatch.core import budgets, durations
from midwatch.core.budgets import Allowance, Spent
from midwatch.core.failures import Cause
from midwatch.core.records import Goal
from midwatch.core.settings import Agent
from midwatch.store.store import Store

_WHY = {Cause.USAGE_LIMIT: "has hit its usage limit", Cause.ACCESS: "was refused its login"}


class Standing(NamedTuple):
    """Where an agent stands, across all goals."""

    left: Allowance  # of its quota
    rests_until: float | None
    why: str = ""


def goal_left(store: Store, goal: Goal) -> Allowance:
    """Turns under way count with what they have reported so far.

    With --pr-each, the limits that the operator has set cover all the pull requests together.
    """
    root = store.goals.get(goal.parent) if goal.parent else goal
    settings, turns, usage, family = root.settings, root.turns, root.usage, [root]
    if root.flags.pr_each and (settings.max_turns or settings.max_tokens or settings.max_cost):
        family += store.goals.open_children(root.id)
        for taken, used in store.goals.spent_by_children(root.id):
            turns, usage = turns + taken, usage + used
    if settings.max_tokens or settings.max_cost:
        running = (turn for each in family for turn in store.turns.unsettled(each.id))
        usage = sum((turn.usage for turn in running), usage)
    limit = root.turn_limit
    if goal.parent and not settings.max_turns:
        limit, turns = goal.turn_limit, goal.turns
    return Allowance(limit, settings.max_tokens, settings.max_cost, settings.until).less(
        turns, usage
    )


def standing(store: Store, agent: Agent) -> Standing:
    now, left, waits = store.now(), Allowance(), list[tuple[float, str]]()
    if cooldown := store.cooldowns.find(agent.name):
        why = _WHY.get(cooldown.cause, "cannot reach its service")
        waits.append((min(cooldown.until, now + budgets.LONGEST_COOLDOWN), why))
    gauge = store.gauges.find(agent.name) if agent.reserve else None
    if gauge and 100 - gauge.used_percent < agent.reserve:
        why = f"has used {gauge.used_percent:g}% of its window (reserve: {agent.reserve:g}%)"
        waits.append((gauge.resets_at, why))
    if quota := agent.quota:
        left, returns = budgets.quota_left(quota, _spent(store, agent.name, quota.window), now)
        why = f"has used its quota of {quota.allowance} in {durations.show(quota.window)}"
        waits += [(returns, why)] if returns else []
    until, why = max(waits, default=(0, ""))
    return Standing(left, until, why) if until > now else Standing(left, None)


def _spent(store: Store, agent: str, window: float) -> list[Spent]:
    """A turn that no controller settles leaves the window like any other."""
    now = store.now()
    spent = [Spent(c.at, c.turns, c.usage) for c in store.charges.since(agent, now - window)]
    for turn in store.turns.unsettled_of_agent(agent):
        if not turn.launch.attached and (at := turn.last_seen(now)) > now - window:
            spent.append(Spent(at, 1, turn.usage))
    return sorted(spent, key=lambda each: each.at)

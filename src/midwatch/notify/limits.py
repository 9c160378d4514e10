"""The limit that a goal has reached, as a notification names it."""

import time

from midwatch.core.budgets import Allowance, lifting
from midwatch.core.records import Goal
from midwatch.core.text import count
from midwatch.store import spending
from midwatch.store.store import Store


def reached(store: Store, goal: Goal) -> tuple[str, str] | None:
    """The limit that is reached, and an option that lifts it."""
    settings, usage = goal.settings, goal.usage
    if (limit := spending.goal_left(store, goal).used_up(store.now())) is None:
        return None
    # In UTC, since these words identify the limit and cron may have another zone.
    end = time.strftime("%b %d %H:%M:%S UTC", time.gmtime(settings.until))
    name = {
        "turns": f"the limit of {count(goal.turn_limit, 'turn')}",
        "tokens": f"the limit of {Allowance(tokens=settings.max_tokens)}",
        "cost": f"the limit of {Allowance(cost=settings.max_cost)}",
        "time": f"its time limit, {end}",
    }[limit]
    return name, lifting(limit, max(goal.turn_limit, goal.turns), usage.tokens, usage.cost_usd)

"""What was spent, by goal, task, role, agent and day; what is left, and when it returns."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from midwatch.core.budgets import Allowance
from midwatch.core.ids import reviewed_by
from midwatch.core.records import Goal
from midwatch.core.usage import Usage
from midwatch.operations.context import Context
from midwatch.store import spending
from midwatch.store.store import Store


class Spend(Struct, frozen=True):
    turns: int
    unmeasured_turns: int  # settled without any figure, so missing from the sums below
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cost_estimated: bool = False  # wholly or in part, from configured prices

    @classmethod
    def of(cls, turns: int, unmeasured: int, usage: Usage) -> "Spend":
        figures = usage.input_tokens, usage.output_tokens, usage.cost_usd
        return cls(turns, unmeasured, *figures, usage.estimated)

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Share(Struct, frozen=True):
    name: str
    usage: Spend


class GoalBudget(Struct, frozen=True):
    goal: str
    left: Allowance


class AgentBudget(Struct, frozen=True):
    agent: str
    quota: Allowance | None
    window: float | None  # in seconds
    left: Allowance | None
    subscription_used_percent: float | None
    subscription_resets_at: float | None
    rests_until: float | None
    why: str


class Breakdown(Struct, frozen=True):
    total: Spend
    goals: list[Share]
    tasks: list[Share]  # a review counts towards its task
    roles: list[Share]
    agents: list[Share]
    days: list[Share]  # local time
    goal_budgets: list[GoalBudget]  # of the unfinished ones
    agent_budgets: list[AgentBudget]


class _Item(NamedTuple):
    goal: str
    task: str
    role: str
    agent: str
    at: float
    turns: int
    unmeasured: bool
    usage: Usage


def usage(context: Context, goal: str | None = None, *, everywhere: bool = False) -> Breakdown:
    """One goal, or this repository's goals, or all there are."""
    store = context.store
    if goal is not None:
        goals = [context.goal(goal)]
    else:
        goals = store.goals.all() if everywhere else context.goals_here()
    with store.snapshot():
        items = [item for each in goals for item in _items(store, each.id)]
        budgets = [GoalBudget(g.id, spending.goal_left(store, g)) for g in goals if g.state.open]
        agents = agent_budgets(store, goals)

    def by(name: Callable[[_Item], str]) -> list[Share]:
        groups: defaultdict[str, list[_Item]] = defaultdict(list)
        for item in items:
            groups[name(item)].append(item)
        return [Share(key, _total(group)) for key, group in groups.items()]

    days = by(lambda item: time.strftime("%Y-%m-%d", time.localtime(item.at)))
    return Breakdown(
        total=_total(items),
        goals=by(lambda item: item.goal),
        tasks=by(lambda item: reviewed_by(item.task)),
        roles=by(lambda item: item.role),
        agents=by(lambda item: item.agent),
        days=sorted(days, key=lambda share: share.name),
        goal_budgets=budgets,
        agent_budgets=agents,
    )


def agent_budgets(store: Store, goals: Iterable[Goal]) -> list[AgentBudget]:
    """Each agent as the latest of these goals has it configured."""
    agents = {a.name: a for goal in goals for a in goal.settings.all_agents}
    found = []
    for name, agent in agents.items():
        standing, quota = spending.standing(store, agent), agent.quota
        gauge = store.gauges.find(name)
        if gauge and gauge.resets_at <= store.now():
            gauge = None
        found.append(
            AgentBudget(
                agent=name,
                quota=quota.allowance if quota else None,
                window=quota.window if quota else None,
                left=standing.left if quota else None,
                subscription_used_percent=gauge.used_percent if gauge else None,
                subscription_resets_at=gauge.resets_at if gauge else None,
                rests_until=standing.rests_until,
                why=standing.why,
            )
        )
    return found


def _items(store: Store, goal: str) -> Iterable[_Item]:
    turns = {turn.id: (turn.task, turn.role) for turn in store.turns.outlines(goal)}
    for c in store.charges.of(goal):
        unmeasured = bool(c.turns and not c.usage.known)
        yield _Item(goal, *turns[c.id], c.agent, c.at, c.turns, unmeasured, c.usage)
    for turn in store.turns.unsettled(goal):
        agent, taken = turn.launch.agent.name, int(not turn.launch.attached)
        yield _Item(goal, turn.task, turn.role, agent, store.now(), taken, False, turn.usage)


def _total(items: Sequence[_Item]) -> Spend:
    used = sum((item.usage for item in items), Usage())
    return Spend.of(sum(i.turns for i in items), sum(i.unmeasured for i in items), used)

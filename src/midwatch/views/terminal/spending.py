"""Spending and what is left, as lines."""

from collections.abc import Iterator

from midwatch.core import durations
from midwatch.core.budgets import Allowance
from midwatch.operations.reading.spending import AgentBudget, Breakdown, Share
from midwatch.operations.reading.status import moment
from midwatch.views import words
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import Line, line, section

_ROWS = 15


def breakdown(found: Breakdown) -> Iterator[Line]:
    yield line(("Spent", "bold"), f": {words.spend(found.total)}")
    dearest = sorted(
        found.tasks,
        key=lambda s: (-(s.usage.cost_usd or 0), -(s.usage.input_tokens or 0), -s.usage.turns),
    )
    parts = {"goal": found.goals, "task": dearest, "role": found.roles, "agent": found.agents}
    for name, shares in (parts | {"day": found.days[::-1]}).items():
        yield from section(f"By {name}", _rows(shares))
    goals = [
        Line([words.allowance(budget.left)], [f"  {budget.goal}: "])
        for budget in found.goal_budgets
    ]
    yield from section(
        "Left", [*goals, *(line(text, indent=2) for text in _agents(found.agent_budgets))]
    )


def what_is_left(left: Allowance, agents: list[AgentBudget]) -> list[str]:
    """Nothing if turns are the only limit, since they stand beside what was spent."""
    return ([words.allowance(left)] if left != Allowance(left.turns) else []) + list(
        _agents(agents)
    )


def _agents(budgets: list[AgentBudget]) -> Iterator[str]:
    for budget in budgets:
        parts = []
        if budget.quota and budget.left and budget.window:
            parts.append(f"{budget.left} of {budget.quota} in {durations.show(budget.window)}")
        if (used := budget.subscription_used_percent) is not None and budget.subscription_resets_at:
            resets = moment(budget.subscription_resets_at)
            parts.append(f"{100 - used:g}% of its subscription's window, which resets at {resets}")
        if budget.rests_until:
            parts.append(f"waits until {moment(budget.rests_until)}")
        if parts:
            yield f"{budget.agent}: {'; '.join(parts)}"


def _rows(shares: list[Share]) -> Iterator[Line]:
    width = max((len(share.name) for share in shares[: _ROWS + 1]), default=0)

    def row(share: Share) -> Iterator[Line]:
        yield Line([words.spend(share.usage)], [f"  {share.name:<{width}}  "])

    return parts.at_most(_ROWS, shares, row, "midwatch usage --json")

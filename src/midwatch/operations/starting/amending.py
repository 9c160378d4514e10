"""Changing a goal's limits and checks. A controller that runs takes them up with its next tick."""

from pathlib import Path

from msgspec.structs import asdict, replace

from midwatch.config import file as configuration
from midwatch.config.settings import checking
from midwatch.core.budgets import Allowance
from midwatch.core.records import Goal
from midwatch.core.settings import Flags, Settings
from midwatch.core.states import GoalState
from midwatch.core.text import some
from midwatch.errors import InputError
from midwatch.git.checkout import Checkout
from midwatch.operations import staleness
from midwatch.operations.context import Context
from midwatch.operations.masking import masker_of
from midwatch.operations.reading.status import moment
from midwatch.operations.starting.start import Proposal
from midwatch.operations.steering.commands import Change, changed
from midwatch.store import spending

_LIMITS = {"max_turns": "turns", "max_tokens": "tokens", "max_cost": "cost"}
_AMENDABLE = ("checks", "until", *_LIMITS)


def amend(context: Context, id: str, flags: Flags, version: str | None = None) -> Change:
    """`flags` has the new limits or checks. The goal remembers them, as it does those of `run`."""
    store, goal = context.store, context.goal(id)
    if not _given(flags):
        raise InputError("Give a limit or a check to change.")
    if flags.checks == []:
        raise InputError("Give at least one check.", field="checks")
    prepared: dict[str, object] = {}
    if flags.checks:
        checkout = Checkout.find(Path(goal.checkout))
        found = checking(configuration.load(checkout.root), flags, checkout, goal.start)
        prepared = {"checks": found[0], "preparation": found[1]}
    told = masker_of(goal).text(_described(flags))
    with context.changing(goal.id):
        goal = store.goals.get(goal.id)
        staleness.require(store, goal, version)
        if goal.state is GoalState.ARCHIVED:
            raise InputError(f"{goal.id} is archived. Start a new goal.")
        settings = replace(_limited(goal.settings, flags), **prepared)
        _need_room(spending.goal_left(store, replace(goal, settings=settings)), flags, goal)
        # No result from before is reused, so whatever is being judged now begins again.
        generation = goal.generation + (settings.checks != goal.settings.checks)
        remembered = flags.over(goal.flags)
        store.goals.update(goal, flags=remembered, settings=settings, generation=generation)
        store.log(goal.id, "amended", f"now has {told}")
    return changed(context, goal, f"{goal.id} now has {told}.")


def apply_to_existing(context: Context, proposal: Proposal, flags: Flags) -> list[str]:
    """After `carry_out`, which leaves the settings of a running or finished goal as they are.

    Amends a running one. Gives a sentence if some of the options cannot apply.
    """
    goal = context.store.goals.get(proposal.goal.id)
    had, asked = _given(goal.flags), _given(flags)
    # The proposal's own, since the same `until` a second time does not move the end.
    flags = proposal.goal.flags if proposal.has_work else flags
    new = {name: value for name in asked if (value := getattr(flags, name)) != had.get(name)}
    possible = [name for name in _AMENDABLE if new.get(name) and proposal.has_work]
    if possible:
        amend(context, goal.id, Flags(**{name: getattr(flags, name) for name in possible}))
    if not (ignored := [name.replace("_", " ") for name in new if name not in possible]):
        return []
    state = "running" if proposal.has_work else goal.state
    return [
        f"Not applied, because {goal.id} is {state}: {', '.join(ignored)}. "
        "For a fresh goal with them, choose `again`."
    ]


def _given(flags: Flags) -> dict[str, object]:
    return {name: value for name, value in asdict(flags).items() if value is not None}


def _limited(settings: Settings, flags: Flags) -> Settings:
    limits = {name: value for name, value in _given(flags).items() if name in _LIMITS}
    return replace(settings, **limits, until=flags.until.at if flags.until else settings.until)


def _need_room(left: Allowance, flags: Flags, goal: Goal) -> None:
    for field, name in _LIMITS.items():
        if (limit := getattr(flags, field)) is not None and (rest := getattr(left, name)) <= 0:
            spent = Allowance(**{name: limit - rest})
            raise InputError(f"{goal.id} has used {spent} already. Give more.", field=field)


def _described(flags: Flags) -> str:
    limits = str(Allowance(flags.max_turns, flags.max_tokens, flags.max_cost))
    parts = (
        limits and f"a limit of {limits}",
        flags.until and f"time until {moment(flags.until.at)}",
        flags.checks and f"the checks {some([f'`{command}`' for command in flags.checks])}",
    )
    return " and ".join(part for part in parts if part)

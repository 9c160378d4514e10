"""The agents that single tasks ask for, beside those of the goal's roles."""

from contextlib import suppress

from msgspec.structs import replace

from midwatch.config import agents
from midwatch.config import file as configuration
from midwatch.core import text
from midwatch.core.records import Goal
from midwatch.core.settings import Agent
from midwatch.errors import InputError
from midwatch.operations.context import Context
from midwatch.operations.starting.importing import Import
from midwatch.tasklists.items import Item, TaskList


def resolve(context: Context, listed: TaskList, imported: Import, goal: Goal | None) -> list[Agent]:
    """Those of the old tasks and the new. Items get their agent's name as it is configured."""
    root, found = context.checkout.root, dict[str, Agent]()
    asking = {new.item.agent: new.item.label for new in imported.additions if new.item.agent}
    stored = context.store.tasks.assignments(goal.id) if goal else []
    asking |= {each.agent: each.task for each in stored if not each.state.closed}
    if not (asking or stored):
        return []
    config = configuration.load(root)
    for name, task in asking.items():
        try:
            [found[name]] = agents.choose(config, [name], root)
        except InputError as error:
            raise InputError(
                f"The task {task} asks for an agent that cannot run. {error}"
            ) from None
    for old in goal.settings.assigned if goal else []:  # a closed task may be brought back
        if old.name not in found:
            found[old.name] = old
            with suppress(InputError):
                [found[old.name]] = agents.choose(config, [old.name], root)
    for item in (*listed.items, *(new.item for new in imported.additions)):
        item.agent = found[item.agent].name if item.agent in found else item.agent
    return list({agent.name: agent for agent in found.values()}.values())


def admit(context: Context, goal: Goal, items: list[Item]) -> None:
    """A running controller has read the environment only of the agents that it began with."""
    has = {agent.name: agent for agent in goal.settings.all_agents}
    names = [agent.name for agent in goal.settings.assigned]
    names += [item.agent for item in items if item.agent]
    if missing := sorted(set(names) - set(has)):
        raise InputError(
            f"{goal.id} is running without {text.some(missing)}, which new tasks ask for. "
            "Stop it, then run this command again."
        )
    assigned = [has[name] for name in dict.fromkeys(names)]
    context.store.goals.update(goal, settings=replace(goal.settings, assigned=assigned))

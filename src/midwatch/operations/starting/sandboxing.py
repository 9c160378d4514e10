"""Which confinement a goal's jobs will get, and what to tell the operator of it."""

from msgspec.structs import replace

from midwatch.agents import DRIVERS
from midwatch.core.settings import Agent, Confinement, Preparation, Settings
from midwatch.keeper.agent_confinement import of_agent
from midwatch.keeper.confinement import fault_for, planned
from midwatch.wording.confinement import describe_confinement


def warnings(settings: Settings) -> list[str]:
    """Raises InputError for a level that was asked for and cannot be had. Nodes try their own."""
    preparation = settings.preparation
    fault = "" if settings.fleet else fault_for(preparation)
    planned(preparation, fault)
    if fault:
        return [f"There is no sandbox, so agents and checks can change your files: {fault}."]
    if preparation.wrapper and preparation.sandbox.required:
        return ["`wrapper` takes the place of the sandbox, so [sandbox] has no effect."]
    return []


def general(preparation: Preparation) -> Confinement:
    lenient = replace(preparation, sandbox=replace(preparation.sandbox, required=False))
    return planned(lenient, fault_for(preparation))


def describe_agent(agent: Agent, preparation: Preparation) -> str:
    confinement = of_agent(agent, preparation.sandbox, general(preparation))
    allowed = DRIVERS[agent.kind].allows.get(agent.permissions)
    return "; ".join(filter(None, [allowed, describe_confinement(confinement)]))

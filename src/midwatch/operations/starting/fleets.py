"""Checking a fleet and making its executor. Temporal is imported only after `require`."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from midwatch.config import file as configuration
from midwatch.core.jobs import TurnJob
from midwatch.core.records import Goal
from midwatch.core.settings import Fleet
from midwatch.errors import InputError, Obstacle
from midwatch.executor.local import LocalExecutor
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository
from midwatch.store.store import Store, opened
from midwatch.system.home import Home

if TYPE_CHECKING:
    from midwatch.fleet.executor import FleetExecutor
    from midwatch.fleet.wire import NodeInfo


def require() -> None:
    if importlib.util.find_spec("temporalio") is None:
        raise InputError(
            "A fleet needs Temporal's SDK. In Midwatch's environment, run "
            '`pip install ".[fleet]"` in its clone, or `pip install temporalio`.'
        )


def executor(
    home: Home,
    store: Store,
    goal: Goal,
    local: LocalExecutor,
    on_late: Callable[[tuple[str, str]], None],
) -> "FleetExecutor | None":
    """A job that went to a fleet is seen through there, also once [fleet] has been taken out."""
    if not (goal.settings.fleet or any(live.job.fleet for live in store.jobs.of(goal.id))):
        return None
    require()
    from midwatch.fleet.executor import FleetExecutor

    return FleetExecutor(home, goal, local, on_late)


def preflight(goal: Goal) -> None:
    """A goal that has begun waits out a fault instead: after a reboot the server may be late."""
    if fleet := goal.settings.fleet:
        require()
        if goal.turns:  # [fleet] may have been added since
            _refuse_lfs(Repository(Path(goal.git_dir)), goal.head)
        else:
            try:
                try_remote(Checkout.find(Path(goal.checkout)), fleet, goal.start)
                nodes(fleet)
            except Obstacle as obstacle:
                raise InputError(str(obstacle)) from None


def try_remote(checkout: Checkout, fleet: Fleet, commit: str) -> str:
    """Gives its URL."""
    from midwatch.fleet.remote import Remote

    repository = Repository(checkout.git_dir)
    _refuse_lfs(repository, commit)
    remote = Remote.named(repository, checkout.root, fleet.remote, "none")
    remote.refs()
    return remote.public_url


def _refuse_lfs(repository: Repository, commit: str) -> None:
    attributes = ":(glob)**/.gitattributes"
    if repository.git.succeeds("grep", "-q", "-E", "^[^#]*filter=lfs", commit, "--", attributes):
        raise InputError(
            "This repository uses Git LFS, whose files do not travel to and from nodes. Take "
            "[fleet] out of the configuration for it."
        )


def nodes(fleet: Fleet) -> "list[NodeInfo]":
    require()
    import asyncio

    from midwatch.fleet.server import Server, roster

    async def ask() -> "list[NodeInfo]":
        return await roster(await Server.at(fleet.temporal).connect())

    return asyncio.run(ask())


def work_by_node(home: Home) -> dict[str, list[str]]:
    """As far as this store knows: a node may also work for other controllers."""
    work: dict[str, list[str]] = {}
    with opened(home) as store:
        for live in store.jobs.on_nodes():
            job = live.job
            what = job.fence.turn if isinstance(job, TurnJob) else f"a check of {live.goal}"
            work.setdefault(live.node, []).append(what)
    return work


def be_a_node(
    folder: Path,
    temporal: str | None,
    slots: int,
    name: str | None,
    include_from: Path | None,
    say: Callable[[str], None],
) -> None:
    require()
    from midwatch.fleet import node
    from midwatch.fleet.node_home import NodeHome
    from midwatch.fleet.server import Server

    root = next((p for p in (folder, *folder.parents) if (p / ".git").exists()), folder)
    config, home = configuration.load(root), Home.find()
    home.create()
    server = Server.at(temporal or (config.fleet and config.fleet.temporal) or "")
    node.serve(NodeHome.of(home, config, root, name, include_from), server, slots, say)

"""Resolving a goal's settings: flags win over configuration, and that over detection."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from midwatch.config import agents, measures
from midwatch.config.file import NAME, SIZE_LIMIT, Config, Duration, ForgeTable, Size
from midwatch.core import scopes
from midwatch.core.results import Role
from midwatch.core.settings import (
    Agent,
    Flags,
    Fleet,
    Following,
    ForgeSettings,
    GuardMode,
    Limits,
    Preparation,
    Sandbox,
    SandboxLevel,
    Settings,
)
from midwatch.core.text import as_list, one_line
from midwatch.ecosystems import ALL, siblings
from midwatch.ecosystems.detect import Detected, detect, project_at
from midwatch.errors import InputError, concerning
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository
from midwatch.system.files import read_text


def resolve(
    config: Config, flags: Flags, checkout: Checkout, start: str
) -> tuple[Settings, Detected | None]:
    """The settings of a goal that starts at this commit, and what had to be detected for them."""
    with concerning("agent"):
        workers = agents.choose(config, as_list(flags.agent or config.roles.worker), checkout.root)
    settings, detected = without_agents(config, flags, checkout, start)
    leader = _for_role(config, config.roles.leader, workers, checkout) if flags.plan else []
    reviewer = _reviewers(config, workers, checkout) if flags.review else []
    leader = agents.fit_for(Role.LEADER, leader, named=bool(config.roles.leader))
    reviewer = agents.fit_for(Role.REVIEWER, reviewer, named=bool(config.roles.reviewer))
    return replace(settings, worker=workers, leader=leader, reviewer=reviewer), detected


def without_agents(
    config: Config, flags: Flags, checkout: Checkout, start: str
) -> tuple[Settings, Detected | None]:
    checks, preparation, detected = checking(config, flags, checkout, start)
    if commands := [each.command for each in measures.resolve(config, flags)]:
        tracked = Repository(checkout.git_dir).trees.paths(start)
        _refuse_paths_into_checkout(checkout.root, tracked, commands)
    settings = Settings(
        [],
        checks,
        preparation,
        Limits(**_given(config.limits)),
        flags.max_turns,
        bool(flags.allow_failing),
        as_list(config.junit),
        patterns(as_list(config.protect), "`protect`"),
        flags.guard or config.guard or flags.default_guard or GuardMode.AUTO,
        workers=flags.workers or config.workers,
        lanes=flags.lanes or 1,
        max_tokens=flags.max_tokens,
        max_cost=flags.max_cost,
        until=flags.until.at if flags.until else None,
        notifies=bool(as_list(config.notify)),
        fleet=fleet(config),
        hooks=config.hooks,
        measures=measures.resolve(config, flags),
        forge=forge_settings(config),
    )
    return settings, detected


def fleet(config: Config) -> Fleet | None:
    return Fleet(**_given(config.fleet)) if config.fleet else None


def forge_settings(config: Config) -> ForgeSettings:
    table = config.forge or ForgeTable()
    url, poll = (table.url or "").rstrip("/"), float(table.poll or ForgeSettings().poll)
    return ForgeSettings(table.kind, url, poll, as_list(table.bots))


def sandbox(config: Config) -> Sandbox:
    """Its paths stay as they are written, since ~ may differ on a node."""
    table = config.sandbox
    write, hide = as_list(table.write), as_list(table.hide)
    if odd := [path for path in (*write, *hide) if re.search(r"[*?$]", path)]:
        raise InputError(
            f"[sandbox] takes plain paths, which may begin with ~, and not {one_line(odd[0])!r}. "
            "Name the folder, without a wildcard or a variable."
        )
    return Sandbox(table.level or SandboxLevel.REPO, bool(table.level or hide), write, hide)


def _given(table: Struct) -> dict[str, Any]:
    plain = {Duration: float, Size: int}
    return {
        name: plain[type(value)](value) if type(value) in plain else value
        for name, value in asdict(table).items()
        if value is not None
    }


def _for_role(
    config: Config, names: str | list[str] | None, default: list[Agent], checkout: Checkout
) -> list[Agent]:
    return agents.choose(config, as_list(names), checkout.root) if as_list(names) else default


def _reviewers(config: Config, workers: list[Agent], checkout: Checkout) -> list[Agent]:
    """Unless the role is set, any configured agent will do, so that it can be another one."""
    everyone = list(dict.fromkeys([*(agent.name for agent in workers), *config.agents]))
    return _for_role(config, config.roles.reviewer or everyone, workers, checkout)


def checking(
    config: Config, flags: Flags, checkout: Checkout, start: str
) -> tuple[list[str], Preparation, Detected | None]:
    repository, root = Repository(checkout.git_dir), checkout.root
    checks, setup, detected = flags.checks, config.setup, None
    if checks is None and not (checks := as_list(config.check)):
        if (detected := detect(repository, start)) is None:
            raise InputError(
                "No check is configured and none was detected, so nothing could tell good work "
                f'from bad. Give --check "COMMAND", set `check` in {NAME}, or pass --no-check.',
                field="checks",
                advice="None is configured or detected here. Give a command that tests the work.",
            )
        checks = [detected.check]
    following = None
    if setup is None and checks:
        found = detected or detect(repository, start)
        setup = detected.setup if detected else None
        if found is None:
            following = Following(start)
        elif detected or (found.check in checks and not found.setup):  # as `init` writes it
            following = Following(start, found.ecosystem, found.runner, found.check)
    setup = (setup or "").strip() or None
    include = as_list(config.include)
    if (listed := root / ".worktreeinclude").is_file():
        lines = as_list(read_text(listed, SIZE_LIMIT).splitlines())
        include += [line for line in lines if not line.startswith("#")]
    wrapper = agents.wrapper(config, root)
    tracked = repository.trees.paths(start)
    _refuse_paths_into_checkout(root, tracked, checks)
    outside = [path.removeprefix("../").rstrip("/") for path in include if path.startswith("../")]
    if missing := set(outside) - set(siblings.beside(root, (n for n in outside if "/" not in n))):
        raise InputError(
            f"`include` names ../{one_line(min(missing))}, which is no folder beside the checkout."
        )
    found_beside = siblings.referred_to(project_at(repository, start), [*checks, setup or ""], root)
    preparation = Preparation(
        setup,
        patterns([path for path in include if not path.startswith("../")], "`include`"),
        wrapper,
        sandbox=sandbox(config),
        siblings=sorted({*outside, *found_beside}),
        follows=following,
    )
    for ecosystem in ALL:
        preparation = ecosystem.configure(preparation, checks, root, tracked)
    return checks, preparation, detected


def _refuse_paths_into_checkout(
    root: Path, tracked: Collection[str], commands: Sequence[str]
) -> None:
    for command in commands:
        for rest in re.findall(rf"{re.escape(str(root))}(?![\w.-])/?([^\s;&|'\":]*)", command):
            folder = f"{rest.rstrip('/')}/"
            if not rest or rest in tracked or any(path.startswith(folder) for path in tracked):
                raise InputError(
                    f"`{command}` names your checkout, so it would judge your files and not the "
                    "agent's work. It runs at the root of a worktree: use relative paths.",
                    field="checks",
                )


def patterns(written: list[str], what: str) -> list[str]:
    """Path patterns, which are written as in a .gitignore."""
    try:
        scopes.validate(written)
    except ValueError as error:
        raise InputError(f"{what}: {error}. Write patterns as in a .gitignore.") from None
    return written

"""Choosing between Midwatch's sandbox and an agent's own, which cannot start inside it."""

import errno
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Place
from midwatch.core.settings import (
    Agent,
    Confinement,
    Confiner,
    Permissions,
    Sandbox,
    SandboxLevel,
)
from midwatch.system import sandbox
from midwatch.system.sandbox import Access, Rule

if TYPE_CHECKING:  # a controller asks `of_agent`, and needs nothing of a keeper's
    from midwatch.keeper.workspace import Workspace


def of_agent(agent: Agent, setting: Sandbox, general: Confinement) -> Confinement:
    """An agent's own sandbox forbids more writes than the level `repo`, but hides nothing."""
    hides = general.by is sandbox.CONFINER and (
        general.level is SandboxLevel.STRICT or setting.hide
    )
    if not _has_own(agent) or hides or general.by is Confiner.WRAPPER:
        return general
    return Confinement(Confiner.AGENT, general.level)


class AgentConfinement:
    def __init__(self, agent: Agent, workspace: "Workspace", env: dict[str, str]) -> None:
        self._agent, self._workspace, self._env = agent, workspace, env
        self.confinement = of_agent(agent, workspace.job.preparation.sandbox, workspace.confinement)
        self._is_inside = self.confinement.by is sandbox.CONFINER
        self._replaces_own = self._is_inside and _has_own(self._agent)
        # Its own sandbox opens the temporary folders whole, so it gets one for itself.
        is_own = self.confinement.by is Confiner.AGENT
        self._shares_tmp = not (is_own and workspace.policy.holds_protected(env))
        self.env: dict[str, str] = {}
        if not self._shares_tmp:
            (folder := workspace.folder.scratch / "tmp").mkdir(exist_ok=True)
            self.env["TMPDIR"] = str(folder)

    def place(self, brief: Path) -> Place:
        worktree, writable = self._workspace.worktree, list[Path]()
        if _has_own(self._agent) and not self._is_inside:
            policy = self._workspace.policy
            writable = [*policy.own(), *policy.caches(self._env), worktree.git_dir.path]
        return Place(
            str(worktree.path),
            str(brief),
            as_root=os.geteuid() == 0,
            sandboxed=self._is_inside,
            writable=list(map(str, writable)),
            shares_tmp=self._shares_tmp,
        )

    def around(self, argv: Sequence[str]) -> list[str]:
        """Raises OSError for a program that is missing, which a sandbox would only print."""
        if self.confinement.by is Confiner.AGENT:
            return list(argv)
        if self._is_inside:
            _need_program(argv[0], self._env.get("PATH"))
        return self._workspace.confined(argv, self._rules)

    def _rules(self) -> list[Rule]:
        state, policy = DRIVERS[self._agent.kind].state, self._workspace.policy
        rules = policy.rules(self._env, state, strict=self._replaces_own)
        if self._replaces_own and self._agent.permissions is Permissions.READ_ONLY:
            closed = [*policy.own(), *policy.caches(self._env)]
            rules += [Rule(path, Access.READ) for path in closed]
        return rules


def _need_program(name: str, path: str | None) -> None:
    if (found := shutil.which(name, path=path)) is None:
        number = errno.EACCES if Path(name).exists() else errno.ENOENT
        raise OSError(number, os.strerror(number), name)
    with suppress(PermissionError), Path(found).open("rb") as file:
        interpreter = re.match(rb"#![ \t]*([^ \t\n]+)", file.read(256))
        if interpreter and not Path(os.fsdecode(interpreter[1])).exists():
            raise OSError(errno.ENOENT, "its interpreter is missing", name)


def _has_own(agent: Agent) -> bool:
    return DRIVERS[agent.kind].has_sandbox and agent.permissions is not Permissions.FULL

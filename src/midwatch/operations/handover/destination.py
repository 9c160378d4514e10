"""Where a goal's pull request goes."""

from pathlib import Path
from typing import Literal, NamedTuple

from midwatch.config import file as configuration
from midwatch.config.settings import forge_settings
from midwatch.core.records import Goal
from midwatch.errors import InputError
from midwatch.forge.choosing import forge_for
from midwatch.forge.forge import Forge, ForgeError
from midwatch.forge.github import GitHub
from midwatch.forge.remotes import Remotes, Site
from midwatch.git.repository import Repository
from midwatch.operations.masking import masker_of


class Destination(NamedTuple):
    remotes: Remotes
    remote: str  # to which the goal's branch is pushed
    upstream: str  # the remote that has the base: another one, for a fork
    base: str | None
    forge: Forge
    site: Site | None  # of the upstream
    fork: str | None  # the owner of the remote, if that is not the upstream

    def why_unusable(self) -> str | None:
        """Left to itself, gh would take any remote on GitHub, and not the one that is pushed to."""
        remotes = self.remotes
        if (
            isinstance(self.forge, GitHub)
            and not self.site
            and any(map(remotes.site, remotes.names))
        ):
            return f"{self.remote} is not on GitHub"
        return self.forge.why_unusable()


def destination(goal: Goal, remote: str | None = None) -> Destination:
    remotes, base = remotes_of(goal), origin_of(goal)
    remote = remotes.choose(remote, base)
    upstream = remotes.upstream(base) or remote
    site, parent, fork = remotes.site(remote, push=True), remotes.site(upstream), None
    if site and parent and site.host == parent.host and site.owner.lower() != parent.owner.lower():
        site, fork = parent, site.owner
    else:
        upstream = remote
    config = configuration.load(remotes.folder)  # `pr` may come long after the run
    settings = forge_settings(config) if config.forge else goal.settings.forge
    forge = forge_for(settings, remotes.folder, site, fork, is_needed=goal.has_pulls)
    return Destination(remotes, remote, upstream, base, forge, site, fork)


def preflight(goal: Goal) -> None:
    """Name a missing or weak token, or a protected branch, before a turn is spent."""
    try:
        to = destination(goal)
        if why := to.why_unusable():
            raise ForgeError(f"No pull request can be opened: {why}. {to.forge.login_remedy}")
        to.forge.need_access(f"{goal.branch}-t1" if goal.flags.pr_each else goal.branch)
        if goal.flags.follow and to.site:
            to.forge.may_write(to.site.owner)
    except ForgeError as error:
        if not error.temporary:  # a forge that is down is waited for, and work can begin
            raise InputError(masker_of(goal).text(str(error))) from None


def fetched_ref(goal: Goal, side: Literal["head", "base"]) -> str:
    return f"refs/midwatch/{goal.id}/fetched/{side}"


def remotes_of(goal: Goal) -> Remotes:
    """The checkout may have been a linked worktree that is gone."""
    folder = goal.checkout if Path(goal.checkout).is_dir() else goal.git_dir
    return Remotes(Repository(Path(goal.git_dir)), Path(folder))


def origin_of(goal: Goal) -> str | None:
    """The branch that it came from. None for a tag or a commit."""
    if goal.origin.startswith("refs/remotes/"):
        return goal.origin.split("/", 3)[-1]
    return goal.origin.split("/", 2)[-1] if goal.origin.startswith("refs/heads/") else None

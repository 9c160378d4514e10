"""The forges, and which one a remote is on."""

import os
import re
from contextlib import nullcontext, suppress
from pathlib import Path

from midwatch.core.settings import ForgeKind, ForgeSettings
from midwatch.errors import InputError
from midwatch.forge.forge import Forge, ForgeError
from midwatch.forge.github import GitHub
from midwatch.forge.remotes import Site

_GITEA_HOSTS = re.compile(r"gitea|forgejo|^codeberg\.org$")


def forge_for(
    settings: ForgeSettings, folder: Path, site: Site | None, fork: str | None, *, is_needed: bool
) -> Forge:
    """A host with no telling name is asked what it is, if a forge `is_needed` or has a token."""
    kind = settings.kind
    if kind is ForgeKind.GITHUB or (kind is None and (site is None or site.host == "github.com")):
        return GitHub(folder, site, fork)
    if site is None:
        raise InputError("[forge] says gitea, but the remote's URL names no repository on a host.")
    from midwatch.forge import gitea  # which loads an HTTP client

    *prefix, owner, name = site.path.split("/")
    url = settings.url or "/".join([f"{site.scheme}://{site.host}", *prefix])
    may_be = is_needed or settings.url or os.environ.get(gitea.TOKEN)
    with nullcontext() if is_needed else suppress(ForgeError):
        if kind or _GITEA_HOSTS.search(site.host) or (may_be and gitea.answers_at(url)):
            return gitea.Gitea(url, f"{owner}/{name}", fork)
    return GitHub(folder, site, fork)

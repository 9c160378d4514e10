"""Answering an agent's request for permission, by the `permissions` setting."""

import posixpath

from midwatch.agents.fields import Fields
from midwatch.core.settings import Permissions

_READING = {"read", "search", "think", "fetch"}
_WRITING = {"edit", "delete", "move"}
_PATH_INPUTS = ("filepath", "filePath", "file_path", "path")


def allows(permissions: Permissions, worktree: str, call: list[Fields]) -> bool:
    """`call` is all that was said of one tool call: the request alone may lack its kind."""
    kinds = {part["kind"].text for part in call} - {"", "other"}
    if permissions is Permissions.FULL:
        return True
    if permissions is Permissions.READ_ONLY:
        return bool(kinds) and kinds <= _READING
    if kinds & _WRITING:
        named = [path for part in call for path in paths(part)]
        return bool(named) and all(_inside(worktree, path) for path in named)
    return "switch_mode" not in kinds  # another mode may stop asking


def option(options: Fields, permissions: Permissions, *, allow: bool) -> str | None:
    """Chosen by kind, since ids differ. After `allow_always` the agent would ask no more."""
    lasting = ["allow_always"] if permissions is Permissions.FULL else []
    offered = {item["kind"].text: item["optionId"].text for item in reversed(options.items)}
    wanted = ["allow_once", *lasting] if allow else ["reject_once", "reject_always"]
    return next((offered[kind] for kind in wanted if offered.get(kind)), None)


def paths(call: Fields) -> list[str]:
    places = [item["path"] for item in (*call["locations"].items, *call["content"].items)]
    places += [call["rawInput"][name] for name in _PATH_INPUTS]
    places += [file["movePath"] for file in call["rawInput"]["files"].items]
    return [place.text for place in places if place.text]


def _inside(worktree: str, path: str) -> bool:
    whole = posixpath.normpath(posixpath.join(worktree, path))
    return not path.startswith("~") and f"{whole}/".startswith(f"{posixpath.normpath(worktree)}/")

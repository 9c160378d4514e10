"""The agent that started this server, and what of it must not reach a controller."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from midwatch.keeper.order import MARKER
from midwatch.system.home import Home

# Claude Code sets these for its children. With them a worker would pass for a part of the calling
# session, and could write to it. Settings and logins, such as CLAUDE_CODE_OAUTH_TOKEN, must stay.
_OF_THE_SESSION = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_CODE_CHILD_*",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_LAUNCHED_BY_*",
    "CLAUDE_CODE_MESSAGING_*",
    "CLAUDE_CODE_PERSONS_*",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
)


def leave_its_session() -> None:
    for name in list(os.environ):
        if any(fnmatchcase(name, pattern) for pattern in _OF_THE_SESSION):
            del os.environ[name]
    if path := os.environ.get("PATH"):  # Codex puts a folder first that it removes on exit
        kept = (p for p in path.split(os.pathsep) if not Path(p).name.startswith("codex-arg0"))
        os.environ["PATH"] = os.pathsep.join(kept)


def notice_a_turn() -> None:
    """A worker may load this server from the user's settings, and Codex drops a turn's marker."""
    if Path.cwd().is_relative_to(Home.find().path / "goals"):
        os.environ.setdefault(MARKER, str(Path.cwd()))

"""Drivers: the only code that knows which agent is at work."""

from collections.abc import Mapping

from midwatch.agents.acp.driver import AcpDriver
from midwatch.agents.acp.programs import GeminiDriver, OpenCodeDriver
from midwatch.agents.claude import ClaudeDriver
from midwatch.agents.codex import CodexDriver
from midwatch.agents.command import CommandDriver
from midwatch.agents.driver import Driver
from midwatch.agents.loopx import LoopxDriver

DRIVERS: Mapping[str, type[Driver]] = {
    "codex": CodexDriver,
    "claude": ClaudeDriver,
    "gemini": GeminiDriver,
    "opencode": OpenCodeDriver,
    "acp": AcpDriver,
    "command": CommandDriver,
    "loopx": LoopxDriver,
}

# The agents that need no configuration, in the order in which PATH is searched: name to kind.
KNOWN: Mapping[str, str] = {name: name for name in ("codex", "claude", "gemini", "opencode")}
